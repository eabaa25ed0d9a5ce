// A request sink pad whose frames wait in a FrameQueue for those of the main stream.
#pragma once

#include <atomic>

#include "elements/common/shell/engine.h"
#include "elements/common/stream/orientation.h"
#include "elements/composite/frame_queue.h"

namespace cameo {

// The object lives as long as the element, whether or not the pad is requested.
class SidePad : Pinned {
 public:
  // `query` answers those for a Vulkan device, and the rest through its second argument.
  using Query = std::function<bool(GstQuery*, const std::function<bool()>&)>;
  SidePad(GstElement* element, FrameQueue::Role role, Engine& engine, Query query);

  // Makes the pad, and returns null if there is one already.
  GstPad* request(GstPadTemplate* pad_template);
  void release();
  Ref<GstPad> pad() const;

  FrameQueue& queue() { return queue_; }
  void stop();

  // Passes on a seek that the main stream has made.
  void follow(GstEvent* seek);
  // Asks upstream, unless it has answered. No answer counts as not live.
  void find_liveness();

 private:
  void connect(GstPad* pad);
  GstFlowReturn chain(Ref<GstBuffer> buffer);
  bool event(GstPad* pad, Ref<GstEvent> event);
  bool query(GstPad* pad, GstQuery* query);
  void activate(bool active);
  void set_linked(bool linked);
  void announce_latency() const;

  GstElement* element_;
  const FrameQueue::Role role_;
  Engine& engine_;
  Query query_;
  FrameQueue queue_;
  mutable std::mutex mutex_;  // Guards `pad_`. No other lock is taken under it.
  Ref<GstPad> pad_;
  std::atomic<bool> was_linked_{false};
  std::atomic<bool> knows_liveness_{false};
  std::atomic<guint32> flushed_by_{GST_SEQNUM_INVALID};

  // The rest belongs to the pad's thread.
  GstSegment segment_{};
  std::optional<VideoInfo> info_;
  OrientationTag orientation_;
  bool warned_ = false;
};

}  // namespace cameo
