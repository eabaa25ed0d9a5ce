// Writes small TFLite files, valid or not.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace cameo::test {

// The numbers that the format gives to operators.
enum class Op {
  add = 0,
  average_pool = 1,
  concat = 2,
  conv = 3,
  depthwise = 4,
  depth_to_space = 5,
  dequantize = 6,
  fully_connected = 9,
  logistic = 14,
  max_pool = 17,
  multiply = 18,
  relu = 19,
  relu_unit = 20,
  relu6 = 21,
  reshape = 22,
  resize = 23,
  softmax = 25,
  tanh = 28,
  custom = 32,
  pad = 34,
  gather = 36,
  batch_to_space = 37,
  space_to_batch = 38,
  transpose = 39,
  mean = 40,
  subtract = 41,
  divide = 42,
  squeeze = 43,
  strided_slice = 45,
  cast = 53,
  prelu = 54,
  maximum = 55,
  arg_max = 56,
  minimum = 57,
  slice = 65,
  transpose_conv = 67,
  tile = 69,
  expand = 70,
  shape = 77,
  pack = 83,
  resize_nearest = 97,
  leaky_relu = 98,
  quantize = 114,
  hard_swish = 117,
  densify = 124,
};

enum class Type : int8_t { float32, float16, int32, uint8, int64, boolean = 6, int8 = 9 };

struct ModelFile {
  // The last dimension as compressed rows.
  struct Sparse {
    std::vector<int> starts;
    std::vector<int> columns;
    int index_bytes = 4;
    std::vector<int> block_map;
  };

  struct Tensor {
    std::vector<int> shape;
    Type type = Type::float32;
    std::vector<uint8_t> bytes;
    std::optional<Sparse> sparse;
    std::optional<unsigned> buffer;  // In place of the one that holds `bytes`.
    std::vector<float> scales;
    std::vector<int64_t> zero_points;
    int scale_axis = 0;
    std::vector<int> signature;
  };

  // Each operator stores those that it has.
  struct Options {
    static constexpr int8_t kSame = 0;
    static constexpr int8_t kValid = 1;

    bool present = true;
    int8_t padding = kValid;
    int stride_x = 1;
    int stride_y = 1;
    int window = 1;
    int dilation = 1;
    int8_t activation = 0;
    int axis = 0;
    bool align_corners = false;
    bool half_pixel_centres = false;
    float factor = 1;  // A softmax's beta, or a slope.
    int begin_mask = 0;
    int end_mask = 0;
    int shrink_mask = 0;
    bool keeps_dimensions = false;
  };

  struct Operator {
    Op code;
    std::vector<int> inputs;
    std::vector<int> outputs;
    Options options;
    std::string custom_name;
    std::optional<unsigned> code_index;  // In place of the one that holds `code`.
  };

  // Tensor 0 is the input. Tensor i is named "t" and its number.
  explicit ModelFile(const std::vector<int>& input_shape) : tensors{{input_shape}} {}

  std::vector<Tensor> tensors;
  std::vector<Operator> operators;
  std::vector<int> inputs{0};
  std::vector<int> outputs;
  bool has_graph = true;
  // For TFLITE_METADATA, if there are any: the input is (code - mean) / deviation.
  std::vector<float> means;
  std::vector<float> deviations;

  template <class T = float>
  int constant(const std::vector<int>& shape, const std::vector<T>& values,
               Type type = Type::float32) {
    std::vector<uint8_t> bytes(values.size() * sizeof(T));
    if (!bytes.empty()) std::memcpy(bytes.data(), values.data(), bytes.size());
    tensors.push_back({shape, type, bytes});
    return static_cast<int>(tensors.size()) - 1;
  }
  int integers(const std::vector<int>& values) {
    return constant({static_cast<int>(values.size())}, values, Type::int32);
  }

  // Returns the operator's result, which becomes the model's output.
  int add(Op code, const std::vector<int>& arguments, const std::vector<int>& shape,
          const Options& options);
  int add(Op code, const std::vector<int>& arguments, const std::vector<int>& shape);

  // Changes a tensor's type, and returns the tensor.
  int retype(int tensor, Type type);
  int quantise(int tensor, Type type, float scale, int64_t zero_point);

  std::vector<uint8_t> bytes() const;
  // Returns the path.
  std::string save(const std::string& path) const;
};

}  // namespace cameo::test
