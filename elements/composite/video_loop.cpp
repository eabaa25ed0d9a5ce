#include "elements/composite/video_loop.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace cameo {
namespace {

constexpr std::chrono::milliseconds kPoll(10);
constexpr GstClockTimeDiff kUsualLength = GST_SECOND / 30;

// Some containers round times to milliseconds, which would add up from lap to lap.
GstClockTimeDiff in_whole_frames(GstClockTimeDiff length, const GstVideoInfo& info) {
  if (info.fps_n <= 0) return length;
  const guint64 frames = gst_util_uint64_scale_round(length, info.fps_n, GST_SECOND * info.fps_d);
  const auto exact = static_cast<GstClockTimeDiff>(
      gst_util_uint64_scale_round(frames, GST_SECOND * info.fps_d, info.fps_n));
  return std::abs(exact - length) < 2 * GST_MSECOND ? exact : length;
}

}  // namespace

struct VideoLoop::Queue {
  // Enough to hide the start of a decoder.
  bool is_full() const {
    constexpr size_t kMostFrames = 16;
    constexpr size_t kMostBytes = 96 << 20;
    return frames.size() >= kMostFrames ||
           (frames.size() > 1 && frames.size() * frames.back().picture->info.gst.size > kMostBytes);
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Timed> frames;
  bool over = false;
  std::string failure;
};

VideoLoop::VideoLoop(Opener open)
    : queue_(std::make_shared<Queue>()),
      thread_([open = std::move(open), queue = queue_](const std::atomic<bool>& abandoned) {
        std::string failure;
        try {
          play(open, *queue, abandoned);
        } catch (const std::exception& error) {
          failure = error.what();
        }
        const std::lock_guard lock(queue->mutex);
        queue->failure = failure;
        queue->over = true;
        queue->changed.notify_all();
      }) {}

void VideoLoop::play(const Opener& open, Queue& queue, const std::atomic<bool>& abandoned) {
  for (GstClockTimeDiff offset = 0; !abandoned;) {
    const std::unique_ptr<Lap> lap = open();
    std::optional<GstClockTimeDiff> origin;
    Timed last{nullptr, offset, 0};
    int frames = 0;
    for (;; ++frames) {
      const auto [picture, time] = lap->next(abandoned);
      if (!picture || abandoned) break;
      Timed frame{picture};
      if (!origin) origin = time.start;
      frame.start = time.start ? std::max(offset + *time.start - *origin, last.start)
                               : last.start + last.length;
      frame.length = time.length > 0            ? time.length
                     : frame.start > last.start ? frame.start - last.start
                                                : kUsualLength;
      last = frame;
      std::unique_lock lock(queue.mutex);
      while (queue.is_full() && !abandoned) queue.changed.wait_for(lock, 10 * kPoll);
      queue.frames.push_back(std::move(frame));
      queue.changed.notify_all();
    }
    if (frames < 2) return;
    offset += std::max(in_whole_frames(last.start + last.length - offset, last.picture->info.gst),
                       GST_MSECOND);
  }
}

std::string VideoLoop::advance(const DisplayTime& frame, std::chrono::nanoseconds timeout,
                               const std::function<bool()>& interrupted) {
  constexpr GstClockTimeDiff kLongestStep = 5 * GST_SECOND;
  // After a seek or a pause the video goes on from where it was.
  if (const auto last = std::exchange(last_, frame)) {
    const GstClockTimeDiff step = frame.start && last->start ? *frame.start - *last->start : -1;
    position_ += step >= 0 && step <= std::max(kLongestStep, last->length) ? step
                 : last->length > 0                                        ? last->length
                                                                           : kUsualLength;
  }
  // Half a frame of slack keeps times that are rounded, or a camera's jitter, from repeating one.
  const auto slack = [&](const Timed& timed) {
    return std::min(timed.length, frame.length > 0 ? frame.length : kUsualLength) / 2;
  };

  Queue& queue = *queue_;
  std::unique_lock lock(queue.mutex);
  for (auto limit = std::chrono::steady_clock::now() + timeout;
       !queue.frames.empty() || !queue.over;) {
    if (!queue.frames.empty()) {
      stalled_ = false;
      if (queue.frames.front().start > position_ + slack(queue.frames.front())) return "";
      shown_ = std::move(queue.frames.front());
      queue.frames.pop_front();
      queue.changed.notify_all();
      limit = std::chrono::steady_clock::now() + timeout;
    } else if (stalled_ || std::chrono::steady_clock::now() >= limit) {
      stalled_ = true;
      position_ = std::min(position_, shown_.start + shown_.length / 2);
      return "";
    } else if (interrupted()) {
      return "";
    } else {
      queue.changed.wait_for(lock, kPoll);
    }
  }
  return std::exchange(queue.failure, "");
}

}  // namespace cameo
