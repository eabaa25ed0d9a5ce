#include "elements/common/stream/orientation.h"

#include <string>

#include "elements/common/stream/pads.h"
#include "kernels/core/log.h"
#include "lib/ref.h"

namespace cameo {
namespace {

std::string stream_id_of(GstPad* pad) {
  const auto id = own(gst_pad_get_stream_id(pad));
  return id ? id.get() : "";
}

// The sink pad that feeds a source pad. Of several, it is the one with the same stream.
Ref<GstPad> feeder_of(GstPad* source) {
  Ref<GstPad> found;
  for (Ref<GstPad>& pad : internal_links_of(source)) {
    if (!found || stream_id_of(pad.get()) == stream_id_of(source)) found = std::move(pad);
  }
  return found;
}

// How the pictures lie that come to a sink pad with a tag that says `tagged`. Up to GStreamer 1.22,
// videoflip passes the tag on even when it has applied it, and nothing in the stream tells. So this
// asks each element upstream that can turn pictures.
// NOLINTNEXTLINE(misc-no-recursion): once for each element, and `depth` ends a loop of them.
Orientation after_flips(GstPad* pad, const Orientation& tagged, int depth = 0) {
  constexpr int kDeepest = 256;
  const auto source = own(gst_pad_get_peer(pad));
  const Ref<GstPad> feeder = source && depth < kDeepest ? feeder_of(source.get()) : nullptr;
  if (!feeder) return tagged;
  const auto element = own(gst_pad_get_parent(source.get()));
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  if (GST_IS_VIDEO_DIRECTION(element.get())) {
    g_object_get(element.get(), "video-direction", &method, nullptr);
  }
  if (method == GST_VIDEO_ORIENTATION_AUTO) return {};
  // A tag that was added after the flip describes its result.
  if (method != GST_VIDEO_ORIENTATION_IDENTITY) {
    const auto input = own(gst_element_get_static_pad(GST_ELEMENT(element.get()), "sink"));
    // A sink pad stores an event only once it has been handled, which may still be under way.
    const auto sender = own(input ? gst_pad_get_peer(input.get()) : nullptr);
    if (!sender || tagged_orientation(sender.get()) != tagged) return tagged;
  }
  const Orientation before = after_flips(feeder.get(), tagged, depth + 1);
  // Whoever flips upright pictures means them to lie that way.
  return before == Orientation{} ? before : before.then(orientation_of(method).inverse());
}

std::string name_of(const Orientation& orientation) {
  if (orientation == Orientation{}) return "upright";
  return text(orientation.transposed ? "transposed" : "not transposed",
              orientation.reversed_x ? " with x reversed" : "",
              orientation.reversed_y ? " with y reversed" : "");
}

}  // namespace

Orientation orientation_of(GstVideoOrientationMethod method) {
  switch (method) {
    case GST_VIDEO_ORIENTATION_90R:
      return {.transposed = true, .reversed_y = true};
    case GST_VIDEO_ORIENTATION_180:
      return {.reversed_x = true, .reversed_y = true};
    case GST_VIDEO_ORIENTATION_90L:
      return {.transposed = true, .reversed_x = true};
    case GST_VIDEO_ORIENTATION_HORIZ:
      return {.reversed_x = true};
    case GST_VIDEO_ORIENTATION_VERT:
      return {.reversed_y = true};
    case GST_VIDEO_ORIENTATION_UL_LR:
      return {.transposed = true};
    case GST_VIDEO_ORIENTATION_UR_LL:
      return {.transposed = true, .reversed_x = true, .reversed_y = true};
    default:
      return {};
  }
}

Orientation tagged_orientation(GstPad* pad) {
  OrientationTag tags;
  for (guint i = 0; const auto event = own(gst_pad_get_sticky_event(pad, GST_EVENT_TAG, i)); ++i) {
    tags.read(event.get());
  }
  return tags.tagged();
}

void OrientationTag::read(GstEvent* tag) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(tag, &tags);
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  if (!gst_video_orientation_from_tag(tags, &method)) return;
  const bool global = gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_GLOBAL;
  (global ? of_file_ : of_stream_) = orientation_of(method);
}

void OrientationTag::follow(GstPad* pad, GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_STREAM_START:
      of_stream_.reset();
      break;
    case GST_EVENT_TAG:
      read(event);
      break;
    case GST_EVENT_CAPS:  // A flip may have changed its direction.
      break;
    default:
      return;
  }
  if (tagged() == Orientation{} && current_ == Orientation{}) return;
  current_ = tagged() == Orientation{} ? Orientation{} : after_flips(pad, tagged());
  CAMEO_LOG(debug, "The orientation is ", name_of(current_), ", and its tag says ",
            name_of(tagged()));
}

}  // namespace cameo
