// Loads SSD, YOLOX and BlazeFace models, and turns their outputs into boxes.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/box.h"
#include "kernels/nn/graph.h"

namespace cameo::vision {

struct DetectionModel {
  enum class Family { ssd, yolox, blaze_face };

  // Returns the probability that a row is of this class. `outputs` are the graph's.
  float score(std::span<const float* const> outputs, int row, int label) const;
  // Returns the row's box, as fractions of the input.
  Box box(const float* rows, int row) const;

  int rows() const { return static_cast<int>(coder.anchors.size() / 4); }
  // Returns -1 if the model has no such class.
  int class_of(const std::string& label) const;

  Family family;
  nn::Graph graph;  // Takes (R, G, B) from 0 to 1. Its first output has the boxes.
  nn::BoxCoder coder;
  std::vector<std::string> labels;
  bool logits = true;
  std::optional<float> letterbox;  // The gray beside a picture. Without one, it is stretched.
  // If this is set, `graph` has no nodes, and it makes one that has. A file is kept in their place,
  // because the standard one is half the size of its weights as floats.
  std::function<nn::Graph()> parse_graph;
};

using DetectionModelPtr = std::shared_ptr<const DetectionModel>;

// The graph was read with Limits::raw_boxes. Throws unless it is of one of the three families.
DetectionModel as_detection_model(nn::Graph given);
// Loads a file and does the same, once for all streams.
DetectionModelPtr load_detection_model(const std::string& path, nn::Limits limits = {});

}  // namespace cameo::vision
