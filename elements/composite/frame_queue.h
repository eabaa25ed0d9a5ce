// The frames of a background or a key, between their own thread and the main stream's, and the
// rules that match them to the main stream's frames.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "elements/composite/picture.h"

namespace cameo {

// When a frame is shown.
struct DisplayTime {
  std::optional<GstClockTimeDiff> start;  // In running time.
  GstClockTimeDiff length = 0;            // 0 if neither the buffer nor the caps tell.
};

DisplayTime display_time_of(const GstSegment& segment, GstClockTime pts, GstClockTime duration,
                            const GstVideoInfo& info);

// How long a frame of the main stream may wait.
struct Timeout {
  std::chrono::nanoseconds always{0};
  std::chrono::nanoseconds in_step{0};  // For an input that had reached the frame before.
  bool until_stalled = false;  // Once this runs out, nothing waits until the input delivers again.
};

class FrameQueue : Pinned {
 public:
  // A background's frame lasts until the next one starts. A key belongs to the frames that it
  // overlaps by half.
  enum class Role { background, key };

  struct Match {
    PicturePtr own;     // The frame's own, if it has come.
    PicturePtr latest;  // The last one that does not lie ahead.
    bool over = false;  // The input has ended, stalled or gone.
  };

  // How many frames an input that is not live may run ahead.
  static constexpr size_t kAhead = 4;

  explicit FrameQueue(Role role) : role_(role) {}

  // Queues a frame, or a gap if it is null. It blocks while the input is too far ahead, unless that
  // is a live background, whose oldest frame is then shown early.
  GstFlowReturn push(PicturePtr picture, const DisplayTime& span);
  void set_live(bool live);
  void set_flushing(bool flushing);
  void set_ended(bool ended);
  void set_awaited(bool awaited);
  // Returns whether a frame of the main stream has been here since reset().
  bool in_use() const;

  // Finds the match for a frame of the main stream. It returns nothing if it is interrupted.
  std::optional<Match> take(const DisplayTime& frame, const Timeout& timeout);
  void set_interrupted(bool interrupted);
  // The main stream has moved, and the input is about to follow. Until then take() waits.
  void set_seeking(bool seeking);
  // The main stream has ended.
  void close();
  // Forgets both streams.
  void reset();

 private:
  struct Entry {
    PicturePtr picture;
    DisplayTime span;
    bool used = false;
  };

  template <class Edit>
  void change(const Edit& edit);
  GstClockTimeDiff moment(const DisplayTime& frame, const DisplayTime& entry) const;
  GstClockTimeDiff end_of(const DisplayTime& frame, const DisplayTime& entry) const;
  bool covers(const DisplayTime& frame) const;
  bool in_order(const DisplayTime& frame) const;
  bool settled(const DisplayTime& frame) const;
  void advance(const DisplayTime& frame);
  void promote();

  const Role role_;
  mutable std::mutex mutex_;  // Under it, buffers go back to their pools, and nothing else is done.
  std::condition_variable changed_;
  std::deque<Entry> ahead_;
  std::optional<Entry> current_;
  PicturePtr latest_;
  DisplayTime position_;  // The main stream's last frame.
  bool live_ = false;
  bool flushing_ = true;
  bool ended_ = false;
  bool awaited_ = false;
  bool in_use_ = false;
  bool interrupted_ = false;
  bool closed_ = false;
  int seeks_ = 0;
};

}  // namespace cameo
