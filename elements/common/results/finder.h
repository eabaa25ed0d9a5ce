// Gives an element a frame's detections: those of an earlier element, or else its own.
#pragma once

#include "elements/common/results/needs_query.h"
#include "elements/common/shell/engine.h"
#include "kernels/vision/detect/object_tracker.h"
#include "lib/metas.h"

namespace cameo {

// Loads the standard detectors. Throws if one is missing.
vision::DetectionModels standard_detectors(const EngineSettings& settings);

inline vision::Effort effort_for(const Needs& needs) {
  return needs.thorough ? vision::Effort::thorough : vision::Effort::sparing;
}

// It lasts for one run of the stream.
class Finder {
 public:
  // The standard models are loaded when they are first needed. If they are missing, that gives one
  // warning and blind detections.
  Finder(GstElement* element, Engine& engine, Stats& stats)
      : element_(element), engine_(engine), stats_(stats) {}
  void use(vision::ObjectTracker tracker) { tracker_ = std::move(tracker); }

  void prepare(const FrameInfo& info);
  // Takes the events that come between frames.
  void follow(GstEvent* event);
  // Has the next frame searched in full.
  void restart();

  // Runs the element's own tracker.
  Detections detect(const vision::Pyramid& frame, double seconds,
                    const vision::DetectOptions& options);
  // Returns the detections on a writable buffer, and attaches its own if there are none.
  std::shared_ptr<const Detections> find(GstBuffer* buffer, const vision::Pyramid& frame,
                                         GstCameoFrameId source, double seconds,
                                         const vision::DetectOptions& options);

 private:
  vision::ObjectTracker& tracker();
  vision::Detectors& detectors() { return detectors_.get(engine_, tracker().models()); }

  GstElement* element_;
  Engine& engine_;
  Stats& stats_;
  std::optional<vision::ObjectTracker> tracker_;
  OnBackend<vision::Detectors> detectors_;
  std::string missing_;  // The error of loading the standard models.
  bool warned_ = false;
};

}  // namespace cameo
