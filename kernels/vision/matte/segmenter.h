// Finds the people in a frame.
#pragma once

#include "kernels/vision/matte/inference.h"

namespace cameo::vision {

struct Segmentation {
  Mask mask;
  std::shared_ptr<const Inference> inference;  // Only if it was asked for.
};

class Segmenter {
 public:
  Segmenter(Backend& backend, Model model);

  // Stretches the frame into the model. The mask stays on the back end, at the model's size.
  Segmentation segment(const Frame& frame, bool keep_inference);

 private:
  Frame keep(const Frame& frame, std::vector<Command>& commands);

  Backend& backend_;
  MaskNetwork network_;
  Recycler host_frames_, device_frames_;
};

}  // namespace cameo::vision
