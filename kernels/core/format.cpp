#include "kernels/core/format.h"

#include <algorithm>

namespace cameo {
namespace {

constexpr Format yuv(std::string_view name, Component y, Component u, Component v) {
  return {name, Family::yuv, false, 3, {y, u, v}};
}

// The name of a packed RGB format spells its byte order.
constexpr Format rgb(std::string_view name) {
  const int bytes = static_cast<int>(name.size());
  Format format{name, Family::rgb, name.find('A') != std::string_view::npos, bytes, {}};
  for (int offset = 0; offset < bytes; ++offset) {
    const size_t colour = std::string_view("RGB").find(name[offset]);
    format.components[std::min<size_t>(colour, kAlpha)] = {0, offset, bytes};
  }
  return format;
}

constexpr std::array kFormats{
    yuv("NV12", {0, 0, 1}, {1, 0, 2, 1, 1}, {1, 1, 2, 1, 1}),
    yuv("I420", {0, 0, 1}, {1, 0, 1, 1, 1}, {2, 0, 1, 1, 1}),
    yuv("YUY2", {0, 0, 2}, {0, 1, 4, 1, 0}, {0, 3, 4, 1, 0}),
    yuv("UYVY", {0, 1, 2}, {0, 0, 4, 1, 0}, {0, 2, 4, 1, 0}),
    rgb("BGRA"),
    rgb("RGBA"),
    rgb("ARGB"),
    rgb("ABGR"),
    rgb("BGRx"),
    rgb("RGBx"),
    rgb("xRGB"),
    rgb("xBGR"),
    rgb("RGB"),
    rgb("BGR"),
    Format{"GRAY8", Family::gray, false, 1, {Component{0, 0, 1}}},
};

}  // namespace

int Format::plane_count() const {
  int count = 0;
  for (int c = 0; c < component_count; ++c) count = std::max(count, components[c].plane + 1);
  return count;
}

PlaneLayout Format::layout(int plane) const {
  PlaneLayout layout;
  for (int c = 0; c < component_count; ++c) {
    const Component& component = components[c];
    if (component.plane != plane) continue;
    layout.group_bytes = std::max(layout.group_bytes, component.step);
    layout.group_pixels = std::max(layout.group_pixels, 1 << component.shift_x);
    layout.shift_y = component.shift_y;
  }
  for (int c = 0; c < component_count; ++c) {
    const Component& component = components[c];
    if (component.plane != plane) continue;
    for (int i = 0; i * component.step < layout.group_bytes; ++i) {
      layout.bytes[component.offset + i * component.step] = {c, i << component.shift_x};
    }
  }
  return layout;
}

Component Format::texels(int plane) const {
  return *std::find_if(components.begin(), components.end(),
                       [&](const Component& component) { return component.plane == plane; });
}

std::span<const Format> all_formats() { return kFormats; }

const Format* find_format(std::string_view name) {
  const auto* found = std::find_if(kFormats.begin(), kFormats.end(),
                                   [&](const Format& format) { return format.name == name; });
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace cameo
