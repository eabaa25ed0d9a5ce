// Turns TFLite operators into nodes of a Graph.
#pragma once

#include <span>
#include <string_view>

#include "kernels/nn/tflite/importer.h"

namespace cameo::nn {

// TFLite's name for an operator, or its number where Cameo does not know the name.
std::string operator_name(const tflite::OperatorCode& code);

bool is_supported(const tflite::OperatorCode& code);

// Appends the nodes of a supported operator. Throws a Refusal if its arguments are not valid.
void add_operator(const tflite::OperatorCode& code, const Importer& in);

// The supported operators, by the source that reads them.
struct OperatorReader {
  std::string_view name;
  void (*read)(const Importer&);
};

std::span<const OperatorReader> arithmetic_readers();
std::span<const OperatorReader> move_readers();
std::span<const OperatorReader> window_readers();
// These compute on shapes while the model is read. They take over if all inputs are lists.
std::span<const OperatorReader> size_readers();

// The elements that a STRIDED_SLICE takes along each axis.
struct Slicing {
  std::vector<int> begin, steps;
  Dimensions counts;
  Dimensions result;  // Without the axes that it drops.
};

Slicing slicing_of(const Importer& in, const Dimensions& from);

}  // namespace cameo::nn
