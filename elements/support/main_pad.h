// Makes a GstAggregator act as a filter on one of its pads. The base class would start a timeline
// of its own; with this, the stream's identity, segments, tags, gaps and seeks pass through
// unchanged.
#pragma once

#include <gst/base/gstaggregator.h>

#include <atomic>

#include "elements/support/ref.h"
#include "kernels/core/buffer.h"

namespace cameo {

class MainPad : Pinned {
 public:
  // Adds the pad, from the class's "sink" template.
  explicit MainPad(GstAggregator* aggregator);

  GstAggregatorPad* get() const { return pad_; }
  GstPad* pad() const { return GST_PAD(pad_); }

  // For the aggregator's start and flush.
  void reset();

  // The aggregator's methods of the same names, for this pad.
  bool sink_event(Ref<GstEvent> event);
  bool src_event(Ref<GstEvent> event);
  bool src_query(GstQuery* query) const;

  // Pushes a frame, and reports a failure that upstream may never hear of.
  GstFlowReturn finish(Ref<GstBuffer> buffer);

 private:
  static GstPadProbeReturn correct_event(GstPad* pad, GstPadProbeInfo* info, gpointer data);
  static GstFlowReturn chain(GstPad* pad, GstObject* parent, GstBuffer* buffer);
  bool forward(GstEvent* event);

  GstAggregator* aggregator_;
  GstAggregatorPad* pad_;
  GstPadChainFunction base_chain_;
  std::atomic<bool> unlinked_{false};
  std::atomic<bool> told_upstream_{false};

  // The rest belongs to the source pad's thread.
  Ref<GstEvent> stream_start_;  // Upstream's own events.
  Ref<GstEvent> segment_;
  bool base_owes_segment_ = true;
  bool forwarding_ = false;
};

}  // namespace cameo
