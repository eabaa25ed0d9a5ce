#include <cstring>

#include "kernels/vulkan/kernels.h"
#include "kernels/vulkan/tiling.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kChannelsShader[] =
#include "kernels/vulkan/channels.spv.inc"
    ;
constexpr uint32_t kConvShader[] =
#include "kernels/vulkan/conv.spv.inc"
    ;
constexpr uint32_t kCopyShader[] =
#include "kernels/vulkan/copy.spv.inc"
    ;
constexpr uint32_t kDepthwiseShader[] =
#include "kernels/vulkan/depthwise.spv.inc"
    ;
constexpr uint32_t kElementwiseShader[] =
#include "kernels/vulkan/elementwise.spv.inc"
    ;
constexpr uint32_t kMapShader[] =
#include "kernels/vulkan/map.spv.inc"
    ;
constexpr uint32_t kMeanShader[] =
#include "kernels/vulkan/mean.spv.inc"
    ;
constexpr uint32_t kPoolShader[] =
#include "kernels/vulkan/pool.spv.inc"
    ;
constexpr uint32_t kResizeShader[] =
#include "kernels/vulkan/resize.spv.inc"
    ;

// The push constants of shaders/tensor.glsl.
struct Geometry {
  int input_width, input_height, input_quads;
  int output_width, output_height, output_quads;
  Window window;
  Bounds before_bounds, after_bounds;
  int input_channels, operand_pixels;
};

template <class Op>
std::vector<float> pack(const Op& /*op*/, const Tensor& /*in*/, const Tensor& /*out*/) {
  return {};
}

// The biases, and then a row of output channels for each tap and input channel.
std::vector<float> pack(const Conv& conv, const Tensor& in, const Tensor& out) {
  const size_t taps = conv.window.taps();
  std::vector<float> packed(out.pitch + taps * in.pitch * out.pitch);
  std::copy(conv.bias.begin(), conv.bias.end(), packed.begin());
  const float* weight = conv.weights.data();
  for (size_t o = 0; o < static_cast<size_t>(out.channels); ++o) {
    for (size_t tap = 0; tap < taps; ++tap) {
      for (size_t i = 0; i < static_cast<size_t>(in.channels); ++i) {
        packed[out.pitch + (tap * in.pitch + i) * out.pitch + o] = *weight++;
      }
    }
  }
  return packed;
}

// The biases, and then each tap's weights.
std::vector<float> pack(const Depthwise& conv, const Tensor& in, const Tensor& /*out*/) {
  const size_t taps = conv.window.taps();
  std::vector<float> packed((taps + 1) * in.pitch);
  std::copy(conv.bias.begin(), conv.bias.end(), packed.begin());
  for (size_t tap = 0; tap < taps; ++tap) {
    std::copy_n(&conv.weights[tap * in.channels], in.channels, &packed[(tap + 1) * in.pitch]);
  }
  return packed;
}

// The taps of each column, and then of each row. A tall tensor's Axis would overflow in a shader.
std::vector<float> pack(const Resize& resize, const Tensor& /*in*/, const Tensor& out) {
  std::vector<Tap> taps;
  taps.reserve(out.width + out.height);
  for (int x = 0; x < out.width; ++x) taps.push_back(resize.tap(resize.x, x));
  for (int y = 0; y < out.height; ++y) taps.push_back(resize.tap(resize.y, y));
  std::vector<float> packed(taps.size() * sizeof(Tap) / sizeof(float));
  std::memcpy(packed.data(), taps.data(), taps.size() * sizeof(Tap));
  return packed;
}

class LayerRecorder {
 public:
  LayerRecorder(Recorder& recorder, const Plan& plan, const Layer& layer, const BufferPtr& arena,
                Range constants)
      : recorder_(recorder),
        plan_(plan),
        layer_(layer),
        arena_(arena),
        constants_(std::move(constants)),
        out_(plan.tensors[layer.output]) {}

  void operator()(const Conv& conv) const {
    const Tiling tiling = Tiling::of(recorder_.device(), conv, in(), out_);
    dispatch(kConvShader, conv.window, tiling.invocations(out_), tiling);
  }
  void operator()(const Depthwise& conv) const {
    const Tiling tiling = Tiling::of(recorder_.device(), conv, out_);
    dispatch(kDepthwiseShader, conv.window, tiling.invocations(out_), tiling);
  }
  void operator()(const Elementwise& /*op*/) const { dispatch(kElementwiseShader, {}, quads()); }
  void operator()(const Resize& /*op*/) const { dispatch(kResizeShader, {}, quads()); }
  void operator()(const Pool& pool) const {
    dispatch(kPoolShader, pool.window, quads(), {}, pool.maximum ? 1 : 0);
  }
  // One group for each quad, however many lanes it has.
  void operator()(const Mean& mean) const {
    dispatch(kMeanShader, {}, quads() * kGroupSize, Tiling::of(recorder_.device(), mean, in()));
  }

  void operator()(const Map& map) const {
    dispatch(kMapShader, {}, quads(), {}, static_cast<uint32_t>(map.function));
  }
  void operator()(const Softmax& /*op*/) const { dispatch(kChannelsShader, {}, out_.pixels()); }
  void operator()(const ArgMax& /*op*/) const {
    dispatch(kChannelsShader, {}, out_.pixels(), {}, 1);
  }

  void operator()(const Copy& copy) const {
    size_t count = 1;
    for (const int extent : copy.extent) count *= extent;
    recorder_.dispatch({kCopyShader}, {range(layer_.output), range(layer_.input)}, copy, count);
  }

  void operator()(const Clear& /*op*/) const { recorder_.clear(range(layer_.output)); }

 private:
  size_t quads() const { return out_.floats() / kQuad; }
  const Tensor& in() const { return plan_.tensors[layer_.input]; }

  Range range(int index) const {
    if (index == kNoTensor) return {};
    return {arena_, plan_.tensors[index].offset, plan_.tensors[index].bytes()};
  }

  // kAbsent, kFull or kOnePixel of shaders/tensor.glsl.
  uint32_t presence(int index) const {
    if (index == kNoTensor) return 0;
    return plan_.tensors[index].pixels() == 1 ? 2 : 1;
  }

  void dispatch(Shader shader, const Window& window, size_t invocations, const Tiling& tiling = {},
                uint32_t variant = 0) const {
    recorder_.dispatch(
        {shader,
         {static_cast<uint32_t>(layer_.before), static_cast<uint32_t>(layer_.after),
          presence(layer_.operand), presence(layer_.residual), variant, tiling.pixels,
          tiling.slices, tiling.window_side, tiling.lanes}},
        {range(layer_.output), range(layer_.input), range(layer_.operand), range(layer_.residual),
         constants_},
        Geometry{in().width, in().height, in().pitch / kQuad, out_.width, out_.height,
                 out_.pitch / kQuad, window, layer_.before_bounds, layer_.after_bounds,
                 in().channels,
                 layer_.operand != kNoTensor ? plan_.tensors[layer_.operand].pixels() : 0},
        invocations);
  }

  Recorder& recorder_;
  const Plan& plan_;
  const Layer& layer_;
  const BufferPtr& arena_;
  Range constants_;
  const Tensor& out_;
};

}  // namespace

std::vector<float> constants_of(const Plan& plan, const Layer& layer) {
  const Tensor& out = plan.tensors[layer.output];
  const Tensor& in = layer.input != kNoTensor ? plan.tensors[layer.input] : out;
  return std::visit([&](const auto& op) { return pack(op, in, out); }, layer.op);
}

void record(Recorder& recorder, const Plan& plan, const Layer& layer, const BufferPtr& arena,
            const Range& constants) {
  std::visit(LayerRecorder(recorder, plan, layer, arena, constants), layer.op);
}

}  // namespace cameo::vulkan
