#include "kernels/vision/common/mask_network.h"

#include "kernels/vision/common/model_input.h"

namespace cameo::vision {
namespace {

Size size_of(const Shape& shape) { return {shape.width, shape.height}; }

}  // namespace

MaskNetwork::MaskNetwork(Backend& backend, Model model)
    : model_(std::move(model)), network_(backend, *model_), outputs_(backend.allocator()) {}

Size MaskNetwork::input_size() const { return size_of(network_.input()); }
Size MaskNetwork::output_size() const { return size_of(network_.outputs().front()); }

SampleArea MaskNetwork::sample(const Pyramid& frame, const Crop& crop, float gain,
                               std::vector<Command>& commands) const {
  SampleArea sample{frame.level_for(crop, input_size()),
                    crop,
                    network_.arena(),
                    network_.input().offset,
                    input_size(),
                    gain};
  add_model_input(sample, commands);
  return sample;
}

Grid MaskNetwork::run(std::vector<Command>& commands) {
  network_.add_run(commands);
  return {copy_of(network_.outputs().front(), commands), output_size()};
}

std::optional<Foreground> MaskNetwork::foreground(float gain, std::vector<Command>& commands) {
  if (!is_matting(*model_)) return std::nullopt;
  const Grid colours{outputs_.take(mask_bytes(output_size())), output_size()};
  commands.emplace_back(Paint{network_.arena(), network_.outputs()[1].offset, 3, 0, gain, colours});
  return Foreground{colours.buffer, copy_of(network_.outputs()[2], commands)};
}

// The next frame overwrites the arena, while this mask may be queued anywhere downstream.
BufferPtr MaskNetwork::copy_of(const Tensor& output, std::vector<Command>& commands) {
  BufferPtr copy = outputs_.take(output.bytes());
  commands.emplace_back(CopyBytes{network_.arena(), output.offset, copy, output.bytes()});
  return copy;
}

}  // namespace cameo::vision
