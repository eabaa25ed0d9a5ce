#include "elements/composite/negotiator.h"

#include <utility>

#include "elements/support/log.h"

namespace cameo {
namespace {

using vision::Mode;

constexpr const char* kAlphaCure =
    "mode=alpha gives BGRA, RGBA, AYUV, A420 or A422_10LE at the input's size. Put videoconvert "
    "after this element, or request the key pad to get key and fill.";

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
  const auto outputs = own(gst_pad_peer_query_caps(aggregator_->srcpad, nullptr));
  const auto for_both = key_.narrow(own(gst_caps_ref(outputs.get())));
  // The key's peer has a say, but cannot stop the fill.
  answer(query, own(gst_caps_merge(composite_inputs(for_both.get(), offer(mode)).release(),
                                   composite_inputs(outputs.get(), offer(mode)).release())));
}

void Negotiator::answer_source(GstQuery* query, Mode mode) const {
  answer(query, composite_outputs(own(gst_pad_peer_query_caps(main_, nullptr)).get(), offer(mode)));
}

void Negotiator::reset() {
  input_ = {};
  output_ = {};
  gave_alpha_ = negotiated_ = warned_ = false;
}

// At once, so that the events that follow reach downstream in their order.
bool Negotiator::set_input(GstCaps* caps) {
  input_ = {own(gst_caps_ref(caps)), parse_caps(caps)};
  return gst_aggregator_negotiate(aggregator_);
}

bool Negotiator::prepare(Mode mode, bool anyway) {
  if (negotiated_ && !anyway &&
      (mode == mode_ || suits(mode, *input_.info.frame.format, *output_.info.frame.format))) {
    return true;
  }
  wanted_ = mode;
  return gst_aggregator_negotiate(aggregator_);
}

bool Negotiator::negotiate(Mode mode) {
  mode_ = std::exchange(wanted_, std::nullopt).value_or(mode);
  if (!input_.caps) return true;
  negotiated_ =
      GST_AGGREGATOR_CLASS(g_type_class_peek(GST_TYPE_AGGREGATOR))->negotiate(aggregator_);
  if (negotiated_ || GST_PAD_IS_FLUSHING(aggregator_->srcpad)) return negotiated_;
  GST_ELEMENT_ERROR(aggregator_, CORE, NEGOTIATION,
                    ("The next element does not take what can be made of %s. %s",
                     to_string(input_.caps.get()).c_str(),
                     mode_ == Mode::alpha
                         ? kAlphaCure
                         : "The output has the input's format and size, or GRAY8 with mode=mask. "
                           "Put videoconvert and videoscale after this element."),
                    (nullptr));
  return false;
}

Ref<GstCaps> Negotiator::update_src_caps(GstCaps* downstream) const {
  GstCaps* input = input_.caps.get();
  const auto labels =
      own(gst_caps_merge(with_clear_colorimetry(input).release(), gst_caps_ref(input)));
  Offer offered = offer(mode_);
  // Without alpha or a key the mask is lost. That is no reason to stop a stream that is on air.
  offered.same =
      mode_ != Mode::alpha || input_.info.frame.format->has_alpha || key_.pad() || output_.caps;
  return key_.narrow(
      filtered(own(gst_caps_ref(downstream)), composite_outputs(labels.get(), offered).get()));
}

void Negotiator::negotiated_src_caps(GstCaps* caps) {
  output_ = {own(gst_caps_ref(caps)), parse_caps(caps)};
  const Format& format = *output_.info.frame.format;
  const bool converts = mode_ == Mode::alpha || gave_alpha_;
  if (converts && format.has_alpha) gave_alpha_ = true;
  // Downstream may fill in fields that the input left open, but the pixels stay what they are.
  if (&format == input_.info.frame.format && !(converts && format.has_alpha)) {
    output_.info = input_.info;
  }
  if (mode_ == Mode::alpha && !format.has_alpha && !key_.pad() && !std::exchange(warned_, true)) {
    GST_ELEMENT_WARNING(
        aggregator_, CORE, NEGOTIATION,
        ("The next element takes no alpha, so the background is black. %s", kAlphaCure), (nullptr));
  }
}

}  // namespace cameo
