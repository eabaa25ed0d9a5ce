// Checksums that travel with a frame, so that a later element can tell what happened to it.
#pragma once

#include <deque>
#include <mutex>

#include "kernels/core/buffer_pool.h"
#include "kernels/ops/backend.h"
#include "kernels/vision/check/finding.h"

namespace cameo::vision {

// The result of a ChecksumRows.
struct FrameChecksum {
  const Format* format = nullptr;
  Size size;
  BufferPtr rows;

  bool fits(const FrameInfo& frame) const { return format == frame.format && size == frame.size; }
};

// The latest checksums of one Stamper. A wrong frame may turn out to be one of these.
class ChecksumHistory {
 public:
  using Entry = std::pair<uint64_t, FrameChecksum>;

  void add(uint64_t number, const FrameChecksum& checksum);
  std::deque<Entry> entries() const;

 private:
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
};

// What a frame looked like when it left an element.
struct SentChecksum {
  std::string element;
  uint64_t number = 0;
  FrameChecksum checksum;
  std::shared_ptr<const ChecksumHistory> history;
};

// The way from one element to another.
struct Leg {
  SentChecksum sent;
  std::string element;
  FrameChecksum found;
};

// An element that changes the picture closes a leg and checksums its output. Legs are compared only
// by the checker, so that nobody else has to wait for a GPU.
struct Stamp {
  std::vector<Leg> legs;
  SentChecksum sent;
};

// Checksums frames on one back end.
class Stamper {
 public:
  explicit Stamper(Backend& backend);

  FrameChecksum checksum(const Frame& frame, std::vector<Command>& commands);
  SentChecksum record(std::string element, const FrameChecksum& checksum);
  // The stamp's legs, with the last one that ends here unless the frame's size or format changed.
  static std::vector<Leg> close(const Stamp& stamp, const std::string& element,
                                const FrameChecksum& found);

 private:
  BufferPool checksums_;
  uint64_t count_ = 0;
  std::shared_ptr<ChecksumHistory> history_ = std::make_shared<ChecksumHistory>();
};

// Says what happened to the frame on a leg whose checksums differ.
Symptom explain_change(const Leg& leg);

// Notices frames that arrive in another order than they were stamped in.
class OrderJudge {
 public:
  std::optional<Symptom> judge(std::span<const Leg> legs);

 private:
  // For each leg, the stamper and the highest number so far.
  std::vector<std::pair<std::weak_ptr<const ChecksumHistory>, uint64_t>> highest_;
};

}  // namespace cameo::vision
