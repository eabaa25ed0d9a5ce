// Makes any segmentation model give one thing: a person's probability at each pixel.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/core/backend.h"
#include "kernels/infer/graph.h"

namespace cameo::vision {

using Model = std::shared_ptr<const infer::Graph>;

// What a model's output holds. The numbers are public.
enum class Scores { automatic, probabilities, logits };

struct ModelOptions {
  static constexpr int kAutomatic = -1;

  infer::Limits limits;
  std::optional<Bounds> range;
  Scores scores = Scores::automatic;
  int person_class = kAutomatic;
  // Tries the model on gray pictures, to tell logits from probabilities and to refuse an output
  // that is no mask. Without it, one channel is taken for a probability.
  Backend* trial = nullptr;
};

// Throws unless the model takes a picture and gives scores or classes for its pixels.
Model load_segmenter(const std::string& path, const ModelOptions& options = {});

}  // namespace cameo::vision
