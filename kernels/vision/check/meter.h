// Takes all the measurements of a frame in one submission. Only counters come back.
#pragma once

#include "kernels/ops/measure/commands.h"
#include "kernels/vision/check/stamp.h"

namespace cameo::vision {

struct Reading {
  // Its fault counts rank pixels of the frame, also if that is interlaced.
  std::optional<SignalStats::Counts> stats;
  std::vector<MaskStats::Counts> masks;
  std::vector<Leg> legs;
  std::optional<Leg> changed;  // The first of them whose checksums differ.
  std::optional<SentChecksum> sent;
};

class Meter {
 public:
  struct Request {
    std::string element;
    bool stats = false;
    double black_level = 0;  // From 0 for black to 1 for white.
    std::span<const Grid> masks;
    const Stamp* stamp = nullptr;  // To be verified.
    bool stamps = false;
  };

  explicit Meter(Backend& backend);

  // Waits for the back end, unless only a stamp is asked for.
  Reading measure(const Frame& frame, const Request& request);

 private:
  Backend& backend_;
  Stamper stamper_;
  BufferPool counters_;
};

}  // namespace cameo::vision
