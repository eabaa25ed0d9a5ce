#include "elements/composite/people_source.h"

#include <utility>

#include "elements/common/shell/log.h"
#include "lib/frame_view.h"
#include "lib/metas.h"
#include "lib/regions.h"

namespace cameo {
namespace {

vision::People keyed_by(const PicturePtr& key) {
  if (!key) return {};
  return {.key = view_frame(key->buffer.get(), key->info, Access::read)};
}

// Returns the boxes that an application has added, as fractions of the frame.
std::vector<Box> marked_for_hiding(GstBuffer* buffer, Size frame) {
  static const GQuark kHide = g_quark_from_static_string("hide");
  std::vector<Box> boxes;
  for (const auto* region : regions_on(buffer)) {
    if (region->roi_type == kHide)
      boxes.push_back(box_of(*region).through(Affine::stretch(frame, {1, 1})));
  }
  return boxes;
}

}  // namespace

vision::People PeopleSource::from_masks(GstBuffer* buffer, Size frame,
                                        const CompositeSettings& settings) {
  if (std::exchange(size_, frame) != frame) forget();
  const bool faces = settings.target == vision::Target::faces;
  const ObjectRecord* record = detections_on(buffer, frame);
  if (record != nullptr && (faces || settings.hides_people()) && !settings.bypass) {
    take_cover(buffer, *record->found, settings);
    std::ranges::copy(marked_for_hiding(buffer, frame), std::back_inserter(*cover_));
    return {.masks = masks_, .cover = cover_};
  }
  if (std::vector<Mask> masks = masks_on(buffer, frame); !masks.empty() && !faces) {
    masks_ = std::move(masks);
    cover_ = marked_for_hiding(buffer, frame);
    if (cover_->empty() || !settings.hides_people() || settings.bypass) cover_.reset();
    return {.masks = masks_, .cover = cover_};
  }
  // It was on its way when the bypass ended, which is nobody's fault.
  if (const FrameMeta* meta = find_frame_meta(buffer); meta != nullptr && meta->passed_over) {
    forget();
    return {.show_all = settings.on_missing_mask == MissingMask::show};
  }
  if (faces && !cover_) forget();  // A mask of whole people cannot stand in for their heads.
  const char* where =
      " before this element, and after anything that crops, flips, mixes or changes the picture's "
      "shape.";
  return missing(faces ? "A frame has not been searched for faces" : "A frame has no mask",
                 text(faces ? "Put cameodetect" : "Put cameosegment", where).c_str(),
                 {.masks = masks_, .cover = cover_}, settings);
}

void PeopleSource::take_cover(GstBuffer* buffer, const Detections& found,
                              const CompositeSettings& settings) {
  if (!found.blind.empty()) {
    throw Error(Fault::not_found, "People cannot be hidden safely, because nothing detects them. ",
                found.blind);
  }
  masks_.clear();
  if (settings.target == vision::Target::faces) {
    cover_ = vision::cover_of_heads(found, settings.hides_people());
    return;
  }
  std::vector<const Outline*> outlines;
  for (guint index = 0; const auto* meta = gst_buffer_get_cameo_mask_meta(buffer, index); ++index) {
    if (meta->record.frame != size_) continue;
    if (meta->record.outline) {
      outlines.push_back(meta->record.outline.get());
    } else {
      masks_.push_back(meta->record.mask);
    }
  }
  cover_ = vision::cover_of_people(found, outlines);
}

vision::People PeopleSource::from_key(const FrameQueue::Match& key,
                                      const CompositeSettings& settings) {
  forget();
  if (key.own) return keyed_by(key.own);
  return missing("The key on the mask pad is missing or late for a frame",
                 "Send a key with each frame's running time. If it is only slow, raise latency, or "
                 "stall-timeout for a stream that is not live.",
                 keyed_by(settings.on_missing_mask == MissingMask::hold ? key.latest : nullptr),
                 settings);
}

vision::People PeopleSource::missing(const char* cause, const char* cure, vision::People last,
                                     const CompositeSettings& settings) {
  if (settings.bypass) return {};
  const MissingMask policy = settings.on_missing_mask;
  if (policy == MissingMask::error) {
    throw Error(Fault::frame, cause, ", and on-missing-mask is error. ", cure);
  }
  const bool held = policy == MissingMask::hold && (last.key || last.cover || !last.masks.empty());
  const bool shown = policy == MissingMask::show;
  CAMEO_LOG(debug, cause,
            held    ? ": the last one is used"
            : shown ? ": it is shown"
                    : ": it is hidden");
  if (!std::exchange(warned_, true)) {
    const char* whole = shown ? "the whole picture is shown" : "the whole picture is hidden";
    GST_ELEMENT_WARNING(element_, STREAM, FAILED,
                        ("%s, so %s. %s", cause, held ? "the last one is used" : whole, cure),
                        (nullptr));
  }
  return held ? std::move(last) : vision::People{.show_all = shown};
}

}  // namespace cameo
