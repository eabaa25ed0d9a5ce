#include "kernels/vision/matte/inference.h"

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/infer/passes.h"
#include "kernels/infer/tflite_reader.h"

namespace cameo::vision {
namespace {

Size size_of(const Shape& shape) { return {shape.width, shape.height}; }

bool is_picture(const Shape& shape, int channels) {
  return shape.channels == channels && shape.width > 1 && shape.height > 1 &&
         size_of(shape).within_limits();
}

std::string describe(const Shape& shape) {
  return text(shape.height, "x", shape.width, "x", shape.channels);
}

}  // namespace

Model load_segmenter(const std::string& path) {
  infer::Graph graph = infer::read_model(path);
  const Shape input = graph.shape(graph.input);
  const Shape output = graph.shape(graph.outputs.front().value);
  if (graph.outputs.size() != 1 || !is_picture(input, 3) || !is_picture(output, 1)) {
    throw Error(Fault::model, "The model ", path, " is not supported as a segmenter: it takes ",
                describe(input), " and has ", graph.outputs.size(), " outputs, the first ",
                describe(output),
                ". Use a model that takes an RGB picture and gives one probability a pixel, such "
                "as those from tools/fetch-models.");
  }
  infer::optimise(graph);
  return std::make_shared<const infer::Graph>(std::move(graph));
}

MaskNetwork::MaskNetwork(Backend& backend, Model model)
    : model_(std::move(model)),
      network_(backend, *model_),
      outputs_([&backend](size_t size) { return backend.allocate(size); }) {}

Size MaskNetwork::input_size() const { return size_of(network_.input()); }
Size MaskNetwork::output_size() const { return size_of(network_.outputs().front()); }

SampleArea MaskNetwork::sample(const Frame& frame, const Crop& crop) const {
  return {frame, crop, network_.arena(), network_.input().offset, input_size()};
}

Grid MaskNetwork::run(std::vector<Command>& commands) {
  const Tensor& output = network_.outputs().front();
  // The next frame overwrites the arena, while this mask may be queued anywhere downstream.
  Grid grid{outputs_.take(output.bytes()), output_size()};
  commands.emplace_back(network_.run());
  commands.emplace_back(CopyBytes{network_.arena(), output.offset, grid.buffer, output.bytes()});
  return grid;
}

Grid Recomputer::recompute(const Inference& inference) {
  // Enough for the two automatic models of two segmenters.
  constexpr size_t kMostNetworks = 4;
  auto network = std::find_if(networks_.begin(), networks_.end(), [&](const MaskNetwork& each) {
    return each.model() == inference.model;
  });
  if (network == networks_.end()) {
    if (networks_.size() == kMostNetworks) networks_.erase(networks_.begin());
    network = networks_.emplace(networks_.end(), backend_, inference.model);
  }
  std::vector<Command> commands{network->sample(inference.source, inference.crop)};
  Grid output = network->run(commands);
  backend_.submit(commands);
  return output;
}

}  // namespace cameo::vision
