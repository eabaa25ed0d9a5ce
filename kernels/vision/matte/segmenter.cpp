#include "kernels/vision/matte/segmenter.h"

namespace cameo::vision {

Segmenter::Segmenter(Backend& backend, Model model)
    : backend_(backend),
      network_(backend, std::move(model)),
      host_frames_(allocate_host),
      device_frames_([&backend](size_t size) { return backend.allocate(size); }) {}

Segmentation Segmenter::segment(const Frame& frame, bool keep_inference) {
  std::vector<Command> commands;
  const Crop crop{.size = frame.size, .orientation = {}};
  const Grid output = network_.run(frame, crop, commands);
  Segmentation result{{output, crop.to_frame(output.size)}, nullptr};
  if (keep_inference) {
    result.inference =
        std::make_shared<Inference>(Inference{keep(frame, commands), crop, network_.model(), output,
                                              backend_.device_name(), backend_.driver_name()});
  }
  backend_.submit(commands);
  return result;
}

// A frame in host memory is copied there, so that a fault in its upload shows.
Frame Segmenter::keep(const Frame& frame, std::vector<Command>& commands) {
  constexpr int kAlignment = 4;
  const bool on_device = frame.planes[0].buffer->gpu() != nullptr;
  Frame copy = (on_device ? device_frames_ : host_frames_).take_frame(frame, kAlignment);
  if (on_device) {
    commands.emplace_back(CopyFrame{frame, copy});
  } else {
    copy_rows(frame, copy);
  }
  return copy;
}

}  // namespace cameo::vision
