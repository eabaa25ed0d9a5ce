#include "elements/common/results/finder.h"

#include "elements/common/shell/log.h"
#include "kernels/vision/common/model_path.h"

namespace cameo {

vision::DetectionModels standard_detectors(const EngineSettings& settings) {
  const nn::Limits limits{.memory_bytes = settings.max_memory_bytes()};
  return {vision::load_detection_model(vision::model_file("bodies"), limits),
          vision::load_detection_model(vision::model_file("faces"), limits)};
}

vision::ObjectTracker& Finder::tracker() {
  if (tracker_) return *tracker_;
  try {
    return tracker_.emplace(standard_detectors(engine_.settings()));
  } catch (const Error& error) {
    if (error.fault() != Fault::not_found) throw;
    missing_ = error.what();
    return tracker_.emplace(vision::DetectionModels{});
  }
}

void Finder::prepare(const FrameInfo& info) {
  tracker().restart();
  tracker().prepare(detectors(), info);
}

void Finder::restart() {
  if (tracker_) tracker_->restart();
}

void Finder::follow(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) restart();
  if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START && tracker_) tracker_->forget_people();
}

Detections Finder::detect(const vision::Pyramid& frame, double seconds,
                          const vision::DetectOptions& options) {
  Detections found = tracker().track(detectors(), frame, seconds, options);
  found.blind = missing_;
  if (found.searched) stats_.add("searches", 1);
  return found;
}

std::shared_ptr<const Detections> Finder::find(GstBuffer* buffer, const vision::Pyramid& frame,
                                               GstCameoFrameId source, double seconds,
                                               const vision::DetectOptions& options) {
  // A cameodetect may have a model that knows no people.
  if (const ObjectRecord* known = detections_on(buffer, frame.size);
      known != nullptr && (known->found->blind.empty() || !known->requested)) {
    restart();
    return known->found;
  }
  auto found = std::make_shared<const Detections>(detect(frame, seconds, options));
  attach_objects(buffer, {found, frame.size, source});
  if (!missing_.empty() && !std::exchange(warned_, true)) {
    GST_ELEMENT_WARNING(element_, RESOURCE, NOT_FOUND,
                        ("Only people near the camera will be found. %s", missing_.c_str()),
                        (nullptr));
  }
  return found;
}

}  // namespace cameo
