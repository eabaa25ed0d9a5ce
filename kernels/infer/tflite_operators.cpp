#include "kernels/infer/tflite_operators.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <string_view>

namespace cameo::infer {
namespace {

constexpr int kCustomCode = 32;
constexpr int kSamePadding = 0;
constexpr int kValidPadding = 1;
// Bounds strides, blocks and kernel sides, so that products of them cannot overflow.
constexpr int kMaxStep = 1 << 14;

void expect(bool holds, const char* problem = "its shapes do not agree") {
  if (!holds) throw Refusal(problem);
}

Activation fused(int code) {
  if (code == 0) return Activation::none;
  if (code == 1) return Activation::relu;
  if (code == 3) return Activation::relu6;
  throw Refusal("only RELU and RELU6 are supported as fused activations");
}

// The padding before one axis. SAME puts an odd pixel after it.
int leading_padding(int padding, int input, int output, int kernel, int stride) {
  expect(stride >= 1 && stride <= kMaxStep && kernel >= 1 && kernel <= kMaxStep,
         "its stride or window is out of range");
  expect(padding == kSamePadding || padding == kValidPadding, "its padding is unknown");
  if (padding == kValidPadding) {
    expect(input >= kernel && output == (input - kernel) / stride + 1);
    return 0;
  }
  expect(output == divide_up(input, stride));
  return std::max((output - 1) * stride + kernel - input, 0) / 2;
}

Axis resize_axis(const tflite::ResizeOptions& options, int from, int to) {
  if (options.half_pixel_centres()) return Axis::stretch(from, to);
  if (options.align_corners() && to > 1) return {from - 1, 0, to - 1, from};
  return {from, 0, to, from};
}

// One operator of the file. Each public method reads one kind.
class Importer {
 public:
  Importer(const tflite::Operator& op, TensorTable& tensors, Graph& graph)
      : op_(op), tensors_(tensors), graph_(graph) {
    expect(count_of(op.outputs()) == 1, "it does not have exactly one output");
  }

  void constant() { tensors_.alias(op_.outputs()->Get(0), argument(0)); }

  void conv() {
    const auto& options = required(op_.options_as_ConvOptions());
    Node node = unary();
    const auto filter = filter_dimensions();
    expect(filter[3] == in_.channels, "grouped convolution is not supported");
    expect(filter[0] == out_.channels);
    finish_convolution<Conv>(node, options, filter);
  }

  void depthwise() {
    const auto& options = required(op_.options_as_DepthwiseOptions());
    Node node = unary();
    const auto filter = filter_dimensions();
    expect(out_.channels == in_.channels, "a depth multiplier other than 1 is not supported");
    expect(filter[0] == 1 && filter[3] == in_.channels);
    finish_convolution<Depthwise>(node, options, filter);
  }

  // With a stride equal to its kernel, a transposed convolution computes each block of output
  // pixels from one input pixel: a 1x1 convolution, and then DEPTH_TO_SPACE.
  void transposed_conv() {
    std::array<int32_t, 3> options{};  // Padding, stride x, stride y.
    const auto& bytes = required(op_.custom_options());
    expect(bytes.size() >= sizeof(options), "its options are missing");
    std::memcpy(options.data(), bytes.data(), sizeof(options));
    Node spread = unary();
    const auto filter = filter_dimensions();
    const int block = filter[1];
    expect(filter[2] == block && options[1] == block && options[2] == block,
           "only a square kernel that equals the stride is supported");
    expect(filter[0] == out_.channels && filter[3] == in_.channels && enlarges_by(block));

    const std::vector<float> weights = tensors_.floats(argument(1));
    const std::vector<float> biases = bias();
    Conv conv;
    for (int tap = 0; tap < block * block; ++tap) {
      for (int channel = 0; channel < out_.channels; ++channel) {
        const auto row = weights.begin() + (ptrdiff_t{channel} * block * block + tap) * filter[3];
        conv.weights.insert(conv.weights.end(), row, row + filter[3]);
        conv.bias.push_back(biases[channel]);
      }
    }
    const int blocks = graph_.add_value({in_.height, in_.width, block * block * out_.channels});
    graph_.nodes.push_back({{.input = spread.input, .output = blocks}, std::move(conv)});
    spread.input = blocks;
    emit(spread, DepthToSpace{block});
  }

  void add() {
    const auto* options = op_.options_as_AddOptions();
    Node node = binary(&Wiring::residual);
    if (options != nullptr) node.after = fused(options->activation());
    emit(node, Elementwise{});
  }

  void multiply() {
    const auto* options = op_.options_as_MulOptions();
    Node node = binary(&Wiring::operand);
    if (options != nullptr) node.before = fused(options->activation());
    emit(node, Elementwise{});
  }

  template <Activation kActivation>
  void activation() {
    Node node = unary();
    expect(in_ == out_);
    node.before = kActivation;
    emit(node, Elementwise{});
  }

  template <bool kMaximum>
  void pool() {
    const auto& options = required(op_.options_as_PoolOptions());
    Node node = unary();
    expect(in_.channels == out_.channels);
    const Window area = window(options, options.height(), options.width());
    node.before = fused(options.activation());
    const bool whole = out_.pixels() == 1 && area.height - area.top >= in_.height &&
                       area.width - area.left >= in_.width;
    if (!kMaximum && whole && node.before == Activation::none) {
      emit(node, Mean{});
    } else {
      emit(node, Pool{area, kMaximum});
    }
  }

  void mean() {
    Node node = unary();
    std::set<int> axes;
    for (const int axis : tensors_.integers(argument(1))) axes.insert(axis < 0 ? axis + 4 : axis);
    expect(rank(0) == 4 && axes == std::set{1, 2},
           "only a mean over rows and columns is supported");
    expect(out_ == Shape{1, 1, in_.channels});
    emit(node, Mean{});
  }

  void resize() {
    const auto& options = required(op_.options_as_ResizeOptions());
    Node node = unary();
    expect(in_.channels == out_.channels &&
           tensors_.integers(argument(1)) == std::vector{out_.height, out_.width});
    emit(node, Resize{resize_axis(options, in_.width, out_.width),
                      resize_axis(options, in_.height, out_.height)});
  }

  void pad() {
    Node node = unary();
    std::vector<int> amounts = tensors_.integers(argument(1));  // Before and after each axis.
    expect(amounts.size() == 2 * rank(0));
    amounts.insert(amounts.begin(), 8 - amounts.size(), 0);
    const std::array growth{0, out_.height - in_.height, out_.width - in_.width,
                            out_.channels - in_.channels};
    for (size_t axis = 0; axis < growth.size(); ++axis) {
      const int64_t before = amounts[2 * axis];
      const int64_t after = amounts[2 * axis + 1];
      expect(before >= 0 && after >= 0 && before + after == growth[axis]);
    }
    emit(node, Pad{amounts[2], amounts[4], amounts[6]});
  }

  void reshape() {
    Node node = unary();
    expect(in_.elements() == out_.elements());
    emit(node, Reshape{});
  }

  void depth_to_space() {
    const int block = required(op_.options_as_DepthToSpaceOptions()).block();
    Node node = unary();
    expect(enlarges_by(block) && in_.elements() == out_.elements());
    emit(node, DepthToSpace{block});
  }

  void concat() {
    const auto& options = required(op_.options_as_ConcatOptions());
    expect(options.activation() == 0, "a fused activation is not supported here");
    const int dimensions = static_cast<int>(rank(0));
    expect(options.axis() >= -dimensions && options.axis() < dimensions, "its axis does not exist");
    Concat joined{(options.axis() < 0 ? options.axis() : options.axis() - dimensions) + 3, {}};
    expect(joined.axis >= 0, "joining batches is not supported");
    for (const int index : *op_.inputs()) joined.parts.push_back(tensors_.read(index));
    Node node = unary();
    node.input = kNoTensor;

    const auto along = std::array{&Shape::height, &Shape::width, &Shape::channels}[joined.axis];
    int64_t total = 0;
    for (const int part : joined.parts) {
      Shape shape = graph_.shape(part);
      total += std::exchange(shape.*along, out_.*along);
      expect(shape == out_);
    }
    expect(total == out_.*along);
    emit(node, std::move(joined));
  }

 private:
  template <class Options>
  static const Options& required(const Options* options) {
    if (options == nullptr) throw Refusal("its options are missing");
    return *options;
  }

  int argument(unsigned position) const {
    expect(position < count_of(op_.inputs()), "it has too few inputs");
    return op_.inputs()->Get(position);
  }

  size_t rank(unsigned position) const { return tensors_.dimensions(argument(position)).size(); }

  // Reads the first input before it defines the output, so that a node cannot feed itself.
  Node unary() {
    Node node;
    node.input = tensors_.read(argument(0));
    node.output = tensors_.write(op_.outputs()->Get(0));
    in_ = graph_.shape(node.input);
    out_ = graph_.shape(node.output);
    return node;
  }

  // Puts the full-size argument in `input` and the other in `second`.
  Node binary(int Wiring::*second) {
    int other = tensors_.read(argument(1));
    Node node = unary();
    if (in_ != out_) std::swap(node.input, other);
    const Shape pixel{1, 1, out_.channels};
    if (graph_.values[other].constant.size() == 1 && graph_.shape(other) != pixel) {
      const float scalar = graph_.values[other].constant[0];
      other = graph_.add_value(pixel);
      expect(pixel.channels <= kMaxStep, "it has too many channels");
      graph_.values[other].constant.assign(pixel.channels, scalar);
    }
    expect(graph_.shape(node.input) == out_ &&
               (graph_.shape(other) == out_ || graph_.shape(other) == pixel),
           "only equal shapes, or one value for each channel, are supported");
    node.*second = other;
    return node;
  }

  bool enlarges_by(int block) const {
    return block >= 1 && int64_t{in_.height} * block == out_.height &&
           int64_t{in_.width} * block == out_.width;
  }

  std::vector<int> filter_dimensions() const {
    expect(rank(1) == 4);
    return tensors_.dimensions(argument(1));
  }

  std::vector<float> bias() {
    if (count_of(op_.inputs()) < 3 || argument(2) == kNoTensor) {
      return std::vector<float>(out_.channels);
    }
    std::vector<float> values = tensors_.floats(argument(2));
    expect(values.size() == static_cast<size_t>(out_.channels));
    return values;
  }

  template <class Options>
  Window window(const Options& options, int height, int width) const {
    return {height,
            width,
            options.stride_y(),
            options.stride_x(),
            leading_padding(options.padding(), in_.height, out_.height, height, options.stride_y()),
            leading_padding(options.padding(), in_.width, out_.width, width, options.stride_x())};
  }

  template <class Op, class Options>
  void finish_convolution(Node& node, const Options& options, const std::vector<int>& filter) {
    expect(options.dilation_x() == 1 && options.dilation_y() == 1, "dilation is not supported");
    node.before = fused(options.activation());
    const Window area = window(options, filter[1], filter[2]);
    std::vector<float> weights = tensors_.floats(argument(1));
    emit(node, Op{area, std::move(weights), bias()});
  }

  template <class Op>
  void emit(Node& node, Op op) {
    node.op = std::move(op);
    graph_.nodes.push_back(std::move(node));
  }

  const tflite::Operator& op_;
  TensorTable& tensors_;
  Graph& graph_;
  Shape in_, out_;
};

struct Kind {
  int code;
  std::string_view name;
  void (Importer::*import)() = nullptr;  // Null for one that is only named in messages.
};

constexpr Kind kKinds[] = {
    {0, "ADD", &Importer::add},
    {1, "AVERAGE_POOL_2D", &Importer::pool<false>},
    {2, "CONCATENATION", &Importer::concat},
    {3, "CONV_2D", &Importer::conv},
    {4, "DEPTHWISE_CONV_2D", &Importer::depthwise},
    {5, "DEPTH_TO_SPACE", &Importer::depth_to_space},
    {6, "DEQUANTIZE", &Importer::constant},
    {9, "FULLY_CONNECTED"},
    {14, "LOGISTIC", &Importer::activation<Activation::logistic>},
    {17, "MAX_POOL_2D", &Importer::pool<true>},
    {18, "MUL", &Importer::multiply},
    {19, "RELU", &Importer::activation<Activation::relu>},
    {21, "RELU6", &Importer::activation<Activation::relu6>},
    {22, "RESHAPE", &Importer::reshape},
    {23, "RESIZE_BILINEAR", &Importer::resize},
    {25, "SOFTMAX"},
    {28, "TANH"},
    {kCustomCode, "Convolution2DTransposeBias", &Importer::transposed_conv},
    {34, "PAD", &Importer::pad},
    {39, "TRANSPOSE"},
    {40, "MEAN", &Importer::mean},
    {41, "SUB"},
    {42, "DIV"},
    {45, "STRIDED_SLICE"},
    {53, "CAST"},
    {54, "PRELU"},
    {56, "ARG_MAX"},
    {67, "TRANSPOSE_CONV"},
    {97, "RESIZE_NEAREST_NEIGHBOR"},
    {98, "LEAKY_RELU"},
    {114, "QUANTIZE"},
    {117, "HARD_SWISH", &Importer::activation<Activation::hard_swish>},
    {124, "DENSIFY", &Importer::constant},
};

int number_of(const tflite::OperatorCode& code) {
  return std::max<int>(code.short_code(), code.long_code());
}

const Kind* find_kind(const tflite::OperatorCode& code) {
  for (const Kind& kind : kKinds) {
    if (kind.code != number_of(code)) continue;
    if (kind.code != kCustomCode || flatbuffers::GetString(code.custom_name()) == kind.name) {
      return &kind;
    }
  }
  return nullptr;
}

}  // namespace

std::string operator_name(const tflite::OperatorCode& code) {
  if (const Kind* kind = find_kind(code)) return std::string(kind->name);
  if (code.custom_name() != nullptr) return code.custom_name()->str();
  return text("built-in operator ", number_of(code));
}

bool is_supported(const tflite::OperatorCode& code) {
  const Kind* kind = find_kind(code);
  return kind != nullptr && kind->import != nullptr;
}

void add_operator(const tflite::OperatorCode& code, const tflite::Operator& op,
                  TensorTable& tensors, Graph& graph) {
  Importer importer(op, tensors, graph);
  (importer.*find_kind(code)->import)();
}

}  // namespace cameo::infer
