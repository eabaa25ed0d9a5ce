// cameosegment: attaches a mask of the people to each frame, and leaves the pixels alone.
#include <gst/base/gstbasetransform.h>

#include <optional>

#include "elements/elements.h"
#include "elements/support/buffers.h"
#include "elements/support/engine.h"
#include "elements/support/log.h"
#include "elements/support/model_path.h"
#include "elements/support/pools.h"
#include "elements/support/shell.h"
#include "kernels/core/error.h"
#include "kernels/vision/segmenter.h"
#include "plugin/metas.h"

namespace cameo {
namespace {

struct SegmentSettings : EngineSettings {
  std::string model = "auto";
  double smoothing = 0;
  bool zoom = false;
};

// 4:3 lies halfway between the two models' shapes.
std::string automatic_model(const GstVideoInfo& info) {
  const bool wide = int64_t{3} * info.width * info.par_n > int64_t{4} * info.height * info.par_d;
  return wide ? "landscape" : "general";
}

std::string path_of(const std::string& model) {
  if (model == "general") return find_model("selfie_segmentation.tflite");
  if (model == "landscape") return find_model("selfie_segmentation_landscape.tflite");
  if (model.find_first_of("/.") == std::string::npos &&
      !g_file_test(model.c_str(), G_FILE_TEST_EXISTS)) {
    throw Error(Fault::not_found, "There is no model named \"", model,
                "\". Set model to auto, general, landscape or the path of a .tflite file.");
  }
  return model;
}

class Segment : public Element<SegmentSettings> {
 public:
  using Parent = GstBaseTransform;
  using ParentClass = GstBaseTransformClass;
  static constexpr const char* kTypeName = "GstCameoSegment";
  static GType parent_type() { return GST_TYPE_BASE_TRANSFORM; }

  static void describe(PropertyTable<Settings>& table) {
    describe_engine(table);
    table.string("model", "auto (by the frame's shape), general, landscape, or a .tflite file",
                 &Settings::model, Change::at_start);
    table.real("smoothing", "Steadies the mask over time; this release takes only 0",
               &Settings::smoothing, 0, 1, Change::at_start);
    table.flag("zoom", "Runs the model on a crop around the people; this release takes only false",
               &Settings::zoom, Change::at_start);
  }

  static void init_class(ParentClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Cameo person segmenter", "Filter/Analyzer/Video",
        "Attaches a mask of the people to each frame", "The Cameo authors");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    using Self = Shell<Segment>;
    Self::bind<&Segment::start>(klass->start);
    Self::bind<&Segment::stop>(klass->stop);
    Self::bind<&Segment::set_caps>(klass->set_caps);
    Self::bind<&Segment::propose_allocation>(klass->propose_allocation);
    Self::bind<&Segment::prepare_output, GST_FLOW_ERROR>(klass->prepare_output_buffer);
    Self::bind<&Segment::transform, GST_FLOW_ERROR>(klass->transform_ip);
  }

  explicit Segment(GstBaseTransform* base) : Element(base), base_(base) {
    gst_base_transform_set_qos_enabled(base, TRUE);
  }

 private:
  // Exists only while streaming.
  struct State {
    Engine engine;
    std::string requested_model;
    std::string model;  // The one that `graph` holds.
    infer::Graph graph;
    std::optional<vision::Segmenter> segmenter;
    VideoInfo info{};
    GstCameoFrameId next_id{new_stream_id(), 0};
  };

  bool start() {
    const Settings chosen = settings();
    if (chosen.smoothing != 0 || chosen.zoom) {
      throw Error(Fault::settings, "This release has no ", chosen.zoom ? "zoom" : "smoothing",
                  ". Set ", chosen.zoom ? "zoom=false." : "smoothing=0.");
    }
    auto state = std::make_unique<State>(State{Engine(element(), chosen, stats()), chosen.model});
    if (chosen.model != "auto") load(*state, chosen.model);
    state_ = std::move(state);
    return true;
  }

  bool stop() {
    state_.reset();
    return true;
  }

  static void load(State& state, const std::string& model) {
    if (state.segmenter && state.model == model) return;
    state.graph = vision::load_segmenter(path_of(model));
    state.model = model;
    state.segmenter.emplace(state.engine.backend(), state.graph);
  }

  bool set_caps(GstCaps* caps, GstCaps* /*output*/) {
    State& state = *state_;
    state.info = parse_caps(caps);
    if (state.requested_model == "auto") load(state, automatic_model(state.info.gst));
    GST_INFO_OBJECT(element(), "Using the model %s", state.graph.origin.c_str());
    return true;
  }

  // Frames pass through, so downstream decides whether they may be padded.
  bool propose_allocation(GstQuery* decided, GstQuery* query) {
    if (!Shell<Segment>::parent_class()->propose_allocation(base_, decided, query)) return false;
    refuse_crop_meta(query);
    if (const auto gpu = state_->engine.backend().gpu()) propose_pool(query, gpu, 1);
    return true;
  }

  GstFlowReturn prepare_output(GstBuffer* input, GstBuffer** output) {
    *output = gst_buffer_is_writable(input) ? input : share_frame(input).release();
    return GST_FLOW_OK;
  }

  GstFlowReturn transform(GstBuffer* buffer) {
    const GstClockTime begun = gst_util_get_timestamp();
    State& state = *state_;
    const Frame frame = view_frame(buffer, state.info, Access::read);
    if (const auto gpu = state.engine.gpu_to_follow(frame)) {
      state.segmenter.reset();
      state.engine.move_to(gpu);
    }
    if (!state.segmenter) state.segmenter.emplace(state.engine.backend(), state.graph);

    const GstCameoFrameId source = identify_frame(buffer, state.next_id);
    ++state.next_id.number;
    attach_mask(buffer, {state.segmenter->segment(frame), frame.size,
                         own(gst_element_get_name(element())).get(), source});
    stats().add_frame(begun);
    return GST_FLOW_OK;
  }

  GstBaseTransform* base_;
  std::unique_ptr<State> state_;
};

}  // namespace

GType segment_type() { return Shell<Segment>::type(); }

}  // namespace cameo
