#include "kernels/core/format.h"

#include <algorithm>

#include "kernels/core/error.h"

namespace cameo {
namespace {

using Colours = std::array<Component, 3>;

constexpr Format yuv(std::string_view name, Colours colours, Packing packing = Packing::bytes) {
  const int depth = packing == Packing::bytes ? 8 : 10;
  return {name, Family::yuv, false, 3, {colours[0], colours[1], colours[2]}, packing, depth};
}

constexpr Format with_alpha(Format format, Component alpha) {
  format.has_alpha = true;
  format.component_count = 4;
  format.components[kAlpha] = alpha;
  return format;
}

constexpr Component kLumaPlane{0, 0, 1};
constexpr Component kAlphaPlane{3, 0, 1};

constexpr Colours planar(int shift_x, int shift_y) {
  return {{kLumaPlane, {1, 0, 1, shift_x, shift_y}, {2, 0, 1, shift_x, shift_y}}};
}

constexpr Colours semi_planar(int shift_x, int shift_y) {
  return {{kLumaPlane, {1, 0, 2, shift_x, shift_y}, {1, 1, 2, shift_x, shift_y}}};
}

constexpr Colours v_first(Colours colours) { return {colours[0], colours[2], colours[1]}; }

constexpr Colours kYuyv{{{0, 0, 2}, {0, 1, 4, 1, 0}, {0, 3, 4, 1, 0}}};
constexpr Colours kUyvy{{{0, 1, 2}, {0, 0, 4, 1, 0}, {0, 2, 4, 1, 0}}};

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
    yuv("NV12", semi_planar(1, 1)),
    yuv("I420", planar(1, 1)),
    yuv("YUY2", kYuyv),
    yuv("UYVY", kUyvy),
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
    yuv("YV12", v_first(planar(1, 1))),
    yuv("NV21", v_first(semi_planar(1, 1))),
    yuv("Y42B", planar(1, 0)),
    yuv("NV16", semi_planar(1, 0)),
    yuv("Y444", planar(0, 0)),
    yuv("P010_10LE", semi_planar(1, 1), Packing::high_bits),
    yuv("I420_10LE", planar(1, 1), Packing::low_bits),
    yuv("I422_10LE", planar(1, 0), Packing::low_bits),
    yuv("v210", kUyvy, Packing::v210),
    with_alpha(yuv("AYUV", {{{0, 1, 4}, {0, 2, 4}, {0, 3, 4}}}), {0, 0, 4}),
    with_alpha(yuv("A420", planar(1, 1)), kAlphaPlane),
    with_alpha(yuv("A422_10LE", planar(1, 0), Packing::low_bits), kAlphaPlane),
    Format{"GRAY8", Family::gray, false, 1, {kLumaPlane, kLumaPlane, kLumaPlane}},
};

constexpr std::array<Format, 4> reduced_formats(int shift) {
  const Component first{0, 0, 1, shift, shift};
  const Colours planes{{first, {1, 0, 1, shift, shift}, {2, 0, 1, shift, shift}}};
  return {yuv("reduced YUV", planes), yuv("reduced 10-bit YUV", planes, Packing::low_bits),
          Format{"reduced RGB", Family::rgb, false, 3, {planes[0], planes[1], planes[2]}},
          Format{"reduced gray", Family::gray, false, 1, {first, first, first}}};
}

constexpr int kLeastReduction = 2;
constexpr std::array kReducedFormats{reduced_formats(2), reduced_formats(3), reduced_formats(4)};

}  // namespace

int Format::plane_count() const {
  int count = 0;
  for (int c = 0; c < component_count; ++c) count = std::max(count, components[c].plane + 1);
  return count;
}

PlaneLayout Format::layout(int plane) const {
  PlaneLayout layout{packing};
  for (int c = 0; c < component_count; ++c) {
    const Component& component = components[c];
    if (component.plane != plane) continue;
    layout.group_samples = std::max(layout.group_samples, component.step);
    layout.group_pixels = std::max(layout.group_pixels, 1 << component.shift_x);
    layout.shift_y = component.shift_y;
  }
  for (int c = 0; c < component_count; ++c) {
    const Component& component = components[c];
    if (component.plane != plane) continue;
    for (int i = 0; i * component.step < layout.group_samples; ++i) {
      layout.samples[component.offset + i * component.step] = {c, i << component.shift_x};
    }
  }
  return layout;
}

Component Format::texels(int plane) const {
  Component first =
      *std::find_if(components.begin(), components.end(),
                    [&](const Component& component) { return component.plane == plane; });
  first.step *= unit_bytes(packing);
  return first;
}

std::span<const Format> all_formats() { return kFormats; }

const Format& reduced_format(const Format& format, int shift) {
  const auto& formats = kReducedFormats.at(shift - kLeastReduction);
  const auto* found = std::ranges::find_if(formats, [&](const Format& reduced) {
    return reduced.family == format.family && reduced.depth == format.depth;
  });
  require(found != formats.end(), "a format has no reduced form");
  return *found;
}

const Format* find_format(std::string_view name) {
  const auto* found = std::find_if(kFormats.begin(), kFormats.end(),
                                   [&](const Format& format) { return format.name == name; });
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace cameo
