#include "elements/composite/caps.h"

#include "elements/support/caps.h"

namespace cameo {
namespace {

Ref<GstCaps> restrict_to(GstCaps* caps, const Ref<GstCaps>& allowed) {
  return own(gst_caps_intersect_full(caps, allowed.get(), GST_CAPS_INTERSECT_FIRST));
}

// The same frames in another family of formats.
Ref<GstCaps> recolour(Ref<GstCaps> caps, const Ref<GstCaps>& family) {
  caps = own(gst_caps_make_writable(caps.release()));
  for (guint i = 0; i < gst_caps_get_size(caps.get()); ++i) {
    gst_structure_remove_fields(gst_caps_get_structure(caps.get(), i), "format", "colorimetry",
                                "chroma-site", nullptr);
  }
  return restrict_to(caps.get(), family);
}

Ref<GstCaps> merge(Ref<GstCaps> first, Ref<GstCaps> second) {
  return own(gst_caps_merge(first.release(), second.release()));
}

}  // namespace

Ref<GstCaps> composite_outputs(GstCaps* inputs, bool mask_mode) {
  const auto pictures = own(picture_caps());
  auto same = restrict_to(inputs, pictures);
  if (!mask_mode) return same;
  return merge(std::move(same), recolour(restrict_to(inputs, pictures), own(gray_caps())));
}

Ref<GstCaps> composite_inputs(GstCaps* outputs, bool mask_mode) {
  const auto pictures = own(picture_caps());
  auto same = restrict_to(outputs, pictures);
  if (!mask_mode) return same;
  return merge(std::move(same), recolour(restrict_to(outputs, own(gray_caps())), pictures));
}

}  // namespace cameo
