#include "kernels/vision/common/landmarker.h"

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/nn/model.h"
#include "kernels/nn/passes.h"
#include "kernels/nn/pictures.h"
#include "kernels/ops/matte/commands.h"
#include "kernels/vision/common/model_input.h"
#include "kernels/vision/common/shared_model.h"

namespace cameo::vision {
namespace {

// The landmarks, the next region's two points, and four that are not used.
constexpr int kPoints = 39;
constexpr int kPointFloats = RefinePoints::kPointFloats;
constexpr float kMaskPull = 0.7F;

// The outputs, in the order that as_landmarker() gives them.
enum Output { kImage, kWorld, kScore, kHeat, kMask };

// The first three outputs, as they are read back.
struct Results {
  float image[kPoints][kPointFloats];
  float world[kPoints][3];
  float score;
};

bool is_square(const Shape& shape, int channels) {
  return shape.channels == channels && shape.width == shape.height && shape.width > 1 &&
         shape.width <= kMaxSide;
}

bool fits(Output output, const Shape& shape) {
  if (output == kHeat || output == kMask) return is_square(shape, output == kHeat ? kPoints : 1);
  return shape == Shape{1, 1, std::array{kPoints * kPointFloats, kPoints * 3, 1}[output]};
}

std::optional<Body> project(const Results& results, const Affine& to_scene) {
  const auto* numbers = reinterpret_cast<const float*>(&results);
  if (!std::all_of(numbers, numbers + sizeof(results) / sizeof(float),
                   [](float x) { return std::abs(x) < 1e6F; })) {
    return std::nullopt;
  }
  const double scale = std::hypot(to_scene.xx, to_scene.yx);
  const Affine turn{to_scene.xx / scale, to_scene.xy / scale, 0,
                    to_scene.yx / scale, to_scene.yy / scale, 0};
  const auto place = [&](int index) {
    return to_scene({results.image[index][0], results.image[index][1]});
  };
  const auto single = [](double value) { return static_cast<float>(value); };

  Body body{results.score, {}, {place(kLandmarks), place(kLandmarks + 1)}, {}};
  for (int index = 0; index < kLandmarks; ++index) {
    const float* image = results.image[index];
    const float* world = results.world[index];
    const Point at = place(index);
    const Point metres = turn({world[0], world[1]});
    body.landmarks[index] = {
        single(at.x),       single(at.y),     single(image[2] * scale), logistic(image[3]),
        logistic(image[4]), single(metres.x), single(metres.y),         world[2]};
  }
  return body;
}

}  // namespace

nn::Graph as_landmarker(nn::Graph graph, bool mask) {
  const auto refuse = [&](const auto&... problem) {
    throw Error(Fault::model, "The model ", graph.origin,
                " is not supported as a pose landmark model: ", problem...,
                ". Use one with BlazePose's shapes, such as those from tools/fetch-models.");
  };
  if (!is_square(graph.shape(graph.input), 3)) refuse("its input is not a square RGB picture");
  nn::take_pictures(graph);
  std::vector<nn::Output> outputs;
  for (const Output wanted : {kImage, kWorld, kScore, kHeat, kMask}) {
    if (wanted == kMask && !mask) break;
    const auto found = std::find_if(
        graph.outputs.begin(), graph.outputs.end(),
        [&](const nn::Output& output) { return fits(wanted, graph.shape(output.value)); });
    if (found == graph.outputs.end()) {
      refuse("it has no output for the ",
             std::array{"landmarks", "world landmarks", "score", "heat map", "mask"}[wanted]);
    }
    outputs.push_back(*found);
  }
  if (mask) {
    const int logits = outputs[kMask].value;
    outputs[kMask].value = graph.add_node({.input = logits, .before = Activation::logistic},
                                          graph.shape(logits), Elementwise{});
  }
  graph.outputs = std::move(outputs);
  nn::optimise(graph);
  return graph;
}

std::shared_ptr<const nn::Graph> load_landmarker(const std::string& path, const nn::Limits& limits,
                                                 bool mask) {
  return share_model(path, text("landmarker", recipe_of(limits), mask),
                     [&] { return as_landmarker(nn::load_model(path, limits), mask); });
}

Landmarker::Landmarker(Backend& backend, nn::Graph model)
    : backend_(backend), network_(backend, std::move(model)), memory_(backend.allocator()) {}

Landmarker::Ticket Landmarker::look(const Sight& sight, const Region& region,
                                    const std::optional<Mask>& earlier,
                                    std::vector<Command>& commands) {
  const BufferPtr results = memory_.take(sizeof(Results));
  const BufferPtr& arena = network_.arena();
  const std::vector<Tensor>& outputs = network_.outputs();
  const int side = network_.input().width;
  const Affine to_scene = region.from_square(side);
  add_model_input(SampleRegion{.frame = sight.frame,
                               .to = arena,
                               .to_offset = network_.input().offset,
                               .size = {side, side},
                               .to_frame = to_scene.then(sight.to_frame),
                               .gain = sight.gain},
                  commands);
  commands.emplace_back(network_.run());
  size_t offset = 0;
  for (const Output output : {kImage, kWorld, kScore}) {
    commands.emplace_back(
        CopyBytes{arena, outputs[output].offset, results, outputs[output].bytes(), offset});
    offset += outputs[output].bytes();
  }
  const Tensor& heat = outputs[kHeat];
  commands.emplace_back(RefinePoints{results,
                                     kPoints,
                                     arena,
                                     heat.offset,
                                     {heat.width, heat.height},
                                     static_cast<float>(side) / heat.width});

  std::optional<Mask> mask;
  if (outputs.size() > kMask) {
    const Tensor& alphas = outputs[kMask];
    mask = Mask{{memory_.take(alphas.bytes()), {alphas.width, alphas.height}},
                region.from_square(alphas.width)};
    commands.emplace_back(CopyBytes{arena, alphas.offset, mask->grid.buffer, alphas.bytes()});
    if (const auto to_earlier = earlier ? earlier->to_frame.inverse() : std::nullopt) {
      commands.emplace_back(
          JoinMask{earlier->grid, mask->grid, mask->to_frame.then(*to_earlier), false, kMaskPull});
    }
  }
  return {results, to_scene, std::move(mask)};
}

std::optional<Body> Landmarker::Ticket::body() const {
  std::optional<Body> found =
      project(*reinterpret_cast<const Results*>(results->map(Access::read)), to_scene);
  if (found) found->mask = mask;
  return found;
}

std::optional<Body> Landmarker::find(const Sight& sight, const Region& region,
                                     const std::optional<Mask>& earlier) {
  std::vector<Command> commands;
  const Ticket ticket = look(sight, region, earlier, commands);
  backend_.submit(commands);
  return ticket.body();
}

}  // namespace cameo::vision
