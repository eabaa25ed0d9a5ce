// cameoinfer: runs any model on each frame, and attaches its outputs or shows them as video.
#include <atomic>
#include <optional>

#include "elements/elements.h"
#include "elements/infer/picture_output.h"
#include "elements/infer/tensor_json.h"
#include "elements/support/buffers.h"
#include "elements/support/filter.h"
#include "elements/support/frame_maker.h"
#include "elements/support/frame_view.h"
#include "elements/support/report_file.h"
#include "kernels/infer/pictures.h"
#include "kernels/vision/model_path.h"
#include "kernels/vision/model_runner.h"
#include "kernels/vision/rehearsal.h"
#include "plugin/metas.h"

namespace cameo {
namespace {

enum class InferOutput { tensors, image };

struct InferSettings : EngineSettings {
  std::string model;
  std::string range = "auto";
  InferOutput output = InferOutput::tensors;
  std::string output_range = "auto";
  std::string location;
  uint32_t max_values = 4096;
};

struct InferState {
  std::shared_ptr<const vision::PictureModel> model;
  bool draws = false;
  size_t max_values = 0;
  std::optional<ReportFile> file;
  std::optional<vision::ModelRunner> runner;
  VideoInfo input{};
  std::optional<FrameMaker> pictures;
  guint64 stream_id = new_stream_id();
};

class Infer : public Filter<Infer, InferSettings, InferState> {
 public:
  static constexpr const char* kTypeName = "GstCameoInfer";

  static void describe(PropertyTable<Settings>& table) {
    static constexpr GEnumValue kOutputs[] = {
        {static_cast<int>(InferOutput::tensors), "Attach the outputs to the frame", "tensors"},
        {static_cast<int>(InferOutput::image), "Replace the frame with the model's picture",
         "image"},
        {}};
    constexpr Change kAtStart = Change::at_start;
    describe_engine(table);
    describe_inference(table);
    table.string("model", "A .tflite file, or a standard model's name", &Settings::model, kAtStart);
    table.string("range",
                 "The model's inputs for black and white, as in -1,1 (auto = as the model says)",
                 &Settings::range, kAtStart);
    table.choice("output", "What becomes of the model's outputs", &Settings::output,
                 "GstCameoInferOutput", kOutputs, kAtStart);
    table.string("output-range",
                 "The picture's values for black and white (auto = codes, or range)",
                 &Settings::output_range, kAtStart);
    table.string("location", "A file for the tensors, as JSON Lines (empty = none)",
                 &Settings::location, kAtStart);
    table.count("max-values", "The largest tensor whose values go into that file",
                &Settings::max_values, 0, G_MAXINT32, kAtStart);
  }

  static void init_class(ParentClass* klass) {
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Cameo model runner",
                                          "Filter/Analyzer/Effect/Video",
                                          "Runs a TFLite model on each frame", "The Cameo authors");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    bind_filter(klass);
    bind_convert(klass);
    using Self = Shell<Infer>;
    Self::bind<&Infer::transform_caps, nullptr>(klass->transform_caps);
    Self::bind<&Infer::fixate_caps, nullptr>(klass->fixate_caps);
    Self::bind<&Infer::set_caps>(klass->set_caps);
    klass->decide_allocation = [](GstBaseTransform* /*base*/, GstQuery* query) -> gboolean {
      decline_pools(query);
      return TRUE;
    };
    Self::bind<&Infer::propose_allocation>(klass->propose_allocation);
  }

  explicit Infer(GstBaseTransform* base) : Filter(base) {
    gst_base_transform_set_qos_enabled(base, TRUE);
  }

  std::unique_ptr<InferState> create_state(const Settings& chosen) {
    if (chosen.model.empty()) {
      throw Error(Fault::settings, "cameoinfer has no model. Set model to a .tflite file.");
    }
    auto state = std::make_unique<InferState>();
    started_output_ = chosen.output;
    state->draws = chosen.output == InferOutput::image;
    if (state->draws && !chosen.location.empty()) {
      throw Error(Fault::settings,
                  "output=image writes no tensors. Leave location empty, or set output=tensors.");
    }
    state->model = vision::PictureModel::share(
        vision::model_file(chosen.model), {.memory_bytes = chosen.max_memory_bytes()},
        infer::parse_range(chosen.range, "range"), state->draws,
        infer::parse_range(chosen.output_range, "output-range"));
    state->runner.emplace(engine().backend(), *state->model);
    if (!chosen.location.empty()) {
      state->file.emplace(element(), chosen.location);
      state->max_values = chosen.max_values;
      warn_of_large_tensors(*state);
    }
    return state;
  }

 private:
  friend Filter;

  void warn_of_large_tensors(const InferState& current) const {
    const infer::Graph& graph = current.model->graph;
    std::string names;
    size_t largest = 0;
    for (const infer::Output& output : graph.outputs) {
      const size_t count = graph.shape(output.value).elements();
      if (count > current.max_values) names += (names.empty() ? "" : ", ") + output.name;
      largest = std::max(largest, count);
    }
    if (names.empty()) return;
    GST_ELEMENT_WARNING(element(), RESOURCE, SETTINGS,
                        ("The file will lack the values of %s. Set max-values=%zu to write them.",
                         names.c_str(), largest),
                        (nullptr));
  }

  GstCaps* transform_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter) {
    const InferOutput output =
        gst_pad_is_active(base()->sinkpad) ? started_output_.load() : settings().output;
    auto other =
        output == InferOutput::image ? any_picture_like(caps, direction) : own(gst_caps_ref(caps));
    if (filter == nullptr) return other.release();
    return gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST);
  }

  GstCaps* fixate_caps(GstPadDirection direction, GstCaps* caps, GstCaps* other) {
    if (direction != GST_PAD_SINK || !state().draws) return gst_caps_fixate(other);
    const Shape shape = state().model->output_shape();
    return fixate_picture(caps, own(other), {shape.width, shape.height}).release();
  }

  bool set_caps(GstCaps* input, GstCaps* output) {
    InferState& current = state();
    current.input = parse_caps(input);
    if (current.draws) current.pictures.emplace(engine(), own(gst_caps_ref(output)));
    Backend& backend = engine().backend();
    vision::rehearse(backend, current.input.frame, [&](const Frame& frame) {
      if (current.draws) {
        runner().draw(frame, vision::spare_frame(backend, current.pictures->info().frame));
      } else {
        runner().compute(frame, {});
      }
    });
    return true;
  }

  // With tensors the frames pass through, so downstream decides how they may lie.
  bool propose_allocation(GstQuery* /*decided*/, GstQuery* query) {
    if (state().draws) {
      accept_any_layout(query);
      propose_pool(element(), query, engine().gpu(), 1);
      return true;
    }
    const bool answered = gst_pad_peer_query(base()->srcpad, query);
    const auto gpu = engine().gpu();
    if (gpu) propose_pool(element(), query, gpu, 1);
    return answered || gpu;
  }

  vision::ModelRunner& runner() {
    std::optional<vision::ModelRunner>& own = state().runner;
    return own ? *own : own.emplace(engine().backend(), *state().model);
  }

  Ref<GstBuffer> convert(GstBuffer* input) {
    InferState& current = state();
    Ref<GstBuffer> passed;
    if (!current.draws && !gst_buffer_is_writable(input)) passed = share_frame(input);
    GstBuffer* buffer = passed ? passed.get() : input;
    const Frame frame = view_frame(buffer, current.input, Access::read);
    if (const auto gpu = engine().gpu_to_follow(frame)) {
      current.runner.reset();
      engine().move_to(gpu);
    }
    if (current.draws) return draw(input, frame);
    attach(buffer, frame);
    return passed ? std::move(passed) : own(gst_buffer_ref(input));
  }

  Ref<GstBuffer> draw(GstBuffer* input, const Frame& frame) {
    FrameMaker& pictures = *state().pictures;
    Ref<GstBuffer> output = pictures.blank(input);
    remove_stale_metadata(output.get(), pictures.info().frame.size != frame.size);
    runner().draw(frame, view_frame(output.get(), pictures.info(), Access::write));
    return output;
  }

  void attach(GstBuffer* buffer, const Frame& frame) {
    InferState& current = state();
    const std::vector<infer::Output>& outputs = current.model->graph.outputs;
    const std::vector<BufferPtr> values = runner().compute(frame, orientation());
    const std::string producer = own(gst_element_get_name(element())).get();
    const GstCameoFrameId source = identify_frame(buffer, {current.stream_id, frame_number()});
    for (size_t index = 0; index < outputs.size(); ++index) {
      attach_tensor(buffer, {values[index], outputs[index].name, outputs[index].dimensions,
                             producer, source});
    }
    if (current.file) {
      current.file->write(tensors_to_json(frame_number(), GST_BUFFER_PTS(buffer), outputs, values,
                                          current.max_values));
    }
  }

  // Caps queries come from any thread, so they cannot look at the state.
  std::atomic<InferOutput> started_output_{InferOutput::tensors};
};

}  // namespace

GType infer_type() { return Shell<Infer>::type(); }

}  // namespace cameo
