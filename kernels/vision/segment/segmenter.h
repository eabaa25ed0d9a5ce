// Finds the people in a stream of frames.
#pragma once

#include <optional>

#include "kernels/vision/common/mask_network.h"
#include "kernels/vision/common/masks.h"
#include "kernels/vision/segment/model.h"
#include "kernels/vision/segment/region_tracker.h"

namespace cameo::vision {

// The two models may be the same.
struct Models {
  Model wide;    // For crops that are wider than 4:3.
  Model narrow;  // For the others.
};

// Any of these may change from frame to frame.
struct SegmentOptions {
  bool zoom = false;
  double smoothing = 0;
  Orientation orientation;
  bool keep_inference = false;
};

struct Segmentation {
  Mask mask;                                   // On the back end, at the model's size.
  std::shared_ptr<const Inference> inference;  // Only if it was asked for.
};

class Segmenter {
 public:
  Segmenter(Backend& backend, Models models);

  // Compiles all that such frames need, which otherwise happens at its first use.
  void prepare(const FrameInfo& info, const SegmentOptions& options);
  Segmentation segment(const Frame& frame, const SegmentOptions& options);
  // Forgets earlier frames, so that the next one is treated as the first.
  void reset();

 private:
  // All that zoom reads back from a run.
  struct Report {
    Changes::Totals totals;
    FindPeople::Extent people;
    FindPeople::Extent in_full_frame;
  };

  // The last run.
  struct History {
    Crop crop;
    Grid mask;
    std::optional<Size> compared;    // In blocks.
    std::optional<Size> full_frame;  // The size of its mask.
    bool unread = false;             // Its report.
  };

  MaskNetwork& network_for(const Canvas& canvas, const Crop& crop);
  MaskNetwork& network_of(const Model& model);
  Segmentation run(const Frame& frame, const SegmentOptions& options, RegionTracker& tracker);
  bool follow(History& last, RegionTracker& tracker);
  Frame keep(const Frame& frame, std::vector<Command>& commands);

  Backend& backend_;
  Models models_;
  std::array<std::optional<MaskNetwork>, 2> networks_;
  BufferPool host_memory_, device_memory_;
  WorkingMemory changes_;
  BufferPtr report_;
  std::optional<RegionTracker> tracker_;
  std::optional<History> history_;
};

}  // namespace cameo::vision
