#include "kernels/vision/detect/detection_model.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/detections.h"
#include "kernels/nn/model.h"
#include "kernels/nn/passes.h"
#include "kernels/nn/pictures.h"
#include "kernels/vision/common/region.h"
#include "kernels/vision/common/shared_model.h"
#include "kernels/vision/detect/labels.h"

namespace cameo::vision {
namespace {

using Family = DetectionModel::Family;

constexpr int kBlazeFaceColumns = 16;  // A box and six points.
constexpr int kYoloxColumns = 5;       // A box and its objectness, before the classes.
// MediaPipe's SSD has its own classes, of which only this one is worth reporting.
constexpr int kObjectronClasses = 23;
constexpr int kObjectronPerson = 3;

Shape output_shape(const nn::Graph& graph, size_t index) {
  return graph.shape(graph.outputs[index].value);
}

// Adds these widths and heights for each cell of a grid, row by row, at `offset` into the cell.
void add_anchors(Shape input, int stride, double offset, std::span<const Point> sizes,
                 std::vector<float>& anchors) {
  const Size grid{divide_up(input.width, stride), divide_up(input.height, stride)};
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      for (const Point size : sizes) {
        for (const double value :
             {(y + offset) / grid.height, (x + offset) / grid.width, size.y, size.x}) {
          anchors.push_back(static_cast<float>(value));
        }
      }
    }
  }
}

// The defaults of TensorFlow's Object Detection API.
std::vector<float> ssd_anchors(Shape input) {
  constexpr int kGrids = 6;
  const auto scale = [](int grid) { return std::min(0.2 + 0.15 * grid, 1.0); };
  const auto size = [](double side, double ratio) {
    return Point{side * std::sqrt(ratio), side / std::sqrt(ratio)};
  };
  std::vector<float> anchors;
  add_anchors(input, 16, 0.5, std::array{size(0.1, 1), size(0.2, 2), size(0.2, 0.5)}, anchors);
  for (int grid = 1; grid < kGrids; ++grid) {
    const double s = scale(grid);
    add_anchors(input, 16 << grid, 0.5,
                std::array{size(s, 1), size(s, 2), size(s, 0.5), size(s, 3), size(s, 1.0 / 3),
                           size(std::sqrt(s * scale(grid + 1)), 1)},
                anchors);
  }
  return anchors;
}

void describe_ssd(DetectionModel& model, Shape input) {
  const int columns = output_shape(model.graph, 1).channels;
  model.coder = model.graph.box_coder;
  if (model.coder.anchors.empty()) {
    model.coder = {.anchors = ssd_anchors(input), .classes = columns - 1};
    model.logits = !nn::ends_in_probabilities(model.graph, model.graph.outputs[1].value);
  } else {
    model.logits = false;
  }
  model.coder.classes = std::clamp(model.coder.classes, 1, columns);
  model.labels = labels_for(model.coder.classes, model.graph.labels);
  if (model.coder.classes == kObjectronClasses && model.graph.labels.empty()) {
    model.labels.assign(kObjectronClasses, "");
    model.labels[kObjectronPerson] = kPersonLabel;
  }
}

void describe_yolox(DetectionModel& model, Shape input) {
  for (const int stride : {8, 16, 32}) {
    const Point cell{1.0 * stride / input.width, 1.0 * stride / input.height};
    add_anchors(input, stride, 0, std::span(&cell, 1), model.coder.anchors);
  }
  model.coder.classes = output_shape(model.graph, 0).channels - kYoloxColumns;
  model.labels = labels_for(model.coder.classes, model.graph.labels);
  model.letterbox = 114.0F / 255;
}

void describe_blaze_face(DetectionModel& model, Shape input) {
  const Point pixel{1.0 / input.width, 1.0 / input.height};
  add_anchors(input, 4, 0.5, std::span(&pixel, 1), model.coder.anchors);
  model.coder.classes = 1;
  model.labels = {kFaceLabel};
  model.letterbox = 0;
}

std::optional<Family> family_of(nn::Graph& graph) {
  if (graph.outputs.size() == 1 && output_shape(graph, 0).channels > kYoloxColumns) {
    return Family::yolox;
  }
  if (graph.outputs.size() != 2 ||
      output_shape(graph, 0).pixels() != output_shape(graph, 1).pixels()) {
    return std::nullopt;
  }
  if (output_shape(graph, 0).channels == kBlazeFaceColumns &&
      output_shape(graph, 1).channels == 1) {
    return Family::blaze_face;
  }
  if (output_shape(graph, 0).channels != 4) std::swap(graph.outputs[0], graph.outputs[1]);
  return output_shape(graph, 0).channels == 4 ? std::optional(Family::ssd) : std::nullopt;
}

}  // namespace

DetectionModel as_detection_model(nn::Graph given) {
  const std::optional<Family> family = family_of(given);
  DetectionModel model{family.value_or(Family::ssd), std::move(given)};
  nn::Graph& graph = model.graph;
  const bool states_range =
      !graph.stated_range.channels.empty() || nn::range_of_codes(graph.input_port);
  const Bounds usual = family == Family::yolox ? Bounds{0, 255} : Bounds{-1, 1};
  nn::take_pictures(graph, {.range = states_range ? std::nullopt : std::optional(usual),
                            .bgr = family == Family::yolox});
  const Shape input = graph.shape(graph.input);
  if (family == Family::ssd) describe_ssd(model, input);
  if (family == Family::yolox) describe_yolox(model, input);
  if (family == Family::blaze_face) describe_blaze_face(model, input);
  if (!family || model.rows() != output_shape(graph, 0).pixels()) {
    throw Error(Fault::model, "The model ", graph.origin,
                " is not supported as a detector: its outputs, of which the first is ",
                nn::describe(graph.outputs.front().dimensions),
                ", are neither an SSD's nor a YOLOX's. Use one of those, as docs/detection.md "
                "describes, or run this one with cameoinfer.");
  }
  nn::optimise(graph);
  return model;
}

float DetectionModel::score(std::span<const float* const> outputs, int row, int label) const {
  const int columns = output_shape(graph, outputs.size() - 1).channels;
  const float* values = outputs.back() + ptrdiff_t{row} * columns;
  const float value = values[columns - coder.classes + label];
  if (family == Family::yolox) return value * values[kYoloxColumns - 1];
  return logits ? logistic(value) : value;
}

Box DetectionModel::box(const float* rows, int row) const {
  const float* v = rows + ptrdiff_t{row} * output_shape(graph, 0).channels;
  const float* anchor = &coder.anchors[size_t{4} * row];
  const double height = anchor[2];
  const double width = anchor[3];
  const auto placed = [&](double x, double y, double across, double down) {
    return Box::around({anchor[1] + x * width, anchor[0] + y * height}, across * width,
                       down * height);
  };
  if (family == Family::blaze_face) return placed(v[0], v[1], v[2], v[3]);
  if (family == Family::yolox) return placed(v[0], v[1], std::exp(v[2]), std::exp(v[3]));
  const auto& scales = coder.scales;
  return placed(v[1] / scales[1], v[0] / scales[0], std::exp(v[3] / scales[3]),
                std::exp(v[2] / scales[2]));
}

int DetectionModel::class_of(const std::string& label) const {
  const auto found = std::ranges::find(labels, label);
  return found == labels.end() || label.empty() ? -1 : static_cast<int>(found - labels.begin());
}

DetectionModelPtr load_detection_model(const std::string& path, nn::Limits limits) {
  limits.raw_boxes = true;
  limits.preferred_size = {416, 416};
  return share_model(path, "detection" + recipe_of(limits), [&] {
    const BufferPtr file = nn::read_model_file(path, limits);
    const auto parse = [path, limits, file] {
      return as_detection_model(
          nn::parse_model({file->map(Access::read), file->size()}, path, limits));
    };
    DetectionModel model = parse();
    // A large file is only mapped, and may change.
    if (file->size() > nn::kLargestCopiedFile) return model;
    model.graph.nodes = {};
    model.parse_graph = [parse] { return parse().graph; };
    return model;
  });
}

}  // namespace cameo::vision
