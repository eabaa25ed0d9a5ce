// Brings a picture into another format, size and colorimetry.
#pragma once

#include <memory>
#include <vector>

#include "kernels/core/box.h"
#include "kernels/ops/composite/commands.h"
#include "kernels/vision/common/masks.h"

namespace cameo::vision {

// Returns the width over the height, as it is displayed.
inline double shape_of(const FrameInfo& frame) {
  return frame.pixel_aspect * frame.size.width / frame.size.height;
}

enum class Fit {
  stretch,
  cover,  // Keeps the picture's shape, and cuts equally from both sides what is too long.
};

// Scales a picture and changes its format, range and matrix, but not its primaries or transfer
// function. It keeps its filters while the frames' descriptions stay the same.
class Scaler {
 public:
  Scaler(Backend& backend, Fit fit) : backend_(backend), fit_(fit) {}

  // Adds the commands. Between two interlaced frames, each field is made from its own.
  void scale(const Frame& from, const Frame& to, Convert::Alpha alpha,
             std::vector<Command>& commands);
  // Does that for a part of the picture, in pixels, which is stretched whatever the fit.
  void scale(const Frame& from, const Box& part, const Frame& to, Convert::Alpha alpha,
             std::vector<Command>& commands);

 private:
  struct Stage {
    std::shared_ptr<const Resampling> resampling;
    WorkingMemory entries, result;
  };

  void plan(const FrameInfo& from, const FrameInfo& to);

  Backend& backend_;
  Fit fit_;
  Box part_;
  std::vector<Stage> stages_;  // None reduces by more than two, so that filters stay short.
};

// A Scaler that also converts between colour spaces.
class Converter {
 public:
  Converter(Backend& backend, Fit fit)
      : backend_(backend), scaler_(backend, fit), encoder_(backend, Fit::stretch) {}

  void convert(const Frame& from, const Frame& to, Convert::Alpha alpha,
               std::vector<Command>& commands);

 private:
  Backend& backend_;
  Scaler scaler_;
  WorkingMemory rgb_;  // The scaled picture, while its colours are converted.
  Scaler encoder_;     // From there to the target.
};

}  // namespace cameo::vision
