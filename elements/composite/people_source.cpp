#include "elements/composite/people_source.h"

#include <utility>

#include "elements/common/shell/log.h"
#include "lib/frame_view.h"
#include "lib/metas.h"

namespace cameo {
namespace {

vision::People keyed_by(const PicturePtr& key) {
  if (!key) return {};
  return {.key = view_frame(key->buffer.get(), key->info, Access::read)};
}

}  // namespace

vision::People PeopleSource::from_masks(GstBuffer* buffer, Size frame,
                                        const CompositeSettings& settings) {
  if (std::exchange(size_, frame) != frame) forget();
  if (std::vector<Mask> masks = masks_on(buffer, frame); !masks.empty()) {
    masks_ = std::move(masks);
    return {masks_};
  }
  return missing("A frame has no mask",
                 "Put cameosegment before this element, and after anything that crops, flips, "
                 "mixes or changes the picture's shape.",
                 {masks_}, settings);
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
  const bool held = policy == MissingMask::hold && (last.key || !last.masks.empty());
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
