#include "kernels/vision/segment/segmenter.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "kernels/core/log.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/vision/common/warm_up.h"

namespace cameo::vision {
namespace {

double shape_of(const Model& model) {
  const Shape input = model->shape(model->input);
  return static_cast<double>(input.width) / input.height;
}

// The earlier mask's part where the picture is still. It stays below 1, so that no error lasts.
float hold_for(double smoothing) {
  constexpr double kMost = 0.97;
  return static_cast<float>(std::min(1 - (1 - smoothing) * (1 - smoothing), kMost));
}

}  // namespace

Segmenter::Segmenter(Backend& backend, Models models)
    : backend_(backend),
      models_(std::move(models)),
      host_memory_(allocate_host),
      device_memory_(backend.allocator()),
      report_(backend.allocate(sizeof(Report))) {}

void Segmenter::prepare(const FrameInfo& info, const SegmentOptions& options) {
  const Canvas canvas{info.size, info.pixel_aspect, options.orientation};
  network_for(canvas, canvas.whole());
  if (options.zoom) {
    network_of(models_.wide);
    network_of(models_.narrow);
  }
  warm_up(backend_, info, [&](const Frame& frame) {
    RegionTracker tracker(canvas, {shape_of(models_.wide), shape_of(models_.narrow)});
    history_.reset();
    // Smoothing starts with the second frame.
    run(frame, options, tracker);
    run(frame, options, tracker);
    std::vector<Command> commands;
    for (std::optional<MaskNetwork>& network : networks_) {
      if (network) network->run(commands);
    }
    backend_.submit(commands);
    reset();
  });
}

void Segmenter::reset() {
  tracker_.reset();
  history_.reset();
}

Segmentation Segmenter::segment(const Frame& frame, const SegmentOptions& options) {
  const Canvas canvas{frame.size, frame.pixel_aspect, options.orientation};
  if (!tracker_ || tracker_->canvas() != canvas) {
    history_.reset();
    tracker_.emplace(canvas,
                     RegionTracker::Shapes{shape_of(models_.wide), shape_of(models_.narrow)});
  }
  RegionTracker& tracker = *tracker_;
  if (!options.zoom) {
    tracker.start_scene();
  } else if (history_ && history_->unread) {
    follow(*history_, tracker);
  }

  Segmentation result = run(frame, options, tracker);
  // A run on the whole frame is always right, so its report can wait for the next frame. A crop is
  // wrong after a scene cut, and that must not show even once.
  if (tracker.zoomed() && history_ && !follow(*history_, tracker)) {
    history_.reset();
    result = run(frame, options, tracker);
  }
  return result;
}

Segmentation Segmenter::run(const Frame& frame, const SegmentOptions& options,
                            RegionTracker& tracker) {
  const Crop crop = tracker.crop();
  MaskNetwork& network = network_for(tracker.canvas(), crop);
  std::vector<Command> commands;
  const SampleArea sample = network.sample(frame, crop, commands);
  History next{.crop = crop, .unread = options.zoom};

  const bool continues = history_ && history_->crop == crop && history_->compared;
  Changes changes{nullptr, Changes::blocks_of(sample.size)};
  if (options.zoom || options.smoothing > 0) {
    changes.buffer = changes_.reserve(backend_, changes.bytes());
    commands.emplace_back(
        DetectChanges{sample.to, sample.to_offset, sample.size, changes, !continues});
    next.compared = changes.blocks;
  }
  const Grid output = network.run(commands);
  next.mask = output;
  if (options.smoothing > 0 && continues) {
    next.mask.buffer = device_memory_.take(mask_bytes(output.size));
    commands.emplace_back(
        TemporalFilter{output, history_->mask, changes, hold_for(options.smoothing), next.mask});
  }

  if (options.zoom) {
    commands.emplace_back(
        CopyBytes{changes.buffer, 0, report_, sizeof(Changes::Totals), offsetof(Report, totals)});
    commands.emplace_back(FindPeople{next.mask, report_, offsetof(Report, people)});
  }
  if (tracker.wants_full_frame()) {
    const Crop whole = tracker.canvas().whole();
    MaskNetwork& full_frame = network_for(tracker.canvas(), whole);
    full_frame.sample(frame, whole, commands);
    const Grid seen = full_frame.run(commands);
    commands.emplace_back(FindPeople{seen, report_, offsetof(Report, in_full_frame)});
    next.full_frame = seen.size;
  }

  Segmentation result{{next.mask, crop.to_frame(output.size)}, nullptr};
  if (options.keep_inference) {
    result.inference =
        std::make_shared<Inference>(Inference{keep(frame, commands), crop, network.model(), output,
                                              backend_.device_name(), backend_.driver_name()});
  }
  history_.reset();
  backend_.submit(commands);
  history_ = std::move(next);
  return result;
}

// Reads the last run's report. Returns false if the crop has lost its people.
bool Segmenter::follow(History& last, RegionTracker& tracker) {
  Report report{};
  std::memcpy(&report, report_->map(Access::read), sizeof(report));
  last.unread = false;
  const bool zoomed = tracker.zoomed();
  const Box people = Box::of(report.people, last.mask.size, last.crop);
  if (last.compared && report.totals.cut(*last.compared) >= 1) {
    CAMEO_LOG(debug, "A scene cut: zoom starts again from the whole frame");
    tracker.start_scene();
    if (zoomed) return false;
  } else if (zoomed && people.empty()) {
    CAMEO_LOG(debug, "Nobody is in the crop: the whole frame is segmented instead");
    tracker.give_up();
    return false;
  }
  std::optional<Box> in_full_frame;
  if (last.full_frame)
    in_full_frame = Box::of(report.in_full_frame, *last.full_frame, tracker.canvas().whole());
  tracker.follow(people, in_full_frame);
  if (const Crop& crop = tracker.crop(); crop != last.crop) {
    CAMEO_LOG(debug, "The crop becomes ", crop.size.width, "x", crop.size.height, " at ", crop.left,
              ",", crop.top);
  }
  return true;
}

MaskNetwork& Segmenter::network_for(const Canvas& canvas, const Crop& crop) {
  return network_of(canvas.is_wide(crop.size.width, crop.size.height) ? models_.wide
                                                                      : models_.narrow);
}

MaskNetwork& Segmenter::network_of(const Model& model) {
  std::optional<MaskNetwork>& network = networks_[model == models_.wide ? 0 : 1];
  return network ? *network : network.emplace(backend_, model);
}

// A frame in host memory is copied there, so that a fault in its upload shows.
Frame Segmenter::keep(const Frame& frame, std::vector<Command>& commands) {
  constexpr int kAlignment = 4;
  const bool on_device = frame.planes[0].buffer->gpu() != nullptr;
  Frame copy = (on_device ? device_memory_ : host_memory_).take_frame(frame, kAlignment);
  if (on_device) {
    commands.emplace_back(CopyFrame{frame, copy});
  } else {
    copy_rows(frame, copy);
  }
  return copy;
}

}  // namespace cameo::vision
