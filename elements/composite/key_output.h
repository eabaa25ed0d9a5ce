// Runs the request source pad `key`, which gets the fill's events and one frame for each fill
// frame.
#pragma once

#include <functional>
#include <mutex>

#include "kernels/core/buffer.h"
#include "lib/ref.h"

namespace cameo {

class KeyOutput : Pinned {
 public:
  // `upstream` takes the events that come from downstream.
  using Upstream = std::function<bool(GstPad*, Ref<GstEvent>)>;
  KeyOutput(GstElement* element, GstPad* fill, Upstream upstream)
      : element_(element), fill_(fill), upstream_(std::move(upstream)) {}

  // Makes the pad, and returns null if there is one already.
  GstPad* request(GstPadTemplate* pad_template);
  void release();
  Ref<GstPad> pad() const;
  bool linked() const;

  // Those of the fill's caps that the key's peer takes too, or all if it takes none.
  Ref<GstCaps> narrow(Ref<GstCaps> caps) const;

  // Repeats an event that has left by the fill's pad.
  void follow(GstEvent* event);
  // Fails only if downstream does, or refuses the caps.
  GstFlowReturn push(Ref<GstBuffer> buffer);

 private:
  bool catch_up(GstPad* pad);

  GstElement* element_;
  GstPad* fill_;
  Upstream upstream_;
  mutable std::mutex mutex_;  // Guards the rest. No other lock is taken under it.
  Ref<GstPad> pad_;
  bool behind_ = false;  // The pad lacks the sticky events from before it was requested.
};

}  // namespace cameo
