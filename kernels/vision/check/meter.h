// Takes all the measurements of a frame in one submission. Only counters come back.
#pragma once

#include "kernels/ops/measure/commands.h"
#include "kernels/vision/check/stamp.h"

namespace cameo::vision {

struct Reading {
  // Its tallies rank pixels of the frame, also if that is interlaced.
  std::optional<Survey::Counts> survey;
  std::vector<SurveyMask::Counts> masks;
  std::vector<Leg> legs;
  std::optional<Leg> changed;  // The first of them whose prints differ.
  std::optional<Seal> seal;
};

class Meter {
 public:
  struct Request {
    std::string element;
    bool survey = false;
    double black_level = 0;  // From 0 for black to 1 for white.
    std::span<const Grid> masks;
    const Stamp* stamp = nullptr;  // To be verified.
    bool seal = false;
  };

  explicit Meter(Backend& backend);

  // Waits for the back end, unless only a seal is asked for.
  Reading measure(const Frame& frame, const Request& request);

 private:
  Backend& backend_;
  Stamper stamper_;
  Recycler counters_;
};

}  // namespace cameo::vision
