#include "kernels/vision/matte/segmenter.h"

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

infer::Graph load_segmenter(const std::string& path) {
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
  return graph;
}

Segmenter::Segmenter(Backend& backend, infer::Graph model)
    : backend_(backend),
      network_(backend, std::move(model)),
      masks_([&backend](size_t size) { return backend.allocate(size); }) {}

Mask Segmenter::segment(const Frame& frame) {
  const Tensor& input = network_.input();
  const Tensor& output = network_.outputs().front();
  // The next frame overwrites the arena, while this mask may be queued anywhere downstream.
  const Grid grid{masks_.take(output.bytes()), size_of(output)};
  backend_.submit(std::array<Command, 3>{
      Sample{frame, network_.arena(), input.offset, size_of(input)}, network_.run(),
      CopyBytes{network_.arena(), output.offset, grid.buffer, output.bytes()}});
  return {grid, Affine::stretch(grid.size, frame.size)};
}

}  // namespace cameo::vision
