// Makes a mask of the people in each frame of a stream.
#pragma once

#include <optional>

#include "kernels/vision/common/mask_network.h"
#include "kernels/vision/segment/model.h"
#include "kernels/vision/segment/shot.h"

namespace cameo::vision {

// The first two may be the same.
struct Models {
  Model wide;    // For crops that are wider than 4:3.
  Model narrow;  // For the others.
  // A landmark model with its mask, for whole figures that the others are unsure of. It may be
  // null.
  std::shared_ptr<const nn::Graph> pose = nullptr;
};

// Whom a mask shows.
enum class Selection {
  anything,       // All that the model marks. Only the detections' cuts and gain are used.
  anything_else,  // The detected people, or while there are none, all that the model marks.
  everybody,
  main_person,
};

// Any of these may change from frame to frame.
struct SegmentOptions {
  // Without them the model sees the whole frame as it is, and nothing waits for the back end.
  const Detections* detections = nullptr;
  Selection selection = Selection::everybody;
  double smoothing = 0;
  Orientation orientation;
  bool keep_inference = false;
};

struct Segmentation {
  Mask mask;                                   // On the back end.
  std::shared_ptr<const Outline> outline;      // Only with detections.
  std::shared_ptr<const Inference> inference;  // Only if it was asked for, and a selfie model ran.
};

class Segmenter {
 public:
  Segmenter(Backend& backend, Models models);

  // Compiles all that such frames need, which otherwise happens at its first use.
  void prepare(const FrameInfo& info, Orientation orientation, bool zoom);
  // It makes the frame's levels if they are missing.
  Segmentation segment(const Pyramid& frame, const SegmentOptions& options);
  // Forgets earlier frames, so that the next one is treated as the first.
  void reset();

 private:
  // One frame's work.
  struct Pass {
    Pyramid frame;
    const SegmentOptions& options;
    Canvas canvas;
    float gain = 1;
    std::vector<Command> commands;
    std::shared_ptr<const Inference> inference;
  };

  RegionTracker fresh_tracker(const Canvas& canvas) const;
  void run_whole_frame(Pass& pass);
  void plan_shots(const Pass& pass);
  void run_shots(Pass& pass);
  void run_selfie(Pass& pass, Shot& shot);
  bool run_pose(Pass& pass, Shot& shot, Region region);
  void try_pose(Pass& pass, Shot& shot);
  void look_at_whole_frame(Pass& pass, Shot& shot);
  void read_blocks(Pass& pass, std::span<Shot* const> shots);
  Mask join(Pass& pass);
  Outline outline(const Pass& pass) const;

  MaskNetwork& network_for(const Canvas& canvas, const Crop& crop);
  MaskNetwork& network_of(const Model& model);
  Landmarker& landmarker();
  Frame keep(const Frame& frame, std::vector<Command>& commands);

  Backend& backend_;
  Models models_;
  std::array<std::optional<MaskNetwork>, 2> networks_;
  std::optional<Landmarker> landmarker_;
  PyramidMaker pyramids_;
  BufferPool host_memory_, device_memory_;
  WorkingMemory halves_;
  Grid nobody_;
  std::optional<Canvas> canvas_;
  std::vector<Shot> shots_;
};

}  // namespace cameo::vision
