// cameosegment: attaches a mask of the people to each frame, and leaves the pixels alone.
#include <atomic>
#include <map>
#include <optional>

#include "elements/elements.h"
#include "elements/support/analyser.h"
#include "elements/support/log.h"
#include "elements/support/model_path.h"
#include "elements/support/verify_query.h"
#include "kernels/core/error.h"
#include "kernels/vision/matte/segmenter.h"

namespace cameo {
namespace {

struct SegmentSettings : EngineSettings {
  std::string model = "auto";
  double smoothing = 0;
  bool zoom = false;
  uint32_t interval = 1;
};

// 4:3 lies halfway between the two models' shapes.
std::string automatic_model(const GstVideoInfo& info) {
  const bool wide = int64_t{3} * info.width * info.par_n > int64_t{4} * info.height * info.par_d;
  return wide ? "landscape" : "general";
}

std::string path_of(const std::string& model) {
  if (model == "general") return find_model("selfie_segmentation.tflite");
  if (model == "landscape") return find_model("selfie_segmentation_landscape.tflite");
  return model_file(model, "auto, general, landscape");
}

struct SegmentState {
  std::string requested_model;
  std::map<std::string, vision::Model> graphs;
  std::string model;  // The one in use.
  std::optional<vision::Segmenter> segmenter;
  std::optional<MaskRecord> last;
  uint32_t verify_interval = 0;
  bool owes_inference = false;
  uint64_t frames = 0;

  const vision::Model& graph(const std::string& name) {
    if (!graphs.contains(name)) graphs.emplace(name, vision::load_segmenter(path_of(name)));
    return graphs.at(name);
  }

  // The frames' shape is not known yet, so only the lack of both models is an error.
  void load_automatic_models() {
    bool found = false;
    for (const std::string name : {"landscape", "general"}) {
      try {
        graph(name);
        found = true;
      } catch (const Error& error) {
        if (error.fault() != Fault::not_found || (!found && name == "general")) throw;
      }
    }
  }
};

class Segment : public Analyser<Segment, SegmentSettings, SegmentState> {
 public:
  static constexpr const char* kTypeName = "GstCameoSegment";

  static void describe(PropertyTable<Settings>& table) {
    describe_engine(table);
    table.string("model", "auto (by the frame's shape), general, landscape, or a .tflite file",
                 &Settings::model, Change::at_start);
    table.real("smoothing", "Steadies the mask over time; this release takes only 0",
               &Settings::smoothing, 0, 1, Change::at_start);
    table.flag("zoom", "Runs the model on a crop around the people; this release takes only false",
               &Settings::zoom, Change::at_start);
    table.count("interval", "The model runs on every Nth frame, and its mask is reused in between",
                &Settings::interval, 1, 1000, Change::any_time);
  }

  static void init_class(ParentClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Cameo person segmenter", "Filter/Analyzer/Video",
        "Attaches a mask of the people to each frame", "The Cameo authors");
    bind_analyser(klass);
    Shell<Segment>::bind<&Segment::src_event>(klass->src_event);
  }

  using Analyser::Analyser;

  static std::unique_ptr<SegmentState> create_state(const Settings& chosen) {
    if (chosen.smoothing != 0 || chosen.zoom) {
      throw Error(Fault::settings, "This release has no ", chosen.zoom ? "zoom" : "smoothing",
                  ". Set ", chosen.zoom ? "zoom=false." : "smoothing=0.");
    }
    auto state = std::make_unique<SegmentState>();
    state->requested_model = chosen.model;
    if (chosen.model == "auto") {
      state->load_automatic_models();
    } else {
      state->graph(chosen.model);
    }
    return state;
  }

  void configure(const VideoInfo& video) {
    SegmentState& current = state();
    const std::string model =
        current.requested_model == "auto" ? automatic_model(video.gst) : current.requested_model;
    if (std::exchange(current.model, model) != model) current.segmenter.reset();
    segmenter();
    current.last.reset();
    downstream_changed_ = true;
  }

  void forget_backend() { state().segmenter.reset(); }

  void analyse(GstBuffer* buffer, const Frame& frame, GstCameoFrameId source) {
    SegmentState& current = state();
    if (downstream_changed_.exchange(false)) {
      current.verify_interval = ask_verify_interval(base()->srcpad);
    }
    if (current.verify_interval != 0 && current.frames % current.verify_interval == 0) {
      current.owes_inference = true;
    }
    ++current.frames;
    if (current.last && current.last->age + 1 < settings().interval) {
      ++current.last->age;
      attach_mask(buffer, *current.last);
      return;
    }
    auto [mask, inference] =
        segmenter().segment(frame, std::exchange(current.owes_inference, false));
    current.last = {mask, frame.size, name(), source};
    attach_mask(buffer, *current.last)->record.inference = std::move(inference);
  }

 private:
  bool src_event(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) downstream_changed_ = true;
    return parent()->src_event(base(), event);
  }

  vision::Segmenter& segmenter() {
    SegmentState& current = state();
    if (!current.segmenter) {
      current.segmenter.emplace(engine().backend(), current.graph(current.model));
      GST_INFO_OBJECT(element(), "Using the model %s", current.model.c_str());
    }
    return *current.segmenter;
  }

  std::atomic<bool> downstream_changed_{true};
};

}  // namespace

GType segment_type() { return Shell<Segment>::type(); }

}  // namespace cameo
