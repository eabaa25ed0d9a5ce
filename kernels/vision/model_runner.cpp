#include "kernels/vision/model_runner.h"

#include "kernels/core/error.h"
#include "kernels/infer/passes.h"
#include "kernels/infer/pictures.h"
#include "kernels/infer/tflite/reader.h"
#include "kernels/vision/model_input.h"
#include "kernels/vision/shared_model.h"

namespace cameo::vision {

PictureModel PictureModel::load(const std::string& path, const infer::Limits& limits,
                                std::optional<Bounds> range) {
  PictureModel model{infer::read_model(path, limits)};
  model.levels = infer::take_pictures(model.graph, range);
  infer::optimise(model.graph);
  return model;
}

std::shared_ptr<const PictureModel> PictureModel::share(const std::string& path,
                                                        const infer::Limits& limits,
                                                        std::optional<Bounds> range, bool draws,
                                                        std::optional<Bounds> levels) {
  return share_model(path, text(recipe_of(limits), recipe_of(range), draws, recipe_of(levels)),
                     [&] {
                       PictureModel model = load(path, limits, range);
                       if (draws) model.keep_picture(levels);
                       return model;
                     });
}

void PictureModel::keep_picture(std::optional<Bounds> given) {
  for (infer::Output output : graph.outputs) {
    const std::optional<int> picture = infer::as_picture(graph, output.value);
    const int channels = picture ? graph.shape(*picture).channels : 0;
    if (channels != 1 && channels != 3 && channels != 4) continue;
    levels = given.value_or(infer::range_of_codes(output).value_or(levels));
    output.value = *picture;
    graph.outputs = {output};
    infer::optimise(graph);
    return;
  }
  throw Error(Fault::model, "The model ", graph.origin,
              " has no output that is a picture of 1, 3 or 4 channels; the first is ",
              infer::describe(graph.outputs.front().dimensions), ". Set output=tensors.");
}

ModelRunner::ModelRunner(Backend& backend, const PictureModel& model)
    : backend_(backend),
      network_(backend, model.graph),
      levels_(model.levels),
      outputs_([&backend](size_t size) { return backend.allocate(size); }),
      converter_(backend, Fit::stretch) {}

std::vector<Command> ModelRunner::run(const Frame& frame, Orientation orientation) const {
  const Tensor& input = network_.input();
  std::vector<Command> commands;
  add_model_input(SampleArea{frame,
                             {0, 0, frame.size, orientation},
                             network_.arena(),
                             input.offset,
                             {input.width, input.height}},
                  commands);
  commands.emplace_back(network_.run());
  return commands;
}

std::vector<BufferPtr> ModelRunner::compute(const Frame& frame, Orientation orientation) {
  std::vector<Command> commands = run(frame, orientation);
  std::vector<BufferPtr> results;
  for (const Tensor& output : network_.outputs()) {
    results.push_back(outputs_.take(output.bytes()));
    commands.emplace_back(
        CopyBytes{network_.arena(), output.offset, results.back(), output.bytes()});
  }
  backend_.submit(commands);
  return results;
}

void ModelRunner::draw(const Frame& frame, const Frame& to) {
  std::vector<Command> commands = run(frame, {});
  const Tensor& output = network_.outputs().front();
  const Size size{output.width, output.height};
  const Grid pixels{painted_.reserve(backend_, mask_bytes(size)), size};
  commands.emplace_back(
      Paint{network_.arena(), output.offset, output.channels, levels_.low, levels_.high, pixels});
  const Frame painted{{find_format(output.channels == 4 ? "RGBA" : "RGBx"), size},
                      {{{pixels.buffer, 0, 4 * size.width}}}};
  converter_.convert(
      painted, to, to.format->has_alpha ? Convert::Alpha::keep : Convert::Alpha::flatten, commands);
  backend_.submit(commands);
}

}  // namespace cameo::vision
