// Cuts a layer's work into invocations.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/gpu/device.h"
#include "kernels/ops/layers/plan.h"

namespace cameo::vulkan {

// A discrete card has more lanes than these models' layers have work, so a layer takes as long as
// its longest loop, and many short invocations win. The thresholds were measured on an H100. Any
// other device gets few invocations that reuse their loads, and few variants to compile.
struct Tiling {
  uint32_t pixels = 4;          // Of one invocation: 4, which share each weight, or 1.
  uint32_t slices = 1;          // Invocations that share the input channels of one pixel.
  uint32_t window_side = 0;     // Of a square window whose loops are to be unrolled.
  uint32_t lanes = kGroupSize;  // Of a group.

  size_t invocations(const Tensor& out) const {
    return divide_up<size_t>(out.pixels(), pixels) * (out.pitch / kQuad) * slices;
  }

  static Tiling of(const Device& device, const Conv& conv, const Tensor& in, const Tensor& out) {
    constexpr size_t kEnoughInvocations = 64 << 10;
    constexpr uint32_t kMostSlices = 16;
    Tiling tiling = of_window(device, conv.window, out, 128 << 10);
    // Each slice keeps two quads at least.
    const uint32_t most = std::min<uint32_t>(in.pitch / kQuad / 2, kMostSlices);
    while (tiling.pixels == 1 && 2 * tiling.slices <= most &&
           tiling.invocations(out) < kEnoughInvocations) {
      tiling.slices *= 2;
    }
    return tiling;
  }

  static Tiling of(const Device& device, const Depthwise& conv, const Tensor& out) {
    return of_window(device, conv.window, out, 256 << 10);
  }

  static Tiling of(const Device& device, const Mean& /*mean*/, const Tensor& in) {
    constexpr int kFewPixels = 256;
    if (!device.discrete() || in.pixels() <= kFewPixels) return {};
    return {.lanes = std::bit_floor(std::min(device.largest_group(), 1024U))};
  }

 private:
  static Tiling of_window(const Device& device, const Window& window, const Tensor& out,
                          size_t many_quads) {
    const int longest = device.discrete() ? 5 : 1;
    const bool unrolled = window.width == window.height && window.width <= longest;
    return {.pixels = device.discrete() && out.floats() / kQuad < many_quads ? 1U : 4U,
            .window_side = unrolled ? static_cast<uint32_t>(window.width) : 0U};
  }
};

}  // namespace cameo::vulkan
