// cameopose: attaches the landmarks, and on request the mask, of the people in each frame.
#include <optional>

#include "elements/common/results/finder.h"
#include "elements/common/results/pyramids.h"
#include "elements/common/results/report_file.h"
#include "elements/common/shell/analyser.h"
#include "elements/elements.h"
#include "elements/pose/report.h"
#include "kernels/vision/common/model_path.h"
#include "kernels/vision/common/shared_model.h"
#include "kernels/vision/pose/pose_tracker.h"

namespace cameo {
namespace {

struct PoseSettings : EngineSettings, vision::Tracking {
  std::string model = "full";
  bool mask = false;
  std::string location;
  bool post_messages = false;
};

struct PoseState {
  explicit PoseState(Finder own) : finder(std::move(own)) {}

  Finder finder;
  PyramidSource pyramids;
  std::shared_ptr<const nn::Graph> detector;
  std::shared_ptr<const nn::Graph> landmarker;
  bool mask = false;
  std::optional<ReportFile> file;
  OnBackend<vision::PoseTracker> tracker;
  Arrivals arrivals;
};

class PoseElement : public Analyser<PoseElement, PoseSettings, PoseState> {
 public:
  static constexpr const char* kTypeName = "GstCameoPose";

  static void describe(PropertyTable<Settings>& table) {
    describe_engine(table);
    describe_inference(table);
    table.string("model", "lite, full, heavy, or a .tflite file", &Settings::model,
                 Change::at_start);
    table.count("max-poses", "How many people to track", &Settings::max_poses, 1, kMaxPoses,
                Change::any_time);
    table.flag("mask", "Attaches a mask of the tracked people", &Settings::mask, Change::at_start);
    table.flag("smoothing", "Steadies landmarks and masks over time", &Settings::smoothing,
               Change::any_time);
    table.real("min-detection-confidence", "The detector's score from which a person is looked at",
               &Settings::min_detection_confidence, 0, 1, Change::any_time);
    table.real("min-tracking-confidence",
               "The confidence in a tracked person below which they are dropped",
               &Settings::min_tracking_confidence, 0, 1, Change::any_time);
    table.count("detect-interval",
                "Frames between runs of the detector, while there is room for more people",
                &Settings::detect_interval, 1, 1000, Change::any_time);
    table.string("location", "A file for the poses, as JSON Lines (empty = none)",
                 &Settings::location, Change::at_start);
    table.flag("post-messages", "Posts a cameo-pose message for each frame",
               &Settings::post_messages, Change::any_time);
  }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo pose tracker", "Filter/Analyzer/Video",
                    "Attaches the landmarks of the people to each frame");
    bind_analyser(klass);
  }

  explicit PoseElement(GstBaseTransform* base) : Analyser(base) {
    stats().add("detections", 0);
    stats().add("searches", 0);
  }

  std::unique_ptr<PoseState> create_state(const Settings& chosen) {
    auto state = std::make_unique<PoseState>(Finder(element(), engine(), stats()));
    const nn::Limits limits{.memory_bytes = chosen.max_memory_bytes()};
    state->landmarker = vision::load_landmarker(
        vision::model_file(chosen.model, vision::kLandmarkers), limits, chosen.mask);
    const std::string detector = vision::model_file("detector");
    state->detector = vision::share_model(detector, "detector" + vision::recipe_of(limits), [&] {
      return vision::load_pose_detector(detector, limits);
    });
    state->mask = chosen.mask;
    if (!chosen.location.empty()) state->file.emplace(element(), chosen.location);
    return state;
  }

  void configure(const VideoInfo& video) {
    state().finder.prepare(video.frame);
    tracker().prepare(video.frame, settings());
    state().pyramids.prepare(engine(), video.frame);
  }

  void analyse(GstBuffer* buffer, const Frame& frame, GstCameoFrameId source) {
    const Settings current = settings();
    if (GST_BUFFER_IS_DISCONT(buffer)) tracker().reset_filters();
    const vision::Pyramid pyramid =
        state().pyramids.share(buffer, frame, engine(), downstream_needs());
    const auto found = state().finder.find(buffer, pyramid, source, seconds(),
                                           {orientation(), effort_for(downstream_needs())});
    vision::Tracked people = tracker().track(frame, orientation(), seconds(), *found, current);
    if (people.detected) stats().add("detections", 1);

    const PoseReport report{{frame_number(), GST_BUFFER_PTS(buffer), frame.size}, people.poses};
    if (state().file) state().file->write(report.to_json());
    if (current.post_messages) {
      gst_element_post_message(
          element(), gst_message_new_element(GST_OBJECT(element()), report.to_structure()));
    }
    report.attach_boxes(buffer, state().arrivals);
    if (people.mask) {
      attach_analytics_mask(buffer, *people.mask, frame.size);
      attach_mask(buffer, {std::move(*people.mask), frame.size, name(), source});
    }
    attach_poses(buffer, {std::move(people.poses), frame.size, source});
  }

  Needs needs() const { return {.uses = Needs::kPyramid | (reports() ? Needs::kObjects : 0)}; }
  guint results() const { return Needs::kPoses | (state().mask ? Needs::kMasks : 0); }
  void rest() {
    state().finder.restart();
    if (state().tracker.peek() != nullptr) tracker().drop_tracks();
  }

  void follow(GstEvent* event) {
    state().finder.follow(event);
    if (state().tracker.peek() == nullptr) return;
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) tracker().drop_tracks();
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START) tracker().forget_people();
  }

 private:
  vision::PoseTracker& tracker() {
    PoseState& current = state();
    // The tracker on a new back end goes on with the ids of the last.
    const vision::PoseTracker* last = current.tracker.peek();
    return current.tracker.get(engine(), *current.detector, *current.landmarker, current.mask,
                               last != nullptr ? last->next_id() : 0);
  }
};

}  // namespace

GType pose_type() { return Shell<PoseElement>::type(); }

}  // namespace cameo
