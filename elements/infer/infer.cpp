// cameoinfer: runs any model on each frame, and attaches its outputs or shows them as video.
#include <mutex>
#include <optional>

#include "elements/common/memory/frame_maker.h"
#include "elements/common/results/report_file.h"
#include "elements/common/shell/analyser.h"
#include "elements/common/shell/model_settings.h"
#include "elements/common/stream/caps.h"
#include "elements/elements.h"
#include "elements/infer/picture_output.h"
#include "elements/infer/tensor_caps.h"
#include "elements/infer/tensor_ids.h"
#include "elements/infer/tensor_json.h"
#include "kernels/vision/common/model_input.h"
#include "kernels/vision/common/model_path.h"
#include "kernels/vision/common/warm_up.h"
#include "kernels/vision/infer/model_runner.h"

namespace cameo {
namespace {

enum class InferOutput { tensors, image };
enum class InputFit { stretch, letterbox };

struct InferSettings : ModelSettings {
  std::string model;
  InputFit fit = InputFit::stretch;
  InferOutput output = InferOutput::tensors;
  std::string output_range = "auto";
  std::string location;
  uint32_t max_values = 4096;
};

// What the source caps depend on.
struct Product {
  InferOutput output = InferOutput::tensors;
  TensorGroup tensors;
};

struct InferState {
  std::string path;
  vision::PictureOptions options;
  Size fitted_to;
  std::shared_ptr<const vision::PictureModel> model;
  TensorGroup tensors;
  bool draws = false;
  size_t max_values = 0;
  std::optional<ReportFile> file;
  OnBackend<vision::ModelRunner> runner;
  std::optional<FrameMaker> pictures;
};

// With output=image, convert() takes the place of the analyser's work.
class Infer : public Analyser<Infer, InferSettings, InferState> {
 public:
  static constexpr const char* kTypeName = "GstCameoInfer";

  static void describe(PropertyTable<Settings>& table) {
    static constexpr GEnumValue kOutputs[] = {
        {static_cast<int>(InferOutput::tensors), "Attach the outputs to the frame", "tensors"},
        {static_cast<int>(InferOutput::image), "Replace the frame with the model's picture",
         "image"},
        {}};
    static constexpr GEnumValue kFits[] = {
        {static_cast<int>(InputFit::stretch), "Fill the input with the frame", "stretch"},
        {static_cast<int>(InputFit::letterbox), "Keep the frame's shape, with black beside it",
         "letterbox"},
        {}};
    constexpr Change kAtStart = Change::at_start;
    describe_engine(table);
    describe_inference(table);
    table.string("model", "A .tflite or .onnx file, or a standard model's name", &Settings::model,
                 kAtStart);
    table.choice("fit", "How the frame goes into the model's input", &Settings::fit, "GstCameoFit",
                 kFits, kAtStart);
    describe_model_input(table);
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
    set_description(klass, "Cameo model runner", "Filter/Analyzer/Effect/Video",
                    "Runs a TFLite or ONNX model on each frame");
    bind_analyser(klass);
    bind_convert(klass);
    using Self = Shell<Infer>;
    Self::bind<&Infer::transform_caps, nullptr>(klass->transform_caps);
    Self::bind<&Infer::fixate_caps, nullptr>(klass->fixate_caps);
    Self::bind<&Infer::prepare_output, GST_FLOW_ERROR>(klass->prepare_output_buffer);
    klass->decide_allocation = [](GstBaseTransform* /*base*/, GstQuery* query) -> gboolean {
      decline_pools(query);
      return TRUE;
    };
    Self::bind<&Infer::propose_allocation>(klass->propose_allocation);
  }

  using Analyser::Analyser;

  std::unique_ptr<InferState> create_state(const Settings& chosen) {
    if (chosen.model.empty()) {
      throw Error(Fault::settings,
                  "cameoinfer has no model. Set model to a .tflite or .onnx file.");
    }
    auto state = std::make_unique<InferState>();
    publish({chosen.output});
    state->draws = chosen.output == InferOutput::image;
    if (state->draws && !chosen.location.empty()) {
      throw Error(Fault::settings,
                  "output=image writes no tensors. Leave location empty, or set output=tensors.");
    }
    state->path = vision::model_file(chosen.model);
    state->options = {chosen.limits(), chosen.colours(), chosen.fit == InputFit::letterbox,
                      state->draws, nn::parse_range(chosen.output_range, "output-range")};
    load(*state);
    publish({chosen.output, state->tensors});
    gst_base_transform_set_in_place(base(), !state->draws);
    if (!chosen.location.empty()) {
      state->file.emplace(element(), chosen.location);
      state->max_values = chosen.max_values;
      if (!state->model->graph.open_size) warn_of_large_tensors(*state);
    }
    return state;
  }

 private:
  friend Analyser;
  friend Filter;

  void load(InferState& current) {
    current.runner.reset();
    current.model = vision::PictureModel::share(current.path, current.options);
    current.runner.get(engine(), *current.model);
    current.tensors = identify_outputs(current.model->graph);
  }

  // An open input and a letterbox depend on the frame. A picture is made of the frame as it is
  // stored.
  void fit_model(const FrameInfo& frame) {
    InferState& current = state();
    const bool open = current.model->graph.open_size;
    const Size size = vision::shown_size(frame, current.draws ? Orientation() : orientation());
    if ((!open && !current.options.letterbox) || std::exchange(current.fitted_to, size) == size)
      return;
    current.options.limits.preferred_size = size;
    try {
      load(current);
    } catch (...) {
      current.fitted_to = {};
      throw;
    }
    if (open && current.file) warn_of_large_tensors(current);
  }

  void follow(GstEvent* event) {
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) runner().reset();
  }

  void warn_of_large_tensors(const InferState& current) const {
    const nn::Graph& graph = current.model->graph;
    std::string names;
    size_t largest = 0;
    for (const nn::Output& output : graph.outputs) {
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

  void publish(Product started) {
    const std::lock_guard lock(mutex_);
    started_ = std::move(started);
  }

  // Before the start, the model's tensors are not known, and the caps allow any.
  Product product() {
    if (!gst_pad_is_active(base()->sinkpad)) return {settings().output};
    const std::lock_guard lock(mutex_);
    return started_;
  }

  GstCaps* transform_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter) {
    const auto [output, tensors] = product();
    if (output == InferOutput::image)
      return filtered(any_picture_like(caps, direction), filter).release();
    auto other = direction == GST_PAD_SINK ? with_tensors(caps, tensors) : without_tensors(caps);
    return filtered(std::move(other), filter).release();
  }

  GstCaps* fixate_caps(GstPadDirection direction, GstCaps* caps, GstCaps* other) {
    if (direction != GST_PAD_SINK || !state().draws) return gst_caps_fixate(other);
    try {
      fit_model(parse_caps(caps).frame);
    } catch (const Error&) {
      // The base class takes no null here, so it is set_caps() that fails and says why.
      return gst_caps_fixate(other);
    }
    const Shape shape = state().model->output_shape();
    return fixate_picture(caps, own(other), {shape.width, shape.height}).release();
  }

  bool set_caps(GstCaps* input, GstCaps* output) {
    if (state().draws) state().pictures.emplace(engine(), own(gst_caps_ref(output)));
    return Analyser::set_caps(input, output);
  }

  void configure(const VideoInfo& video) {
    fit_model(video.frame);
    InferState& current = state();
    Backend& backend = engine().backend();
    vision::warm_up(backend, video.frame, [&](const Frame& frame) {
      if (current.draws) {
        runner().draw(frame, allocate_frame(current.pictures->info().frame, backend.allocator()));
      } else {
        runner().compute(frame, {});
      }
    });
    runner().reset();
  }

  bool propose_allocation(GstQuery* decided, GstQuery* query) {
    if (!state().draws) return Analyser::propose_allocation(decided, query);
    accept_any_layout(query);
    propose_pool(element(), query, engine().gpu(), 1);
    return true;
  }

  GstFlowReturn prepare_output(GstBuffer* input, GstBuffer** output) {
    return state().draws ? produce(input, output) : Analyser::prepare_output(input, output);
  }

  vision::ModelRunner& runner() { return state().runner.get(engine(), *state().model); }

  Ref<GstBuffer> convert(GstBuffer* input) {
    const Frame frame = view_frame(input, info(), Access::read);
    engine().follow(frame);
    FrameMaker& pictures = *state().pictures;
    Ref<GstBuffer> output = pictures.blank(input);
    remove_stale_metadata(output.get(), pictures.info().frame.size != frame.size);
    runner().draw(frame, view_frame(output.get(), pictures.info(), Access::write));
    return output;
  }

  void analyse(GstBuffer* buffer, const Frame& frame, GstCameoFrameId source) {
    fit_model(frame);
    InferState& current = state();
    const std::vector<nn::Output>& outputs = current.model->graph.outputs;
    const std::vector<BufferPtr> values = runner().compute(frame, orientation());
    for (size_t index = 0; index < outputs.size(); ++index) {
      attach_tensor(
          buffer, {values[index], outputs[index].name, outputs[index].dimensions, name(), source});
    }
    attach_analytics_tensors(buffer, current.tensors, values);
    if (current.file) {
      current.file->write(tensors_to_json(frame_number(), GST_BUFFER_PTS(buffer), outputs, values,
                                          current.max_values));
    }
  }

  // Caps queries come from any thread, so they cannot look at the state.
  std::mutex mutex_;  // No other lock is taken under it.
  Product started_;
};

}  // namespace

GType infer_type() { return Shell<Infer>::type(); }

}  // namespace cameo
