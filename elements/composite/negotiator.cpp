#include "elements/composite/negotiator.h"

#include <gst/video/gstvideofilter.h>

#include <utility>

#include "elements/common/memory/pools.h"
#include "elements/common/shell/log.h"
#include "elements/common/stream/pads.h"

namespace cameo {
namespace {

using vision::Mode;

constexpr const char* kAlphaCure =
    "mode=alpha gives BGRA, RGBA, AYUV, A420 or A422_10LE at the input's size. Follow it with an "
    "element that keeps alpha, such as compositor or pngenc, or request the key pad to get key and "
    "fill. For a transparent .webm or .mov file, use cameo apply.";

// A converter drops alpha without a word if the element after it takes none.
bool converter_drops_alpha(GstPad* source) {
  const auto next = own(gst_pad_get_peer(source));
  const auto element = own(next ? gst_pad_get_parent_element(next.get()) : nullptr);
  if (!element || !GST_IS_VIDEO_FILTER(element.get())) return false;
  const auto caps = own(gst_pad_get_current_caps(GST_BASE_TRANSFORM_SRC_PAD(element.get())));
  GstVideoInfo info;
  return caps && gst_video_info_from_caps(&info, caps.get()) && !GST_VIDEO_INFO_HAS_ALPHA(&info);
}

void answer(GstQuery* query, Ref<GstCaps> caps) {
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  gst_query_set_caps_result(query, filtered(std::move(caps), filter).get());
}

}  // namespace

// mode=alpha offers the input's format for a fill, since the key pad may be requested after this.
Offer Negotiator::offer(Mode mode) const {
  return {.alpha_first = mode == Mode::alpha,
          .same = true,
          .gray = mode == Mode::mask,
          .alpha_last = gave_alpha_};
}

void Negotiator::answer_sink(GstQuery* query, Mode mode) const {
  const auto outputs = own(gst_pad_peer_query_caps(source_, nullptr));
  const auto for_both = key_.narrow(own(gst_caps_ref(outputs.get())));
  // The key's peer has a say, but cannot stop the fill.
  answer(query, own(gst_caps_merge(composite_inputs(for_both.get(), offer(mode)).release(),
                                   composite_inputs(outputs.get(), offer(mode)).release())));
}

void Negotiator::answer_source(GstQuery* query, Mode mode) const {
  answer(query, composite_outputs(own(gst_pad_peer_query_caps(sink_, nullptr)).get(), offer(mode)));
}

void Negotiator::reset() {
  input_ = {};
  output_ = {};
  gave_alpha_ = warned_ = false;
  drop_pool();
}

void Negotiator::set_input(GstCaps* caps) { input_ = {own(gst_caps_ref(caps)), parse_caps(caps)}; }

bool Negotiator::is_due(Mode mode) const {
  return !pool_ || gst_pad_needs_reconfigure(source_) ||
         (mode != mode_ && !suits(mode, *input_.info.frame.format, *output_.info.frame.format));
}

GstFlowReturn Negotiator::negotiate(Mode mode) {
  mode_ = mode;
  gst_pad_check_reconfigure(source_);
  drop_pool();
  Ref<GstCaps> caps = possible_outputs();
  if (gst_caps_is_empty(caps.get())) return fail();
  caps = own(gst_caps_fixate(caps.release()));
  const auto current = own(gst_pad_get_current_caps(source_));
  if (!current || !gst_caps_is_equal(caps.get(), current.get())) {
    const auto event = own(gst_event_new_caps(caps.get()));
    if (!gst_pad_push_event(source_, gst_event_ref(event.get()))) return fail();
    key_.follow(event.get());
  }
  set_output(caps.get());
  choose_pool();
  return GST_FLOW_OK;
}

// Without a pool, the next frame tries again.
GstFlowReturn Negotiator::fail() {
  if (is_flushing(source_)) return GST_FLOW_FLUSHING;
  GST_ELEMENT_ERROR(element_, CORE, NEGOTIATION,
                    ("The next element does not take what can be made of %s. %s",
                     to_string(input_.caps.get()).c_str(),
                     mode_ == Mode::alpha
                         ? kAlphaCure
                         : "The output has the input's format and size, or GRAY8 with mode=mask. "
                           "Put videoconvert and videoscale after this element."),
                    (nullptr));
  return GST_FLOW_NOT_NEGOTIATED;
}

void Negotiator::choose_pool() {
  const auto query = own(gst_query_new_allocation(output_.caps.get(), TRUE));
  if (!gst_pad_peer_query(source_, query.get()) && is_flushing(source_)) {
    gst_pad_mark_reconfigure(source_);
  }
  pool_ = decide_pool(query.get(), engine_.gpu());
}

void Negotiator::drop_pool() {
  if (pool_) gst_buffer_pool_set_active(pool_.get(), FALSE);
  pool_.reset();
}

Ref<GstCaps> Negotiator::possible_outputs() const {
  GstCaps* input = input_.caps.get();
  const auto labels =
      own(gst_caps_merge(with_clear_colorimetry(input).release(), gst_caps_ref(input)));
  Offer offered = offer(mode_);
  // Without alpha or a key the mask is lost. That is no reason to stop a stream that is on air.
  offered.same =
      mode_ != Mode::alpha || input_.info.frame.format->has_alpha || key_.pad() || output_.caps;
  auto downstream = own(gst_pad_peer_query_caps(source_, own(picture_caps()).get()));
  return key_.narrow(
      filtered(std::move(downstream), composite_outputs(labels.get(), offered).get()));
}

void Negotiator::set_output(GstCaps* caps) {
  output_ = {own(gst_caps_ref(caps)), parse_caps(caps)};
  const Format& format = *output_.info.frame.format;
  const bool converts = mode_ == Mode::alpha || gave_alpha_;
  if (converts && format.has_alpha) gave_alpha_ = true;
  // Downstream may fill in fields that the input left open, but the pixels stay what they are.
  if (&format == input_.info.frame.format && !(converts && format.has_alpha)) {
    output_.info = input_.info;
  }
  if (mode_ == Mode::alpha && !key_.pad() &&
      (!format.has_alpha || converter_drops_alpha(source_)) && !std::exchange(warned_, true)) {
    GST_ELEMENT_WARNING(
        element_, CORE, NEGOTIATION,
        ("The next element takes no alpha, so the background is black. %s", kAlphaCure), (nullptr));
  }
}

}  // namespace cameo
