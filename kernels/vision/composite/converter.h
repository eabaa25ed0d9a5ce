// Brings a picture into another format, size and colorimetry.
#pragma once

#include <memory>
#include <vector>

#include "kernels/vision/matte/masks.h"

namespace cameo::vision {

// A frame in working memory, with any content.
Frame reserve_frame(Backend& backend, WorkingMemory& memory, const FrameInfo& info);

enum class Fit {
  stretch,
  cover,  // Keeps the picture's shape, and cuts equally from both sides what is too long.
};

// It keeps its filters while the frames' descriptions stay the same.
class Converter {
 public:
  Converter(Backend& backend, Fit fit) : backend_(backend), fit_(fit) {}

  // Adds the commands. Between two interlaced frames, each field is made from its own.
  void convert(const Frame& from, const Frame& to, Convert::Alpha alpha,
               std::vector<Command>& commands);

 private:
  struct Stage {
    std::shared_ptr<const Resampling> resampling;
    WorkingMemory entries, result;
  };

  void plan(const FrameInfo& from, const FrameInfo& to);

  Backend& backend_;
  Fit fit_;
  std::vector<Stage> stages_;  // None reduces by more than two, so that filters stay short.
};

}  // namespace cameo::vision
