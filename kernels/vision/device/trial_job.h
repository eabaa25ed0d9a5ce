// A small job of the usual kind, which needs no file: a network makes a mask of a frame, and the
// background is blurred.
#pragma once

#include <vector>

#include "kernels/nn/network.h"
#include "kernels/vision/composite/compositor.h"

namespace cameo::vision {

class TrialJob {
 public:
  // Compiles all of it.
  explicit TrialJob(Backend& backend);

  // Takes the frame from system memory and the result back into it, and returns the seconds.
  double run();
  // Returns whether both have had the same result, within the usual roundings.
  bool agrees_with(const TrialJob& other) const;

 private:
  void submit();

  Backend& backend_;
  Frame input_, output_;
  nn::Network network_;
  Grid mask_;
  Compositor compositor_;
  std::vector<uint8_t> result_;
};

}  // namespace cameo::vision
