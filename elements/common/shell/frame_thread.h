// Moves an element's frames to a thread of its own, so that upstream never waits for its GPU.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "kernels/core/buffer.h"
#include "lib/ref.h"

namespace cameo {

// It stands between a sink pad and the pad's functions. One frame is at work and one may wait. Each
// goes on as soon as it is done, so no latency is added. Serialized events and queries wait for the
// frames before them, and are then handled on upstream's thread, so the element still sees one call
// at a time.
class FrameThread : Pinned {
 public:
  // Frames go to the thread while `wanted` says so.
  FrameThread(GstPad* sink, std::function<bool()> wanted);
  ~FrameThread() { stop(); }

  // Call these two before the pad is activated, and before it is deactivated.
  void start();
  void stop();

 private:
  GstFlowReturn chain(GstObject* parent, Ref<GstBuffer> buffer);
  gboolean event(GstObject* parent, GstEvent* event);
  void set_flushing(bool flushing);
  // Waits until no frame is left, and returns how the last one went.
  GstFlowReturn drain();
  void work(GstObject* parent);

  GstPad* sink_;
  std::function<bool()> wanted_;
  GstPadChainFunction chain_;
  GstPadEventFunction event_;
  GstPadQueryFunction query_;

  std::mutex mutex_;  // Guards the rest. No other lock is taken under it.
  std::condition_variable changed_;
  Ref<GstBuffer> waiting_;
  bool busy_ = false;
  bool flushing_ = false;
  bool stopped_ = false;
  GstFlowReturn flow_ = GST_FLOW_OK;  // A failure stays until upstream has been told.
  std::thread thread_;
};

}  // namespace cameo
