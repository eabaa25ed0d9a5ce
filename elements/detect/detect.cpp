// cameodetect: attaches a box and an id for each person, face and other object in a frame.
#include <optional>
#include <set>
#include <sstream>

#include "elements/common/results/finder.h"
#include "elements/common/results/pyramids.h"
#include "elements/common/results/report_file.h"
#include "elements/common/shell/analyser.h"
#include "elements/detect/report.h"
#include "elements/elements.h"
#include "kernels/vision/common/model_path.h"

namespace cameo {
namespace {

struct DetectSettings : EngineSettings {
  std::string model = "auto";
  std::string labels = "person,face";
  double min_confidence = 0.3;
  std::string location;
  bool post_messages = false;
};

struct DetectState {
  explicit DetectState(Finder own) : finder(std::move(own)) {}

  Finder finder;
  PyramidSource pyramids;
  std::set<std::string> labels;
  std::string blind;
  std::optional<ReportFile> file;
  Arrivals arrivals;
};

vision::DetectionModels load_models(const DetectSettings& chosen) {
  if (chosen.model == "auto") return standard_detectors(chosen);
  const nn::Limits limits{.memory_bytes = chosen.max_memory_bytes()};
  const vision::DetectionModelPtr own = vision::load_detection_model(
      vision::model_file(chosen.model, std::array{vision::StandardModel{"auto", ""}}), limits);
  if (own->family == vision::DetectionModel::Family::blaze_face) {
    return {vision::load_detection_model(vision::model_file("bodies"), limits), own};
  }
  if (own->class_of(kPersonLabel) < 0) return {own, nullptr};
  return {own, vision::load_detection_model(vision::model_file("faces"), limits)};
}

// The default also suits a model without people: it then means all of that model's classes.
std::set<std::string> parse_labels(const std::string& list, const vision::DetectionModels& models) {
  std::set<std::string> known(models.objects->labels.begin(), models.objects->labels.end());
  if (models.faces) known.insert(kFaceLabel);
  known.erase("");
  if (list == DetectSettings().labels && !models.faces) return known;

  std::set<std::string> wanted;
  std::istringstream words(list);
  for (std::string word; std::getline(words, word, ',');) {
    const std::string label = g_strstrip(own(g_ascii_strdown(word.c_str(), -1)).get());
    if (label == "all") return known;
    if (known.contains(label)) {
      wanted.insert(label);
    } else if (!label.empty()) {
      std::string names;
      for (const std::string& name : known) names += name + ", ";
      throw Error(Fault::settings, "The detector has no label \"", label,
                  "\". Set labels to any of ", names,
                  "or all, with commas between them. Other things need a model that knows them.");
    }
  }
  return wanted.empty() ? known : wanted;
}

class Detect : public Analyser<Detect, DetectSettings, DetectState> {
 public:
  static constexpr const char* kTypeName = "GstCameoDetect";

  static void describe(PropertyTable<Settings>& table) {
    describe_engine(table);
    describe_inference(table);
    table.string("model", "auto, or an SSD or YOLOX as a .tflite or .onnx file", &Settings::model,
                 Change::at_start);
    table.string("labels", "What to report, with commas between (all = every class of the model)",
                 &Settings::labels, Change::at_start);
    table.real("min-confidence", "The score from which an object is followed",
               &Settings::min_confidence, 0, 1, Change::any_time);
    table.string("location", "A file for the objects, as JSON Lines (empty = none)",
                 &Settings::location, Change::at_start);
    table.flag("post-messages", "Posts a cameo-detect message for each frame",
               &Settings::post_messages, Change::any_time);
  }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo detector", "Filter/Analyzer/Video",
                    "Attaches a box and an id for each person and face");
    bind_analyser(klass);
  }

  explicit Detect(GstBaseTransform* base) : Analyser(base) { stats().add("searches", 0); }

  std::unique_ptr<DetectState> create_state(const Settings& chosen) {
    const vision::DetectionModels models = load_models(chosen);
    auto state = std::make_unique<DetectState>(Finder(element(), engine(), stats()));
    state->labels = parse_labels(chosen.labels, models);
    std::vector<int> classes;
    for (const std::string& label : state->labels) {
      if (const int index = models.objects->class_of(label); index >= 0) classes.push_back(index);
    }
    state->finder.use(vision::ObjectTracker(models, std::move(classes)));
    if (!models.faces) {
      state->blind = text("The model ", chosen.model,
                          " has no class for people. Put cameosegment after ", name(), ".");
    }
    if (!chosen.location.empty()) state->file.emplace(element(), chosen.location);
    return state;
  }

  void configure(const VideoInfo& video) {
    state().finder.prepare(video.frame);
    state().pyramids.prepare(engine(), video.frame);
  }

  void analyse(GstBuffer* buffer, const Frame& frame, GstCameoFrameId source) {
    const Settings chosen = settings();
    DetectState& current = state();
    const auto found = std::make_shared<Detections>(current.finder.detect(
        current.pyramids.share(buffer, frame, engine(), downstream_needs()), seconds(),
        {orientation(), vision::Effort::thorough, static_cast<float>(chosen.min_confidence)}));
    found->blind = current.blind;
    std::erase_if(found->objects,
                  [&](const Object& object) { return !current.labels.contains(object.label); });

    const ObjectReport report{{frame_number(), GST_BUFFER_PTS(buffer), frame.size}, found->objects};
    if (current.file) current.file->write(report.to_json());
    if (chosen.post_messages) {
      gst_element_post_message(
          element(), gst_message_new_element(GST_OBJECT(element()), report.to_structure()));
    }
    attach_boxes(buffer, report.boxes(), current.arrivals);
    attach_objects(buffer, {found, frame.size, source, true});
  }

  static Needs needs() { return {.uses = Needs::kPyramid}; }
  // Masks and poses are made from the objects.
  static guint results() { return Needs::kAll; }
  void rest() { state().finder.restart(); }

  void follow(GstEvent* event) { state().finder.follow(event); }
};

}  // namespace

GType detect_type() { return Shell<Detect>::type(); }

}  // namespace cameo
