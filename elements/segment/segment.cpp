// cameosegment: attaches a mask of the people to each frame, and leaves the pixels alone.
#include <optional>

#include "elements/common/results/analytics.h"
#include "elements/common/results/finder.h"
#include "elements/common/results/pyramids.h"
#include "elements/common/shell/analyser.h"
#include "elements/common/shell/model_settings.h"
#include "elements/elements.h"
#include "kernels/core/error.h"
#include "kernels/ops/backends.h"
#include "kernels/vision/common/model_input.h"
#include "kernels/vision/common/model_path.h"
#include "kernels/vision/segment/segmenter.h"

namespace cameo {
namespace {

enum class Whom { all, main };

struct SegmentSettings : ModelSettings {
  std::string model = "auto";
  vision::Scores scores = vision::Scores::automatic;
  int person_class = vision::ModelOptions::kAutomatic;
  double smoothing = 0.7;
  bool zoom = true;
  Whom people = Whom::all;
  uint32_t interval = 1;
};

vision::Model load(const std::string& name, const SegmentSettings& chosen,
                   std::optional<Size> preferred_size = {}) {
  const std::unique_ptr<Backend> trial = cpu::create_backend(1);
  vision::ModelOptions options{chosen.limits(), chosen.colours(), chosen.scores,
                               chosen.person_class, trial.get()};
  if (preferred_size) options.limits.preferred_size = *preferred_size;
  return vision::load_segmenter(vision::model_file(name, vision::kSegmenters), options);
}

// Null if the file is missing.
vision::Model load_if_found(const std::string& name, const SegmentSettings& chosen) try {
  return load(name, chosen);
} catch (const Error& error) {
  if (error.fault() != Fault::not_found) throw;
  return nullptr;
}

// Null if the file is missing.
std::shared_ptr<const nn::Graph> load_pose_model(const SegmentSettings& chosen) try {
  return vision::load_landmarker(vision::model_file("lite"),
                                 {.memory_bytes = chosen.max_memory_bytes()}, true);
} catch (const Error& error) {
  if (error.fault() != Fault::not_found) throw;
  return nullptr;
}

// Another model may mark things that are not people, and the detector must not take those away.
vision::Selection selection_of(const SegmentSettings& chosen, const Detections& found) {
  using vision::Selection;
  if (!found.blind.empty() || chosen.person_class != vision::ModelOptions::kAutomatic) {
    return Selection::anything;
  }
  if (chosen.people == Whom::main) return Selection::main_person;
  const bool standard =
      chosen.model == "auto" || chosen.model == "general" || chosen.model == "landscape";
  return standard ? Selection::everybody : Selection::anything_else;
}

// A model that is missing now is an error only for frames that need it.
vision::Models load_models(const SegmentSettings& chosen) {
  if (chosen.model != "auto") {
    const vision::Model model = load(chosen.model, chosen);
    return {model, model};
  }
  const vision::Model wide = load_if_found("landscape", chosen);
  return {wide, wide ? load_if_found("general", chosen) : load("general", chosen),
          load_pose_model(chosen)};
}

// The latest mask, for the frames between two runs of the model.
struct Reusable {
  MaskRecord record;
  Orientation orientation;
  uint32_t uses = 1;

  // By the frames' identities if they allow it, since frames may have been dropped on the way.
  uint32_t age_at(GstCameoFrameId frame) const {
    const GstCameoFrameId& source = record.source;
    const bool follows = frame.stream == source.stream && frame.number >= source.number;
    return follows ? static_cast<uint32_t>(frame.number - source.number) : uses;
  }
};

struct SegmentState {
  Finder finder;
  vision::Models models;
  Size fitted_to{};  // The preferred size that a model with an open input was loaded with.
  PyramidSource pyramids;
  OnBackend<vision::Segmenter> segmenter;
  std::optional<Reusable> last;
  uint64_t frames = 0;
  bool owes_inference = false;

  void forget_frames() {
    last.reset();
    if (segmenter.peek() != nullptr) segmenter.peek()->reset();
  }
};

class Segment : public Analyser<Segment, SegmentSettings, SegmentState> {
 public:
  static constexpr const char* kTypeName = "GstCameoSegment";

  static void describe(PropertyTable<Settings>& table) {
    using vision::Scores;
    static constexpr GEnumValue kScores[] = {
        {static_cast<int>(Scores::automatic), "Judge by the model", "auto"},
        {static_cast<int>(Scores::probabilities), "Probabilities from 0 to 1", "probabilities"},
        {static_cast<int>(Scores::logits), "Logits, for a sigmoid or a softmax", "logits"},
        {static_cast<int>(Scores::alpha), "True alpha, as of a matting model", "alpha"},
        {}};
    static constexpr GEnumValue kPeople[] = {
        {static_cast<int>(Whom::all), "Everybody who is found", "all"},
        {static_cast<int>(Whom::main), "The one who is largest and nearest the middle", "main"},
        {}};
    describe_engine(table);
    describe_inference(table);
    table.string(
        "model",
        "auto (by the crop's shape), general, landscape, matte, or a .tflite or .onnx file",
        &Settings::model, Change::at_start);
    describe_model_input(table);
    table.choice("scores", "What the model's output holds", &Settings::scores, "GstCameoScores",
                 kScores, Change::at_start);
    table.integer("person-class", "The model's class for people (-1 = 15 of 21, else all but 0)",
                  &Settings::person_class, vision::ModelOptions::kAutomatic, G_MAXINT,
                  Change::at_start);
    table.real("smoothing", "Steadies the mask where the picture is still (0 = off)",
               &Settings::smoothing, 0, 1, Change::any_time);
    table.flag("zoom", "Detects the people, and runs the model on crops around them",
               &Settings::zoom, Change::any_time);
    table.choice("people", "Whom the mask shows", &Settings::people, "GstCameoPeople", kPeople,
                 Change::any_time);
    table.count("interval", "The model runs on every Nth frame, and its mask is reused in between",
                &Settings::interval, 1, 1000, Change::any_time);
  }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo person segmenter", "Filter/Analyzer/Video",
                    "Attaches a mask of the people to each frame");
    bind_analyser(klass);
  }

  explicit Segment(GstBaseTransform* base) : Analyser(base) { stats().add("searches", 0); }

  std::unique_ptr<SegmentState> create_state(const Settings& chosen) {
    return std::make_unique<SegmentState>(
        SegmentState{{element(), engine(), stats()}, load_models(chosen)});
  }

  void configure(const VideoInfo& video) {
    vision::Models& models = state().models;
    const Size size = video.frame.size;
    const bool wide = vision::Canvas{size, video.frame.pixel_aspect, orientation()}.is_wide(
        size.width, size.height);
    if (vision::Model& needed = wide ? models.wide : models.narrow; !needed) {
      needed = load(wide ? "landscape" : "general", settings());
      state().segmenter.reset();
    }
    fit_open_input(video.frame);
    state().forget_frames();
    const bool detects = detects_with(settings());
    segmenter().prepare(video.frame, orientation(), detects);
    if (detects) state().finder.prepare(video.frame);
    state().pyramids.prepare(engine(), video.frame);
  }

  void analyse(GstBuffer* buffer, const Frame& frame, GstCameoFrameId source) {
    SegmentState& current = state();
    const Settings chosen = settings();
    const Needs& needs = downstream_needs();
    // A frame that a checker wants is owed to it until the model next runs.
    if (needs.verify_interval != 0 && current.frames % needs.verify_interval == 0) {
      current.owes_inference = true;
    }
    ++current.frames;
    fit_open_input(frame);
    // A frame that is neither searched nor segmented needs none.
    std::optional<vision::Pyramid> made;
    const auto pyramid = [&]() -> const vision::Pyramid& {
      return made ? *made : made.emplace(current.pyramids.share(buffer, frame, engine(), needs));
    };

    vision::SegmentOptions wanted{.smoothing = chosen.smoothing,
                                  .orientation = orientation(),
                                  .keep_inference = current.owes_inference};
    std::shared_ptr<const Detections> found;
    if (detects_with(chosen)) {
      found = current.finder.find(buffer, pyramid(), source, seconds(),
                                  {orientation(), effort_for(needs)});
      wanted.detections = found.get();
      wanted.selection = selection_of(chosen, *found);
      if (found->cut) current.last.reset();
    } else {
      current.finder.restart();
    }

    if (auto& last = current.last; last && last->uses < chosen.interval &&
                                   last->record.frame == frame.size &&
                                   last->orientation == wanted.orientation &&
                                   last->record.mask.grid.buffer->gpu() == engine().gpu()) {
      attach_mask(buffer, last->record)->record.age = last->age_at(source);
      attach_analytics_mask(buffer, last->record.mask, frame.size);
      ++last->uses;
      if ((needs.uses & Needs::kPyramid) == 0) remove_pyramid(buffer);
      return;
    }
    auto [mask, outline, inference] = segmenter().segment(pyramid(), wanted);
    if (inference) current.owes_inference = false;
    const MaskRecord record{std::move(mask), frame.size, name(), source};
    MaskRecord& attached = attach_mask(buffer, record)->record;
    attached.inference = std::move(inference);
    attached.outline = std::move(outline);
    attach_analytics_mask(buffer, record.mask, frame.size);
    current.last = Reusable{record, wanted.orientation};
  }

  static Needs needs() { return {.uses = Needs::kPyramid}; }
  static guint results() { return Needs::kMasks; }
  void rest() {
    state().finder.restart();
    state().forget_frames();
  }

  void follow(GstEvent* event) {
    state().finder.follow(event);
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_FLUSH_STOP ||
        type == GST_EVENT_SEGMENT) {
      state().forget_frames();
    }
  }

 private:
  // Telling the main person from the others takes the detector too.
  static bool detects_with(const Settings& chosen) {
    return chosen.zoom || chosen.people == Whom::main;
  }

  void fit_open_input(const FrameInfo& frame) {
    SegmentState& current = state();
    const vision::Model model = current.models.wide;
    if (!model || !model->open_size) return;
    const Size size = vision::input_size_for(*model, vision::shown_size(frame, orientation()));
    if (size == current.fitted_to) return;
    current.segmenter.reset();
    current.models.wide = current.models.narrow = load(settings().model, settings(), size);
    current.fitted_to = size;
  }

  // If one automatic model is missing, the other takes the crops of its shape too.
  vision::Segmenter& segmenter() {
    const auto& [wide, narrow, pose] = state().models;
    return state().segmenter.get(
        engine(), vision::Models{wide ? wide : narrow, narrow ? narrow : wide, pose});
  }
};

}  // namespace

GType segment_type() { return Shell<Segment>::type(); }

}  // namespace cameo
