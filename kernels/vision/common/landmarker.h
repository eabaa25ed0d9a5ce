// Finds the landmarks, and the mask, of the person in one region.
#pragma once

#include <optional>

#include "kernels/core/buffer_pool.h"
#include "kernels/nn/network.h"
#include "kernels/vision/common/region.h"
#include "kernels/vision/common/scene.h"

namespace cameo::vision {

// Prepares a model for a Landmarker, and throws unless it has the outputs of BlazePose's. Without
// `mask`, that branch is dropped.
nn::Graph as_landmarker(nn::Graph graph, bool mask);
// Loads a file and does the same, once for all streams.
std::shared_ptr<const nn::Graph> load_landmarker(const std::string& path, const nn::Limits& limits,
                                                 bool mask);

struct Body {
  float score = 0;
  std::array<Landmark, kLandmarks> landmarks{};  // Here x, y and z are in the Scene.
  Region region;                                 // Where to look in the next frame.
  std::optional<Mask> mask;  // It stays on the back end, and leads to the Scene.

  Point nose() const { return {landmarks[0].x, landmarks[0].y}; }
  // The score alone clings to furniture. The model builds every pose around a head, and is sure of
  // it even from behind, so doubt about the head is doubt about the person.
  float confidence() const { return score * landmarks[0].visibility; }
};

class Landmarker {
 public:
  Landmarker(Backend& backend, nn::Graph model);

  // Stands for a look at one region.
  struct Ticket {
    BufferPtr results;
    Affine to_scene;
    std::optional<Mask> mask;

    // Waits for the commands, once they are submitted. It returns nothing if the model's results
    // are not finite.
    std::optional<Body> body() const;
  };

  // Adds the commands. The new mask is steadied with `earlier`, if there is one.
  Ticket look(const Sight& sight, const Region& region, const std::optional<Mask>& earlier,
              std::vector<Command>& commands);
  // Does that in a submission of its own, and waits.
  std::optional<Body> find(const Sight& sight, const Region& region,
                           const std::optional<Mask>& earlier);

 private:
  Backend& backend_;
  nn::Network network_;
  BufferPool memory_;
};

}  // namespace cameo::vision
