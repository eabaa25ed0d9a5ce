// One run of a segmentation model, kept so that another back end can repeat it.
#pragma once

#include <string>
#include <vector>

#include "kernels/core/buffer_pool.h"
#include "kernels/nn/network.h"
#include "kernels/ops/matte/commands.h"
#include "kernels/vision/common/pyramid.h"

namespace cameo::vision {

// Takes (R, G, B) from 0 to 1, and gives a mask. A matting model also gives the colours and the
// solid part of a Foreground.
using Model = std::shared_ptr<const nn::Graph>;

inline bool is_matting(const nn::Graph& model) { return model.outputs.size() > 1; }

struct Inference {
  Frame source;  // A private copy.
  Crop crop;
  float gain;
  Model model;
  Grid output;  // As the model gave it. It is the mask's own buffer if nothing changed it.
  std::string device;
  std::string driver;
};

// A model that is ready on one back end.
class MaskNetwork {
 public:
  MaskNetwork(Backend& backend, Model model);

  const Model& model() const { return model_; }
  Size input_size() const;
  Size output_size() const;

  // Adds the commands that fill the model's input, and returns the one that says where it lies. It
  // lasts until the model runs.
  SampleArea sample(const Pyramid& frame, const Crop& crop, float gain,
                    std::vector<Command>& commands) const;
  // Adds the commands that run the model, and returns the grid that they fill.
  Grid run(std::vector<Command>& commands);
  // Follows run(), and returns nothing unless it is a matting model. `gain` was the sample's.
  std::optional<Foreground> foreground(float gain, std::vector<Command>& commands);
  // Has the next run start without what a recurrent model remembers.
  void reset() { network_.reset_states(); }

 private:
  BufferPtr copy_of(const Tensor& output, std::vector<Command>& commands);

  Model model_;
  nn::Network network_;
  BufferPool outputs_;
};

}  // namespace cameo::vision
