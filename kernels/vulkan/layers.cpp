#include "kernels/vulkan/layers.h"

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
constexpr uint32_t kPairShader[] =
#include "kernels/vulkan/pair.spv.inc"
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
  Bounds before_bounds, after_bounds, partner_bounds;
  int input_channels, operand_pixels;
  int middle_quads, source_width, row_step, column_step;
};

class StepRecorder {
 public:
  StepRecorder(Recorder& recorder, const Network& network, const Step& step)
      : recorder_(recorder),
        network_(network),
        plan_(network.schedule.plan),
        step_(step),
        layer_(plan_.layers[step.layer]),
        partner_(plan_.layers[step.partner]),
        input_(step.fusion == Fusion::pair ? partner_.input : layer_.input),
        residual_(step.fusion == Fusion::resize ? partner_.input : layer_.residual),
        out_(plan_.tensors[layer_.output]) {}

  void operator()(const Conv& conv) const {
    const Tiling tiling = Tiling::of(recorder_.device(), conv, plan_.tensors[layer_.input], out_);
    if (step_.fusion == Fusion::pair) {
      dispatch_pair(tiling.slices);
    } else {
      dispatch(kConvShader, conv.window, tiling.invocations(out_), tiling);
    }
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
  const Tensor& in() const { return plan_.tensors[input_]; }

  bool is_stored(int index, Storage storage) const {
    return index != kNoTensor && network_.schedule.storage[index] == storage;
  }

  Range range(int index) const {
    if (index == kNoTensor) return {};
    const Tensor& tensor = plan_.tensors[index];
    return {network_.arena, tensor.offset,
            tensor.bytes() / (is_stored(index, Storage::half) ? 2 : 1)};
  }

  // kAbsent, kFull or kOnePixel of shaders/tensor.glsl.
  uint32_t presence(int index) const {
    if (index == kNoTensor) return 0;
    return plan_.tensors[index].pixels() == 1 ? 2 : 1;
  }

  // kFormats of shaders/tensor.glsl.
  uint32_t formats() const {
    constexpr uint32_t kHalfWeights = 0x30;
    constexpr uint32_t kRounded = 0x100;
    uint32_t bits = is_stored(layer_.output, Storage::rounded) ? kRounded : 0;
    if (network_.schedule.precision == Precision::fp16) bits |= kHalfWeights;
    uint32_t binding = 1;
    for (const int index : {layer_.output, input_, layer_.operand, residual_}) {
      if (is_stored(index, Storage::half)) bits |= binding;
      binding *= 2;
    }
    return bits;
  }

  // Each layer has the slices that it would have alone, and so adds its terms in the same order.
  void dispatch_pair(uint32_t slices) const {
    const Device& device = recorder_.device();
    const Tensor& middle = plan_.tensors[partner_.output];
    const size_t invocations =
        out_.pixels() * round_up<size_t>(size_t{slices} * out_.pitch / kQuad, kGroupSize);
    if (const auto* first = std::get_if<Depthwise>(&partner_.op)) {
      const uint32_t side = Tiling::of(device, *first, middle).window_side;
      dispatch(kPairShader, first->window, invocations, {.slices = slices, .window_side = side});
    } else {
      dispatch(kPairShader, {}, invocations, {.slices = slices},
               Tiling::of(device, std::get<Conv>(partner_.op), in(), middle).slices);
    }
  }

  Geometry geometry(const Window& window) const {
    const Tensor absent{};
    const auto tensor = [&](int index) {
      return index != kNoTensor ? plan_.tensors[index] : absent;
    };
    return {in().width,
            in().height,
            in().pitch / kQuad,
            out_.width,
            out_.height,
            out_.pitch / kQuad,
            window,
            layer_.before_bounds,
            layer_.after_bounds,
            partner_.before_bounds,
            in().channels,
            tensor(layer_.operand).pixels(),
            tensor(layer_.input).pitch / kQuad,
            tensor(residual_).width,
            step_.scatter.row_step,
            step_.scatter.column_step};
  }

  void dispatch(Shader shader, const Window& window, size_t invocations, const Tiling& tiling = {},
                uint32_t variant = 0) const {
    constexpr uint32_t kKeepsBoth = 4;  // Of kPartner in shaders/tensor.glsl.
    const bool fused = step_.fusion != Fusion::none;
    const bool both = fused && !is_stored(plan_.layers[step_.first()].output, Storage::none);
    const auto result = [&](const Layer& layer) {
      return range((both ? layer : plan_.layers[step_.last()]).output);
    };
    recorder_.dispatch({shader,
                        {static_cast<uint32_t>(layer_.before), static_cast<uint32_t>(layer_.after),
                         presence(layer_.operand), presence(layer_.residual), variant,
                         tiling.pixels, tiling.slices, tiling.window_side, tiling.lanes,
                         static_cast<uint32_t>(step_.fusion) + (both ? kKeepsBoth : 0),
                         fused ? static_cast<uint32_t>(partner_.before) : 0, formats()},
                        true},
                       {result(layer_),
                        range(input_),
                        range(layer_.operand),
                        range(residual_),
                        network_.constants[step_.layer],
                        network_.constants[step_.partner],
                        {},
                        result(partner_)},
                       geometry(window), invocations);
  }

  Recorder& recorder_;
  const Network& network_;
  const Plan& plan_;
  const Step& step_;
  const Layer& layer_;
  const Layer& partner_;  // The layer itself, if it has none.
  int input_;             // These two are what the shader reads.
  int residual_;
  const Tensor& out_;
};

}  // namespace

void record(Recorder& recorder, const Network& network, const Step& step) {
  std::visit(StepRecorder(recorder, network, step), network.schedule.plan.layers[step.layer].op);
}

}  // namespace cameo::vulkan
