#include "elements/composite/caps.h"

#include <algorithm>
#include <tuple>

#include "elements/common/stream/caps.h"

namespace cameo {
namespace {

using Formats = std::array<const Format*, 5>;

Ref<GstCaps> restrict_to(GstCaps* caps, const Ref<GstCaps>& allowed) {
  return own(gst_caps_intersect_full(caps, allowed.get(), GST_CAPS_INTERSECT_FIRST));
}

void append(Ref<GstCaps>& caps, Ref<GstCaps> more) {
  caps = own(gst_caps_merge(caps.release(), more.release()));
}

// The same frames in other formats.
Ref<GstCaps> reformat(GstCaps* given, const Ref<GstCaps>& formats, bool same_colours = false) {
  const auto caps = own(gst_caps_copy(given));
  for (guint i = 0; i < gst_caps_get_size(caps.get()); ++i) {
    GstStructure* structure = gst_caps_get_structure(caps.get(), i);
    gst_structure_remove_field(structure, "format");
    if (!same_colours)
      gst_structure_remove_fields(structure, "colorimetry", "chroma-site", nullptr);
  }
  return restrict_to(caps.get(), formats);
}

Ref<GstCaps> caps_of(const Format& format) {
  return own(gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                 std::string(format.name).c_str(), nullptr));
}

Formats alpha_formats() {
  return {find_format("BGRA"), find_format("RGBA"), find_format("AYUV"), find_format("A420"),
          find_format("A422_10LE")};
}

Ref<GstCaps> alpha_caps() {
  auto caps = own(gst_caps_new_empty());
  for (const Format* format : alpha_formats()) append(caps, caps_of(*format));
  return caps;
}

// What a conversion loses, the worst first, and then what it wastes.
auto cost(const Format& from, const Format& to) {
  const auto coarseness = [](const Format& format) {
    return format.components[1].shift_x + format.components[1].shift_y;
  };
  const int coarser = coarseness(to) - coarseness(from);
  return std::tuple(&from != &to, (from.family == Family::yuv) != (to.family == Family::yuv),
                    to.depth < from.depth, std::max(coarser, 0), -coarser, to.depth);
}

// Null unless the structure names exactly one.
const Format* format_of(GstCaps* caps, guint index) {
  if (index >= gst_caps_get_size(caps)) return nullptr;
  const gchar* name = gst_structure_get_string(gst_caps_get_structure(caps, index), "format");
  return name != nullptr ? find_format(name) : nullptr;
}

Ref<GstCaps> with_alpha(GstCaps* inputs) {
  const Format* input = format_of(inputs, 0);
  if (input == nullptr) return reformat(inputs, alpha_caps());
  Formats formats = alpha_formats();
  std::ranges::stable_sort(formats, {}, [&](const Format* each) { return cost(*input, *each); });
  auto caps = own(gst_caps_new_empty());
  for (const Format* format : formats) {
    if (format->family == input->family) append(caps, reformat(inputs, caps_of(*format), true));
    append(caps, reformat(inputs, caps_of(*format)));
  }
  return caps;
}

}  // namespace

Ref<GstCaps> composite_outputs(GstCaps* inputs, const Offer& offer) {
  const auto pictures = restrict_to(inputs, own(picture_caps()));
  auto caps = own(gst_caps_new_empty());
  if (offer.alpha_first) append(caps, with_alpha(pictures.get()));
  if (offer.same) append(caps, own(gst_caps_copy(pictures.get())));
  if (offer.gray) append(caps, reformat(pictures.get(), own(gray_caps())));
  if (offer.alpha_last) append(caps, with_alpha(pictures.get()));
  return caps;
}

Ref<GstCaps> composite_inputs(GstCaps* outputs, const Offer& offer) {
  const auto pictures = own(picture_caps());
  auto caps = own(gst_caps_new_empty());
  const auto convert_to = [&](const Ref<GstCaps>& formats) {
    append(caps, reformat(restrict_to(outputs, formats).get(), pictures));
  };
  if (offer.alpha_first) convert_to(alpha_caps());
  if (offer.same) {
    auto same = restrict_to(outputs, pictures);
    // A sink that wants the mask in gray is no reason to take the colour from the model.
    for (guint i = offer.gray ? gst_caps_get_size(same.get()) : 0; i-- > 0;) {
      const Format* format = format_of(same.get(), i);
      if (format != nullptr && format->family == Family::gray) {
        same = own(gst_caps_make_writable(same.release()));
        gst_caps_remove_structure(same.get(), i);
      }
    }
    append(caps, std::move(same));
  }
  if (offer.gray) convert_to(own(gray_caps()));
  if (offer.alpha_last) convert_to(alpha_caps());
  return caps;
}

bool suits(vision::Mode mode, const Format& input, const Format& output) {
  if (mode == vision::Mode::mask || output.has_alpha) return true;
  return mode != vision::Mode::alpha && &output == &input;
}

}  // namespace cameo
