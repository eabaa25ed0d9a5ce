// Agrees on cameocomposite's caps with its neighbours.
#pragma once

#include <gst/base/gstaggregator.h>

#include <atomic>

#include "elements/composite/caps.h"
#include "elements/composite/key_output.h"
#include "elements/composite/renderer.h"

namespace cameo {

class Negotiator : Pinned {
 public:
  Negotiator(GstAggregator* aggregator, GstPad* main, const KeyOutput& key)
      : aggregator_(aggregator), main_(main), key_(key) {}

  // Answer caps queries, on any thread.
  void answer_sink(GstQuery* query, vision::Mode mode) const;
  void answer_source(GstQuery* query, vision::Mode mode) const;

  // The rest is for the streaming thread.
  void reset();
  const Stream& input() const { return input_; }
  const Stream& output() const { return output_; }
  bool set_input(GstCaps* caps);
  // Negotiates if the output does not suit the mode, or if `anyway`.
  bool prepare(vision::Mode mode, bool anyway);

  // The aggregator's methods of the same names. `mode` is the property's value.
  bool negotiate(vision::Mode mode);
  Ref<GstCaps> update_src_caps(GstCaps* downstream) const;
  void negotiated_src_caps(GstCaps* caps);

 private:
  Offer offer(vision::Mode mode) const;

  GstAggregator* aggregator_;
  GstPad* main_;
  const KeyOutput& key_;
  // Once downstream has had formats with alpha, every mode can go on giving them.
  std::atomic<bool> gave_alpha_{false};
  Stream input_;
  Stream output_;
  vision::Mode mode_{};                 // Of the last negotiation.
  std::optional<vision::Mode> wanted_;  // Of the frame that is waiting, whatever the property says.
  bool negotiated_ = false;
  bool warned_ = false;
};

}  // namespace cameo
