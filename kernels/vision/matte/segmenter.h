// Finds the people in a frame.
#pragma once

#include "kernels/core/recycler.h"
#include "kernels/infer/network.h"

namespace cameo::vision {

// Reads a model, and throws unless it takes an RGB picture and gives one value a pixel.
infer::Graph load_segmenter(const std::string& path);

class Segmenter {
 public:
  Segmenter(Backend& backend, infer::Graph model);

  // Stretches the frame into the model. The mask stays on the back end, at the model's size.
  Mask segment(const Frame& frame);

 private:
  Backend& backend_;
  infer::Network network_;
  Recycler masks_;
};

}  // namespace cameo::vision
