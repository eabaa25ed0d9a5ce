// Packs what the shaders of a network read besides its tensors.
#include <algorithm>
#include <cmath>

#include "kernels/core/error.h"
#include "kernels/ops/layers/vulkan/layers.h"

namespace cameo::vulkan {
namespace {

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
std::vector<float> pack(const Depthwise& conv, const Tensor& in) {
  const size_t taps = conv.window.taps();
  std::vector<float> packed((taps + 1) * in.pitch);
  std::copy(conv.bias.begin(), conv.bias.end(), packed.begin());
  for (size_t tap = 0; tap < taps; ++tap) {
    std::copy_n(&conv.weights[tap * in.channels], in.channels, &packed[(tap + 1) * in.pitch]);
  }
  return packed;
}

// The taps of each column, and then of each row. A tall tensor's Axis would overflow in a shader.
std::vector<Tap> pack(const Resize& resize, const Tensor& out) {
  std::vector<Tap> taps;
  taps.reserve(out.width + out.height);
  for (int x = 0; x < out.width; ++x) taps.push_back(resize.tap(resize.x, x));
  for (int y = 0; y < out.height; ++y) taps.push_back(resize.tap(resize.y, y));
  return taps;
}

// The bits of the nearest fp16 number. A mantissa that rounds up carries into the exponent.
uint16_t half_of(float value) {
  constexpr float kLargest = 65504;
  constexpr int kLeastExponent = -14;
  constexpr int kMantissaBits = 10;
  const float size = std::abs(value);
  if (!std::islessequal(size, kLargest)) {
    throw Error(Fault::settings, "One of its weights is ", value, ", and fp16 ends at ", kLargest,
                ". Use the precision fp32.");
  }
  const int exponent = std::max(std::ilogb(size), kLeastExponent);
  const auto mantissa = std::lrint(std::ldexp(size, kMantissaBits - exponent));
  return (std::signbit(value) ? 0x8000 : 0) + ((exponent - kLeastExponent) << kMantissaBits) +
         mantissa;
}

class Packer {
 public:
  explicit Packer(bool halves) : halves_(halves) {}

  template <class Value>
  Range add(const std::vector<Value>& values) {
    const auto added = std::as_bytes(std::span(values));
    Range range{nullptr, round_up(bytes_.size(), kBindingAlignment), added.size()};
    bytes_.resize(range.offset);
    bytes_.insert(bytes_.end(), added.begin(), added.end());
    return range;
  }

  Range add_weights(const std::vector<float>& weights) {
    if (!halves_) return add(weights);
    std::vector<uint16_t> halves(weights.size());
    std::ranges::transform(weights, halves.begin(), half_of);
    return add(halves);
  }

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  bool halves_;
  std::vector<std::byte> bytes_;
};

}  // namespace

void upload_constants(Device& device, const Plan& plan, DevicePlan& to) {
  Packer packer(to.half_weights);
  std::vector<Range>& ranges = to.constants;
  ranges.resize(plan.layers.size());
  for (size_t index = 0; index < ranges.size(); ++index) {
    const Layer& layer = plan.layers[index];
    const Tensor& out = plan.tensors[layer.output];
    if (const auto* conv = std::get_if<Conv>(&layer.op)) {
      ranges[index] = packer.add_weights(pack(*conv, plan.tensors[layer.input], out));
    } else if (const auto* depthwise = std::get_if<Depthwise>(&layer.op)) {
      ranges[index] = packer.add_weights(pack(*depthwise, plan.tensors[layer.input]));
    } else if (const auto* resize = std::get_if<Resize>(&layer.op)) {
      ranges[index] = packer.add(pack(*resize, out));
    }
  }
  for (const Step& step : to.steps) {
    if (step.fusion == Fusion::scatter) ranges[step.partner] = packer.add(step.scatter.places);
  }
  if (packer.bytes().empty()) return;
  const BufferPtr buffer = device.shared_bytes().buffer_with(
      packer.bytes(), [&](size_t size) { return device.allocate_working(size, nullptr); });
  for (Range& range : ranges) {
    if (range.size > 0) range.buffer = buffer;
  }
}

}  // namespace cameo::vulkan
