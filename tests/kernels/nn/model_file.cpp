#include "tests/kernels/nn/model_file.h"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <utility>

#include "kernels/nn/tflite/metadata_generated.h"
#include "kernels/nn/tflite/schema_generated.h"

namespace cameo::test {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

std::pair<tflite::Options, Offset<void>> write_options(FlatBufferBuilder& out, Op code,
                                                       const ModelFile::Options& o) {
  using tflite::Options;
  if (!o.present) return {};
  switch (code) {
    case Op::conv:
      return {Options::ConvOptions,
              tflite::CreateConvOptions(out, o.padding, o.stride_x, o.stride_y, o.activation,
                                        o.dilation, o.dilation)
                  .Union()};
    case Op::depthwise:
      return {Options::DepthwiseOptions,
              tflite::CreateDepthwiseOptions(out, o.padding, o.stride_x, o.stride_y, o.activation,
                                             o.dilation, o.dilation)
                  .Union()};
    case Op::average_pool:
    case Op::max_pool:
      return {Options::PoolOptions,
              tflite::CreatePoolOptions(out, o.padding, o.stride_x, o.stride_y, o.window, o.window,
                                        o.activation)
                  .Union()};
    case Op::concat:
      return {Options::ConcatOptions,
              tflite::CreateConcatOptions(out, o.axis, o.activation).Union()};
    case Op::add:
      return {Options::AddOptions, tflite::CreateAddOptions(out, o.activation).Union()};
    case Op::multiply:
      return {Options::MulOptions, tflite::CreateMulOptions(out, o.activation).Union()};
    case Op::depth_to_space:
      return {Options::DepthToSpaceOptions,
              tflite::CreateDepthToSpaceOptions(out, o.window).Union()};
    case Op::resize:
      return {Options::ResizeOptions,
              tflite::CreateResizeOptions(out, o.align_corners, o.half_pixel_centres).Union()};
    case Op::resize_nearest:
      return {Options::NearestOptions,
              tflite::CreateNearestOptions(out, o.align_corners, o.half_pixel_centres).Union()};
    case Op::subtract:
      return {Options::SubOptions, tflite::CreateSubOptions(out, o.activation).Union()};
    case Op::divide:
      return {Options::DivOptions, tflite::CreateDivOptions(out, o.activation).Union()};
    case Op::fully_connected:
      return {Options::DenseOptions,
              tflite::CreateDenseOptions(out, o.activation, 0, o.keeps_dimensions).Union()};
    case Op::softmax:
      return {Options::SoftmaxOptions, tflite::CreateSoftmaxOptions(out, o.factor).Union()};
    case Op::leaky_relu:
      return {Options::LeakyReluOptions, tflite::CreateLeakyReluOptions(out, o.factor).Union()};
    case Op::transpose_conv:
      return {
          Options::TransposeConvOptions,
          tflite::CreateTransposeConvOptions(out, o.padding, o.stride_x, o.stride_y, o.activation)
              .Union()};
    case Op::strided_slice:
      return {
          Options::SliceOptions,
          tflite::CreateSliceOptions(out, o.begin_mask, o.end_mask, 0, 0, o.shrink_mask).Union()};
    default:
      return {};
  }
}

std::pair<tflite::IndexList, Offset<void>> write_list(FlatBufferBuilder& out,
                                                      const std::vector<int>& values, int bytes) {
  using tflite::IndexList;
  if (bytes == 1) {
    const std::vector<uint8_t> narrow(values.begin(), values.end());
    return {IndexList::Uint8List, tflite::CreateUint8ListDirect(out, &narrow).Union()};
  }
  if (bytes == 2) {
    const std::vector<uint16_t> narrow(values.begin(), values.end());
    return {IndexList::Uint16List, tflite::CreateUint16ListDirect(out, &narrow).Union()};
  }
  return {IndexList::Int32List, tflite::CreateInt32ListDirect(out, &values).Union()};
}

Offset<tflite::Sparsity> write_sparsity(FlatBufferBuilder& out, const ModelFile::Tensor& tensor) {
  if (!tensor.sparse) return {};
  std::vector<Offset<tflite::SparseDimension>> dimensions;
  for (size_t axis = 0; axis + 1 < tensor.shape.size(); ++axis) {
    dimensions.push_back(tflite::CreateSparseDimension(out, 0, tensor.shape[axis]));
  }
  const auto starts = write_list(out, tensor.sparse->starts, tensor.sparse->index_bytes);
  const auto columns = write_list(out, tensor.sparse->columns, tensor.sparse->index_bytes);
  dimensions.push_back(tflite::CreateSparseDimension(out, 1, 0, starts.first, starts.second,
                                                     columns.first, columns.second));
  std::vector<int> order(tensor.shape.size());
  std::iota(order.begin(), order.end(), 0);
  return tflite::CreateSparsityDirect(out, &order, &tensor.sparse->block_map, &dimensions);
}

Offset<tflite::Quantisation> write_quantisation(FlatBufferBuilder& out,
                                                const ModelFile::Tensor& tensor) {
  if (tensor.scales.empty()) return {};
  return tflite::CreateQuantisationDirect(out, &tensor.scales, &tensor.zero_points, 0,
                                          tensor.scale_axis);
}

Offset<tflite::Operator> write_operator(FlatBufferBuilder& out, const ModelFile::Operator& op,
                                        unsigned position) {
  const auto options = write_options(out, op.code, op.options);
  const std::array<int32_t, 3> fields{1, op.options.stride_x, op.options.stride_y};
  std::vector<uint8_t> custom(sizeof(fields));
  std::memcpy(custom.data(), fields.data(), sizeof(fields));
  return tflite::CreateOperatorDirect(
      out, op.code_index.value_or(position), &op.inputs, &op.outputs, options.first, options.second,
      op.code == Op::custom && op.options.present ? &custom : nullptr);
}

std::vector<uint8_t> metadata_of(const std::vector<float>& means,
                                 const std::vector<float>& deviations) {
  namespace metadata = tflite::metadata;
  FlatBufferBuilder out;
  const std::vector steps{
      metadata::CreateStep(out, metadata::Options::Normalisation,
                           metadata::CreateNormalisationDirect(out, &means, &deviations).Union())};
  const std::vector inputs{metadata::CreateTensorDirect(out, &steps)};
  const std::vector graphs{metadata::CreateSubgraphDirect(out, &inputs)};
  metadata::FinishModelBuffer(out, metadata::CreateModelDirect(out, &graphs));
  return {out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize()};
}

}  // namespace

int ModelFile::add(Op code, const std::vector<int>& arguments, const std::vector<int>& shape,
                   const Options& options) {
  outputs = {static_cast<int>(tensors.size())};
  tensors.push_back({shape});
  operators.push_back(
      {code, arguments, outputs, options, code == Op::custom ? "Convolution2DTransposeBias" : ""});
  return outputs[0];
}

int ModelFile::add(Op code, const std::vector<int>& arguments, const std::vector<int>& shape) {
  return add(code, arguments, shape, {});
}

int ModelFile::retype(int tensor, Type type) {
  tensors[tensor].type = type;
  return tensor;
}

int ModelFile::quantise(int tensor, Type type, float scale, int64_t zero_point) {
  tensors[tensor].scales = {scale};
  tensors[tensor].zero_points = {zero_point};
  return retype(tensor, type);
}

std::string ModelFile::save(const std::string& path) const {
  const std::vector<uint8_t> all = bytes();
  std::ofstream(path, std::ios::binary) << std::string(all.begin(), all.end());
  return path;
}

std::vector<uint8_t> ModelFile::bytes() const {
  FlatBufferBuilder out;
  std::vector<Offset<tflite::Bytes>> buffers{tflite::CreateBytes(out)};
  std::vector<Offset<tflite::Tensor>> stored_tensors;
  for (const Tensor& tensor : tensors) {
    const std::string name = "t" + std::to_string(stored_tensors.size());
    stored_tensors.push_back(tflite::CreateTensorDirect(
        out, &tensor.shape, static_cast<int8_t>(tensor.type),
        tensor.buffer.value_or(buffers.size()), name.c_str(), write_quantisation(out, tensor),
        write_sparsity(out, tensor), &tensor.signature));
    buffers.push_back(tflite::CreateBytesDirect(out, &tensor.bytes));
  }

  std::vector<Offset<tflite::OperatorCode>> codes;
  std::vector<Offset<tflite::Operator>> stored_operators;
  for (const Operator& op : operators) {
    const int number = static_cast<int>(op.code);
    stored_operators.push_back(write_operator(out, op, codes.size()));
    codes.push_back(tflite::CreateOperatorCodeDirect(
        out, static_cast<int8_t>(std::min(number, INT8_MAX)),
        op.custom_name.empty() ? nullptr : op.custom_name.c_str(), number));
  }

  std::vector<Offset<tflite::Subgraph>> graphs;
  if (has_graph) {
    graphs.push_back(
        tflite::CreateSubgraphDirect(out, &stored_tensors, &inputs, &outputs, &stored_operators));
  }
  std::vector<Offset<tflite::NamedBuffer>> metadata;
  if (!means.empty()) {
    const std::vector<uint8_t> stored = metadata_of(means, deviations);
    metadata.push_back(tflite::CreateNamedBufferDirect(out, "TFLITE_METADATA", buffers.size()));
    buffers.push_back(tflite::CreateBytesDirect(out, &stored));
  }
  tflite::FinishModelBuffer(
      out, tflite::CreateModelDirect(out, 3, &codes, &graphs, &buffers, &metadata));
  return {out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize()};
}

}  // namespace cameo::test
