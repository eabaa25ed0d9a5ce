#include "elements/composite/frame_queue.h"

#include <algorithm>
#include <cstdlib>

namespace cameo {
namespace {

// Matroska and others round timestamps to this.
constexpr GstClockTimeDiff kRounding = GST_MSECOND;
// A live input runs ahead by as much as the main stream's latency exceeds its own.
constexpr size_t kAheadLive = 32;

// Also outside the segment.
std::optional<GstClockTimeDiff> running_time(const GstSegment& segment, GstClockTime time) {
  guint64 size = 0;
  const int sign = gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, time, &size);
  if (sign == 0 || size > G_MAXINT64 / 4) return std::nullopt;
  return sign * static_cast<GstClockTimeDiff>(size);
}

}  // namespace

DisplayTime display_time_of(const GstSegment& segment, GstClockTime pts, GstClockTime duration,
                            const GstVideoInfo& info) {
  if (segment.format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(pts)) return {};
  if (!GST_CLOCK_TIME_IS_VALID(duration)) {
    duration = info.fps_n > 0 ? gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n) : 0;
  }
  const auto from = running_time(segment, pts);
  const auto to = running_time(segment, pts + duration);
  if (!from || !to) return {from};
  return {std::min(*from, *to), std::abs(*to - *from)};
}

template <class Edit>
void FrameQueue::change(const Edit& edit) {
  const std::lock_guard lock(mutex_);
  edit();
  changed_.notify_all();
}

GstFlowReturn FrameQueue::push(PicturePtr picture, const DisplayTime& span) {
  std::unique_lock lock(mutex_);
  // A live source starts again when the pipeline's running time does.
  while (live_ && span.start && !ahead_.empty() && ahead_.back().span.start > span.start) {
    ahead_.pop_back();
  }
  if (live_ && role_ == Role::background && ahead_.size() >= kAheadLive) promote();
  changed_.wait(
      lock, [&] { return flushing_ || closed_ || ahead_.size() < (live_ ? kAheadLive : kAhead); });
  if (flushing_) return GST_FLOW_FLUSHING;
  // A seek would not start a live source again.
  if (closed_) return live_ ? GST_FLOW_OK : GST_FLOW_EOS;
  ahead_.push_back({std::move(picture), span});
  awaited_ = true;
  advance(position_);
  changed_.notify_all();
  return GST_FLOW_OK;
}

void FrameQueue::set_live(bool live) {
  change([&] { live_ = live; });
}

void FrameQueue::set_flushing(bool flushing) {
  change([&] {
    flushing_ = flushing;
    if (flushing) return;
    ahead_.clear();
    current_.reset();
    ended_ = false;
  });
}

void FrameQueue::set_ended(bool ended) {
  change([&] { ended_ = ended; });
}

void FrameQueue::set_awaited(bool awaited) {
  change([&] { awaited_ = awaited; });
}

bool FrameQueue::in_use() const {
  const std::lock_guard lock(mutex_);
  return in_use_;
}

void FrameQueue::set_interrupted(bool interrupted) {
  change([&] {
    interrupted_ = interrupted;
    position_ = {};
    closed_ = false;
    if (!interrupted) return;
    if (live_) ahead_.clear();
    if (role_ == Role::key) latest_.reset();
  });
}

void FrameQueue::set_seeking(bool seeking) {
  change([&] { seeks_ += seeking ? 1 : -1; });
}

void FrameQueue::close() {
  change([&] { closed_ = true; });
}

void FrameQueue::reset() {
  change([&] {
    ahead_.clear();
    current_.reset();
    latest_.reset();
    position_ = {};
    ended_ = in_use_ = closed_ = false;
  });
}

// The instant of the frame that an entry must have reached.
GstClockTimeDiff FrameQueue::moment(const DisplayTime& frame, const DisplayTime& entry) const {
  const auto [shorter, longer] = std::minmax(frame.length, entry.length);
  const GstClockTimeDiff length = shorter > 0 ? shorter : longer;
  return frame.start.value_or(0) + (role_ == Role::key && length > 1 ? length / 2 : kRounding);
}

GstClockTimeDiff FrameQueue::end_of(const DisplayTime& frame, const DisplayTime& entry) const {
  const GstClockTimeDiff start = entry.start.value_or(0);
  if (entry.length > 0 || role_ == Role::background) return start + entry.length;
  return start + (frame.length > 0 ? frame.length : 2 * kRounding);
}

bool FrameQueue::covers(const DisplayTime& frame) const {
  if (!current_ || !current_->span.start || !frame.start) return false;
  const DisplayTime& entry = current_->span;
  return entry.start < moment(frame, entry) && end_of(frame, entry) >= moment(frame, entry);
}

// Without timestamps, frames pair off as they come.
bool FrameQueue::in_order(const DisplayTime& frame) const {
  return !ahead_.empty() && (!frame.start || !ahead_.front().span.start);
}

// Whether no frame that is still to come would match better.
bool FrameQueue::settled(const DisplayTime& frame) const {
  if (!ahead_.empty()) return true;
  if (!current_ || !covers(frame)) return false;
  // At a variable rate, the last frame's key may reach into this frame, which has its own.
  return role_ == Role::background || !current_->used ||
         end_of(frame, current_->span) + kRounding >= frame.start.value_or(0) + frame.length;
}

void FrameQueue::advance(const DisplayTime& frame) {
  const auto distance = [&](const DisplayTime& entry) {
    return std::abs(entry.start.value_or(0) - frame.start.value_or(0));
  };
  while (!ahead_.empty() && !in_order(frame)) {
    const DisplayTime& next = ahead_.front().span;
    if (next.start >= moment(frame, next)) return;
    if (current_ && covers(frame) && distance(current_->span) < distance(next)) return;
    promote();
  }
}

void FrameQueue::promote() {
  if (ahead_.front().picture) latest_ = ahead_.front().picture;
  current_ = std::move(ahead_.front());
  ahead_.pop_front();
}

std::optional<FrameQueue::Match> FrameQueue::take(const DisplayTime& frame,
                                                  const Timeout& timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return interrupted_ || seeks_ == 0; });
  if (interrupted_) return std::nullopt;
  const bool in_step =
      !in_use_ || covers(position_) || (current_ && current_->used && !frame.start);
  position_ = frame;
  advance(frame);
  changed_.notify_all();

  const auto done = [&] {
    return interrupted_ || ended_ || !awaited_ || settled(frame) ||
           (live_ && role_ == Role::background);
  };
  const auto limit = in_step ? std::max(timeout.always, timeout.in_step) : timeout.always;
  // An input that is catching up has not stalled, so each of its frames renews the wait.
  for (PicturePtr seen = latest_; !changed_.wait_for(lock, limit, done); seen = latest_) {
    if (!timeout.until_stalled) break;
    if (seen == latest_ || live_) awaited_ = false;
  }
  if (interrupted_) return std::nullopt;
  in_use_ = true;

  const bool paired = !covers(frame) && in_order(frame);
  if (paired) promote();
  changed_.notify_all();
  Match match{nullptr, latest_, ended_ || !awaited_};
  if (current_) {
    current_->used = paired || covers(frame);
    if (current_->used) match.own = current_->picture;
  }
  return match;
}

}  // namespace cameo
