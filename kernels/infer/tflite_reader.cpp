#include "kernels/infer/tflite_reader.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

#include "kernels/infer/tflite_operators.h"

namespace cameo::infer {
namespace {

const tflite::Model& verified(std::span<const uint8_t> bytes, const std::string& origin) {
  constexpr size_t kHeaderBytes = 8;
  if (bytes.size() >= kHeaderBytes && !tflite::ModelBufferHasIdentifier(bytes.data())) {
    throw Error(Fault::model, "The model ", origin,
                " is not a TFLite file. Name a .tflite file, or fetch the models again with "
                "tools/fetch-models.");
  }
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (bytes.size() < kHeaderBytes || !tflite::VerifyModelBuffer(verifier)) {
    throw Error(Fault::model, "The model ", origin, " is truncated or damaged (", bytes.size(),
                " bytes). Copy it again, or fetch the models again with tools/fetch-models.");
  }
  return *tflite::GetModel(bytes.data());
}

const tflite::OperatorCode& code_of(const tflite::Model& model, const tflite::Operator& op) {
  if (op.code_index() >= count_of(model.codes())) throw Refusal("an operator has no code");
  return *model.codes()->Get(op.code_index());
}

void refuse_unsupported(const tflite::Model& model, const tflite::Subgraph& subgraph) {
  std::set<std::string> names;
  for (const tflite::Operator* op : *subgraph.operators()) {
    if (!is_supported(code_of(model, *op))) names.insert(operator_name(code_of(model, *op)));
  }
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  if (!list.empty()) throw Refusal("it uses unsupported operators: ", list);
}

void import(const tflite::Model& model, const Limits& limits, Graph& graph) {
  if (count_of(model.subgraphs()) == 0) throw Refusal("it holds no graph");
  const tflite::Subgraph& subgraph = *model.subgraphs()->Get(0);
  const size_t operators = count_of(subgraph.operators());
  if (operators == 0 || operators > limits.operators) {
    throw Refusal("it has ", operators, " operators, not 1 to ", limits.operators);
  }
  refuse_unsupported(model, subgraph);
  if (count_of(subgraph.inputs()) != 1) throw Refusal("it does not have exactly one input");
  if (count_of(subgraph.outputs()) == 0) throw Refusal("it has no output");

  TensorTable tensors(model, subgraph, limits, graph);
  graph.input = tensors.write(subgraph.inputs()->Get(0));
  for (unsigned index = 0; index < operators; ++index) {
    const tflite::Operator& op = *subgraph.operators()->Get(index);
    try {
      add_operator(code_of(model, op), op, tensors, graph);
    } catch (const Refusal& refusal) {
      throw Refusal("at operator ", index, " (", operator_name(code_of(model, op)), "), ",
                    refusal.what());
    }
  }
  for (const int index : *subgraph.outputs()) {
    graph.outputs.push_back({tensors.name(index), tensors.read(index)});
  }
}

}  // namespace

Graph parse_model(std::span<const uint8_t> bytes, const std::string& origin, const Limits& limits) {
  Graph graph;
  graph.origin = origin;
  try {
    import(verified(bytes, origin), limits, graph);
  } catch (const Refusal& refusal) {
    throw Error(Fault::model, "The model ", origin, " is not supported: ", refusal.what(),
                ". Use a float model with the operators in docs/models.md, or one from "
                "tools/fetch-models.");
  }
  return graph;
}

Graph read_model(const std::string& path, const Limits& limits) {
  const auto unreadable = [&](const std::error_code& cause) {
    return Error(Fault::not_found, "The model ", path, " cannot be read: ", cause.message(),
                 ". Check the path and its permissions, or fetch the models with "
                 "tools/fetch-models.");
  };
  // This also refuses pipes and devices, on which a read could block for ever.
  std::error_code cause;
  const size_t size = std::filesystem::file_size(path, cause);
  if (cause) throw unreadable(cause);
  if (size > limits.file_bytes) {
    throw Error(Fault::model, "The model ", path, " is larger than the limit of ",
                limits.file_bytes >> 20U, " MB. Use a smaller model.");
  }
  std::vector<uint8_t> bytes(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size))) {
    throw unreadable({errno, std::generic_category()});
  }
  return parse_model(bytes, path, limits);
}

}  // namespace cameo::infer
