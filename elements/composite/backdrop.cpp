#include "elements/composite/backdrop.h"

#include <utility>

#include "elements/common/shell/log.h"

namespace cameo {
namespace {

// A source that is only starting is worth no warning.
constexpr int kFramesToStart = 30;

}  // namespace

PicturePtr Backdrop::choose(const FrameQueue::Match& video, bool has_pad,
                            const PictureLoader::Loaded& still, bool shown) {
  if (std::exchange(version_, still.version) != still.version && !has_pad) replaced_ = video.latest;
  PicturePtr chosen =
      video.latest && video.latest != replaced_.lock() ? video.latest : still.picture;
  if (chosen || !shown) return chosen;
  const bool starting = (still.pending || !video.over) && ++frames_without_ < kFramesToStart;
  if (!starting && !std::exchange(warned_, true)) {
    GST_ELEMENT_WARNING(element_, RESOURCE, SETTINGS,
                        ("mode=replace has no background, so the colour of mode=color stands in. "
                         "Set background to a picture, or send video to the background pad."),
                        (nullptr));
  }
  return nullptr;
}

}  // namespace cameo
