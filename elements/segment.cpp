// cameosegment: attaches a mask of the people to each frame, and leaves the pixels alone.
#include <map>
#include <optional>

#include "elements/elements.h"
#include "elements/support/buffers.h"
#include "elements/support/filter.h"
#include "elements/support/frame_view.h"
#include "elements/support/log.h"
#include "elements/support/model_path.h"
#include "elements/support/pools.h"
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

struct SegmentState {
  std::string requested_model;
  std::map<std::string, infer::Graph> graphs;
  std::string model;  // The one in use.
  std::optional<vision::Segmenter> segmenter;
  VideoInfo info{};
  GstCameoFrameId next_id{new_stream_id(), 0};

  const infer::Graph& graph(const std::string& name) {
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

class Segment : public Filter<Segment, SegmentSettings, SegmentState> {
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
  }

  static void init_class(ParentClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Cameo person segmenter", "Filter/Analyzer/Video",
        "Attaches a mask of the people to each frame", "The Cameo authors");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    bind_filter(klass);
    using Self = Shell<Segment>;
    Self::bind<&Segment::set_caps>(klass->set_caps);
    Self::bind<&Segment::propose_allocation>(klass->propose_allocation);
    Self::bind<&Segment::prepare_output, GST_FLOW_ERROR>(klass->prepare_output_buffer);
    Self::bind<&Segment::transform, GST_FLOW_ERROR>(klass->transform_ip);
  }

  explicit Segment(GstBaseTransform* base) : Filter(base) {
    gst_base_transform_set_qos_enabled(base, TRUE);
  }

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

 private:
  bool set_caps(GstCaps* caps, GstCaps* /*output*/) {
    SegmentState& current = state();
    current.info = parse_caps(caps);
    const std::string model = current.requested_model == "auto" ? automatic_model(current.info.gst)
                                                                : current.requested_model;
    if (std::exchange(current.model, model) != model) current.segmenter.reset();
    segmenter();
    return true;
  }

  vision::Segmenter& segmenter() {
    SegmentState& current = state();
    if (!current.segmenter) {
      current.segmenter.emplace(engine().backend(), current.graph(current.model));
      GST_INFO_OBJECT(element(), "Using the model %s", current.model.c_str());
    }
    return *current.segmenter;
  }

  // Frames pass through, so downstream decides whether they may be padded.
  bool propose_allocation(GstQuery* decided, GstQuery* query) {
    const bool answered = parent()->propose_allocation(base(), decided, query);
    refuse_crop_meta(query);
    const auto gpu = engine().gpu();
    if (gpu) propose_pool(element(), query, gpu, 1);
    return answered || gpu;
  }

  GstFlowReturn prepare_output(GstBuffer* input, GstBuffer** output) {
    *output = gst_buffer_is_writable(input) ? input : share_frame(input).release();
    return GST_FLOW_OK;
  }

  GstFlowReturn transform(GstBuffer* buffer) {
    const GstClockTime begun = gst_util_get_timestamp();
    SegmentState& current = state();
    const Frame frame = view_frame(buffer, current.info, Access::read);
    if (const auto gpu = engine().gpu_to_follow(frame)) {
      current.segmenter.reset();
      engine().move_to(gpu);
    }
    const GstCameoFrameId source = identify_frame(buffer, current.next_id);
    ++current.next_id.number;
    attach_mask(buffer, {segmenter().segment(frame), frame.size,
                         own(gst_element_get_name(element())).get(), source});
    stats().add_frame(begun);
    return GST_FLOW_OK;
  }
};

}  // namespace

GType segment_type() { return Shell<Segment>::type(); }

}  // namespace cameo
