// Turns TFLite operators into nodes of a Graph.
#pragma once

#include <string>

#include "kernels/infer/tflite_tensors.h"

namespace cameo::infer {

// TFLite's name for an operator, or its number where Cameo does not know the name.
std::string operator_name(const tflite::OperatorCode& code);

bool is_supported(const tflite::OperatorCode& code);

// Appends the nodes of a supported operator. Throws a Refusal if its arguments are not valid.
void add_operator(const tflite::OperatorCode& code, const tflite::Operator& op,
                  TensorTable& tensors, Graph& graph);

}  // namespace cameo::infer
