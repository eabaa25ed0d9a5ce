#include "kernels/infer/tflite_tensors.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace cameo::infer {
namespace {

static_assert(std::endian::native == std::endian::little, "constants are read in place");

constexpr int kFloat32 = 0;
constexpr int kFloat16 = 1;
constexpr int kInt32 = 2;

// With channels rounded up to quads, every index into a tensor still fits an int.
constexpr size_t kMaxElements = size_t{1} << 28U;

float widen(uint16_t half) {
  const uint32_t magnitude = half & 0x7fffU;
  // Moving the bits into place and correcting the exponent by a product handles subnormals too.
  const float value = magnitude >= 0x7c00U ? std::bit_cast<float>(magnitude << 13U | 0x7f800000U)
                                           : std::bit_cast<float>(magnitude << 13U) * 0x1p112F;
  return (half & 0x8000U) != 0 ? -value : value;
}

template <class T>
std::vector<T> elements_of(std::span<const uint8_t> bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

template <class List>
std::vector<int> indices_in(const void* table) {
  const auto* values = static_cast<const List*>(table)->values();
  if (values == nullptr) return {};
  return {values->begin(), values->end()};
}

std::vector<int> index_list(tflite::IndexList type, const void* table) {
  if (table == nullptr) return {};
  if (type == tflite::IndexList::Int32List) return indices_in<tflite::Int32List>(table);
  if (type == tflite::IndexList::Uint16List) return indices_in<tflite::Uint16List>(table);
  if (type == tflite::IndexList::Uint8List) return indices_in<tflite::Uint8List>(table);
  return {};
}

// Expands a tensor whose last dimension is stored as compressed rows.
std::vector<float> densify(const std::vector<float>& stored, const tflite::Sparsity& sparsity,
                           const std::vector<int>& dimensions, size_t elements) {
  const size_t rank = dimensions.size();
  bool plain = rank > 0 && count_of(sparsity.block_map()) == 0 &&
               count_of(sparsity.dimensions()) == rank &&
               count_of(sparsity.traversal_order()) == rank;
  for (unsigned axis = 0; plain && axis < rank; ++axis) {
    plain = sparsity.traversal_order()->Get(axis) == static_cast<int>(axis) &&
            (sparsity.dimensions()->Get(axis)->compressed() != 0) == (axis == rank - 1);
  }
  if (!plain) throw Refusal("a sparse tensor is not stored as compressed rows without blocks");

  const tflite::SparseDimension& last = *sparsity.dimensions()->Get(rank - 1);
  const std::vector<int> starts = index_list(last.segments_type(), last.segments());
  const std::vector<int> columns = index_list(last.indices_type(), last.indices());
  const int width = dimensions.back();
  if (starts.size() != elements / width + 1 || columns.size() != stored.size() ||
      starts.front() != 0 || static_cast<size_t>(starts.back()) != stored.size() ||
      !std::is_sorted(starts.begin(), starts.end())) {
    throw Refusal("a sparse tensor's rows do not match its values");
  }
  std::vector<float> dense(elements);
  for (size_t row = 0; row + 1 < starts.size(); ++row) {
    for (int i = starts[row]; i < starts[row + 1]; ++i) {
      if (columns[i] < 0 || columns[i] >= width) {
        throw Refusal("a sparse tensor has a value outside its rows");
      }
      dense[row * width + columns[i]] = stored[i];
    }
  }
  return dense;
}

}  // namespace

TensorTable::TensorTable(const tflite::Model& model, const tflite::Subgraph& subgraph,
                         const Limits& limits, Graph& graph)
    : model_(model),
      subgraph_(subgraph),
      graph_(graph),
      budget_(limits.memory_bytes),
      storage_(count_of(subgraph.tensors())),
      ready_(storage_.size()) {
  std::iota(storage_.begin(), storage_.end(), 0);
  graph.values.resize(storage_.size());
}

const tflite::Tensor& TensorTable::tensor(int index) const {
  if (index < 0 || static_cast<size_t>(index) >= storage_.size()) {
    throw Refusal("tensor ", index, " does not exist");
  }
  return *subgraph_.tensors()->Get(index);
}

std::string TensorTable::name(int index) const {
  const auto* stored_name = tensor(index).name();
  return stored_name != nullptr ? stored_name->str() : text("#", index);
}

std::vector<int> TensorTable::dimensions(int index) const {
  const auto* list = tensor(index).shape();
  if (count_of(list) > 4) throw Refusal("tensor ", name(index), " has more than four dimensions");
  std::vector<int> sizes;
  if (list != nullptr) sizes.assign(list->begin(), list->end());
  size_t count = 1;
  for (const int size : sizes) {
    if (size < 1) throw Refusal("tensor ", name(index), " has an empty or dynamic shape");
    count *= size;
    if (count > kMaxElements) throw Refusal("tensor ", name(index), " is larger than 1 GB");
  }
  return sizes;
}

size_t TensorTable::elements(int index) const {
  const std::vector<int> sizes = dimensions(index);
  return std::accumulate(sizes.begin(), sizes.end(), size_t{1}, std::multiplies<>());
}

Shape TensorTable::shape(int index) const {
  std::vector<int> sizes = dimensions(index);
  sizes.insert(sizes.begin(), 4 - sizes.size(), 1);
  if (sizes[0] != 1) throw Refusal("tensor ", name(index), " has a batch size other than 1");
  return {sizes[1], sizes[2], sizes[3]};
}

std::span<const uint8_t> TensorTable::stored(int index) const {
  const unsigned buffer = tensor(index).buffer();
  if (buffer == 0) return {};
  if (buffer >= count_of(model_.buffers())) throw Refusal("buffer ", buffer, " does not exist");
  const auto* data = model_.buffers()->Get(buffer)->data();
  if (data == nullptr) return {};
  return {data->data(), data->size()};
}

bool TensorTable::is_constant(int index) const {
  // The first test checks the index. A sparse tensor of zeros stores no bytes.
  return !stored(index).empty() || tensor(index).sparsity() != nullptr || storage_[index] != index;
}

int TensorTable::read(int index) {
  if (is_constant(index) && !ready_[index]) {
    graph_.values[index] = {shape(index), floats(index)};
    ready_[index] = true;
  }
  if (!ready_[index]) throw Refusal("tensor ", name(index), " is read before it is written");
  return index;
}

int TensorTable::write(int index) {
  if (is_constant(index) || ready_[index]) throw Refusal("tensor ", name(index), " is set twice");
  if (tensor(index).type() != kFloat32) {
    throw Refusal("tensor ", name(index), " is not float32; quantised models are not supported");
  }
  graph_.values[index].shape = shape(index);
  ready_[index] = true;
  return index;
}

void TensorTable::alias(int index, int source) {
  if (!is_constant(source)) {
    throw Refusal("tensor ", name(source),
                  " is not a constant; quantised models are not supported");
  }
  if (is_constant(index) || ready_[index]) throw Refusal("tensor ", name(index), " is set twice");
  if (dimensions(index) != dimensions(source)) throw Refusal("its shapes do not agree");
  storage_[index] = storage_[source];
}

std::vector<float> TensorTable::floats(int index) {
  if (!is_constant(index)) throw Refusal("tensor ", name(index), " is not a constant");
  const size_t count = elements(index);
  if (count * sizeof(float) > budget_) throw Refusal("its weights pass the memory limit");
  budget_ -= count * sizeof(float);

  const tflite::Tensor& source = tensor(storage_[index]);
  const std::span<const uint8_t> bytes = stored(storage_[index]);
  std::vector<float> values;
  if (source.type() == kFloat32) {
    values = elements_of<float>(bytes);
  } else if (source.type() == kFloat16) {
    const auto halves = elements_of<uint16_t>(bytes);
    values.resize(halves.size());
    std::transform(halves.begin(), halves.end(), values.begin(), widen);
  } else {
    throw Refusal("tensor ", name(index),
                  " is neither float32 nor float16; quantised models are not supported");
  }
  if (source.sparsity() != nullptr) {
    values = densify(values, *source.sparsity(), dimensions(index), count);
  }
  if (values.size() != count) throw Refusal("tensor ", name(index), " does not fill its shape");
  if (!std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); })) {
    throw Refusal("tensor ", name(index), " holds NaN or infinity");
  }
  return values;
}

std::vector<int> TensorTable::integers(int index) const {
  std::vector<int> values = elements_of<int>(stored(index));
  if (tensor(index).type() != kInt32 || values.size() != elements(index)) {
    throw Refusal("tensor ", name(index), " is not an int32 constant");
  }
  return values;
}

}  // namespace cameo::infer
