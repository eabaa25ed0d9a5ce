// Plays a background video over and over, by the main stream's clock.
#pragma once

#include <functional>

#include "elements/composite/lap.h"
#include "elements/composite/loose_thread.h"

namespace cameo {

// A thread decodes ahead, also across the end, so that the next lap is there before it is due.
class VideoLoop : Pinned {
 public:
  using Opener = std::function<std::unique_ptr<Lap>()>;

  explicit VideoLoop(Opener open);

  // Moves on to a frame of the main stream. With no `timeout`, a slow decoder makes the video slow.
  // If the video has failed, it returns the cause, once. Only one thread may call these two.
  std::string advance(const DisplayTime& frame, std::chrono::nanoseconds timeout,
                      const std::function<bool()>& interrupted);
  // It is null until there is a frame.
  PicturePtr picture() const { return shown_.picture; }

 private:
  struct Queue;
  struct Timed {
    PicturePtr picture;
    GstClockTimeDiff start = 0;
    GstClockTimeDiff length = 0;
  };

  static void play(const Opener& open, Queue& queue, const std::atomic<bool>& abandoned);

  std::shared_ptr<Queue> queue_;
  Timed shown_;
  GstClockTimeDiff position_ = 0;
  std::optional<DisplayTime> last_;
  bool stalled_ = false;
  LooseThread thread_;
};

}  // namespace cameo
