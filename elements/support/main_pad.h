// Makes a GstAggregator act as a filter on one of its pads. The base class would start a timeline
// of its own; with this, the stream's identity, segments, tags, gaps and seeks pass through
// unchanged.
#pragma once

#include <gst/base/gstaggregator.h>

#include <atomic>
#include <functional>

#include "elements/support/ref.h"
#include "kernels/core/buffer.h"

namespace cameo {

bool is_flushing_seek(GstEvent* seek);

class MainPad : Pinned {
 public:
  // Adds the pad, from the class's "sink" template. `on_output` sees each event as it leaves.
  MainPad(GstAggregator* aggregator, std::function<void(GstEvent*)> on_output);

  // Keeps the aggregator from waiting for another sink pad, which handles its own data. Call it
  // before adding the pad, and whenever the pad becomes active.
  static void sideline(GstAggregator* aggregator, GstPad* pad);

  GstAggregatorPad* get() const { return pad_; }
  GstPad* pad() const { return GST_PAD(pad_); }

  // For the aggregator's start and flush.
  void reset();

  // The aggregator's methods of the same names, for this pad.
  bool sink_event(Ref<GstEvent> event);
  bool src_event(Ref<GstEvent> event);
  bool src_query(GstQuery* query) const;

  // Pushes a frame, and reports a failure that upstream may never hear of. Having no peer is none
  // if the frame is `used_elsewhere`.
  GstFlowReturn finish(Ref<GstBuffer> buffer, bool used_elsewhere);

 private:
  static GstPadProbeReturn correct_event(GstPad* pad, GstPadProbeInfo* info, gpointer data);
  static GstFlowReturn chain(GstPad* pad, GstObject* parent, GstBuffer* buffer);
  static GstFlowReturn receive_event(GstPad* pad, GstObject* parent, GstEvent* event);
  bool forward(GstEvent* event);
  bool flush_all(GstEvent* event);

  GstAggregator* aggregator_;
  GstAggregatorPad* pad_;
  GstPadChainFunction base_chain_;
  GstPadEventFullFunction base_event_;
  std::function<void(GstEvent*)> on_output_;
  std::atomic<bool> unlinked_{false};
  std::atomic<bool> told_upstream_{false};
  std::atomic<bool> ended_{false};
  std::atomic<guint32> own_flush_{GST_SEQNUM_INVALID};

  // The rest belongs to the source pad's thread.
  Ref<GstEvent> stream_start_;  // Upstream's own events.
  Ref<GstEvent> segment_;
  bool base_owes_segment_ = true;
  bool forwarding_ = false;
};

}  // namespace cameo
