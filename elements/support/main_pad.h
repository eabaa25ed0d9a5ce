// Makes a GstAggregator act as a filter on one of its pads. The base class would start a timeline
// of its own; with this, the stream's identity, segments, tags, gaps and seeks pass through
// unchanged.
#pragma once

#include <gst/base/gstaggregator.h>

#include "elements/support/ref.h"
#include "kernels/core/buffer.h"

namespace cameo {

class MainPad : Pinned {
 public:
  // Adds the pad, from the class's "sink" template.
  explicit MainPad(GstAggregator* aggregator);

  GstAggregatorPad* get() const { return pad_; }
  GstPad* pad() const { return GST_PAD(pad_); }

  // The aggregator's methods of the same names, for this pad.
  bool sink_event(Ref<GstEvent> event);
  bool src_event(Ref<GstEvent> event) const;
  bool src_query(GstQuery* query) const;

  // Pushes a frame, and reports a failure that upstream may never hear of.
  GstFlowReturn finish(Ref<GstBuffer> buffer) const;

 private:
  static GstPadProbeReturn correct_event(GstPad* pad, GstPadProbeInfo* info, gpointer data);

  GstAggregator* aggregator_;
  GstAggregatorPad* pad_;
  // Upstream's own events. Only the source pad's thread touches them.
  Ref<GstEvent> stream_start_;
  Ref<GstEvent> segment_;
};

}  // namespace cameo
