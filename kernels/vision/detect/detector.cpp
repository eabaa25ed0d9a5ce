#include "kernels/vision/detect/detector.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/matte/commands.h"
#include "kernels/vision/common/model_input.h"

namespace cameo::vision {
namespace {

Crop crop_of(const Sight& sight, Orientation orientation, const Box& window) {
  const Size frame = sight.frame.size;
  const Box box = window.through(sight.to_frame);
  const auto whole = [](double value, int least, int most) {
    return std::clamp(static_cast<int>(std::lround(value)), least, most);
  };
  const int left = whole(box.left, 0, frame.width - 1);
  const int top = whole(box.top, 0, frame.height - 1);
  return {left,
          top,
          {whole(box.width(), 1, frame.width - left), whole(box.height(), 1, frame.height - top)},
          orientation};
}

// The part of the input, from its top left, that shows a window in its true shape.
Size letterboxed(const Box& window, Size input) {
  const double scale = std::min(input.width / window.width(), input.height / window.height());
  const auto side = [&](double length) {
    return std::max(static_cast<int>(std::lround(length * scale)), 1);
  };
  return {side(window.width()), side(window.height())};
}

}  // namespace

Detector::Detector(Backend& backend, DetectionModelPtr model)
    : backend_(backend),
      model_(std::move(model)),
      network_(backend, model_->parse_graph ? model_->parse_graph() : model_->graph) {
  for (const Tensor& output : network_.outputs())
    outputs_.push_back(backend.allocate(output.bytes()));
  if (!model_->letterbox) return;
  gray_ = backend.allocate(network_.input().bytes());
  float* values = gray_->write_floats();
  for (size_t i = 0; i < gray_->size() / sizeof(float); ++i) {
    values[i] = i % kQuad < 3 ? *model_->letterbox : 0;
  }
}

std::vector<Hit> Detector::detect(const View& view, const Box& window, std::span<const int> classes,
                                  float least_score) {
  const BufferPtr& arena = network_.arena();
  const Tensor& input = network_.input();
  const Size full{input.width, input.height};
  const Size used = gray_ ? letterboxed(window, full) : full;
  const Sight sight = Sight::of(view.frame, view.scene());
  std::vector<Command> commands;
  if (used != full) commands.emplace_back(CopyBytes{gray_, 0, arena, gray_->size(), input.offset});
  const Crop crop = crop_of(sight, view.orientation, window);
  const Frame& pixels = view.frame.interlaced ? sight.frame : view.frame.level_for(crop, used);
  add_model_input(SampleArea{pixels, crop, arena, input.offset, used, view.gain, full.width},
                  commands);
  commands.emplace_back(network_.run());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    commands.emplace_back(
        CopyBytes{arena, network_.outputs()[i].offset, outputs_[i], outputs_[i]->size()});
  }
  backend_.submit(commands);

  std::vector<const float*> values;
  values.reserve(outputs_.size());
  for (const BufferPtr& output : outputs_) values.push_back(output->read_floats());
  const Affine to_scene{.xx = window.width() * full.width / used.width,
                        .x0 = window.left,
                        .yy = window.height() * full.height / used.height,
                        .y0 = window.top};
  std::vector<Hit> hits;
  for (const int label : classes) {
    for (int row = 0; row < model_->rows(); ++row) {
      const float score = model_->score(values, row, label);
      if (!(score >= least_score && score <= 1)) continue;
      const Box box = model_->box(values[0], row).through(to_scene) & window;
      if (box.area() > 0) hits.push_back({label, score, box});
    }
  }
  std::vector<Hit> objects;
  for (const std::vector<Hit>& group : group_hits(std::move(hits))) {
    objects.push_back(mean_of(group));
  }
  return objects;
}

std::vector<std::vector<Hit>> group_hits(std::vector<Hit> hits) {
  constexpr double kSameObject = 0.4;
  constexpr size_t kMostGroups = 256;
  std::ranges::stable_sort(hits, std::greater(), &Hit::score);
  std::vector<std::vector<Hit>> groups;
  for (const Hit& hit : hits) {
    const auto same = std::ranges::find_if(groups, [&](const std::vector<Hit>& group) {
      return group[0].label == hit.label && group[0].box.iou(hit.box) > kSameObject;
    });
    if (same != groups.end()) {
      same->push_back(hit);
    } else if (groups.size() < kMostGroups) {
      groups.push_back({hit});
    }
  }
  return groups;
}

Hit mean_of(std::span<const Hit> group) {
  Hit mean = group.front();
  double total = 0;
  for (const Hit& hit : group) {
    total += hit.score;
    for (double Box::*side : {&Box::left, &Box::top, &Box::right, &Box::bottom}) {
      mean.box.*side = std::lerp(mean.box.*side, hit.box.*side, hit.score / total);
    }
  }
  return mean;
}

}  // namespace cameo::vision
