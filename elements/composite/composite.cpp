// cameocomposite: keeps the people that a frame's masks mark, and hides the rest.
#include <optional>

#include "elements/composite/caps.h"
#include "elements/elements.h"
#include "elements/support/buffers.h"
#include "elements/support/frame_view.h"
#include "elements/support/log.h"
#include "elements/support/main_pad.h"
#include "elements/support/pools.h"
#include "elements/support/qos.h"
#include "elements/support/shell.h"
#include "kernels/core/error.h"
#include "kernels/vision/composite/compositor.h"
#include "plugin/metas.h"

namespace cameo {
namespace {

using vision::Mode;

struct CompositeSettings : EngineSettings, vision::Effect {
  bool refine = false;
  bool qos = true;
};

class Composite : public Element<CompositeSettings> {
 public:
  using Parent = GstAggregator;
  using ParentClass = GstAggregatorClass;
  static constexpr const char* kTypeName = "GstCameoComposite";
  static GType parent_type() { return GST_TYPE_AGGREGATOR; }

  static void describe(PropertyTable<Settings>& table) {
    static constexpr GEnumValue kModes[] = {
        {static_cast<int>(Mode::blur), "Blur the background", "blur"},
        {static_cast<int>(Mode::color), "Replace the background with a colour", "color"},
        {static_cast<int>(Mode::mask), "Show the mask, with people white", "mask"},
        {}};
    describe_engine(table);
    table.choice("mode", "What becomes of the background", &Settings::mode, "GstCameoCompositeMode",
                 kModes, Change::any_time);
    table.real("blur-sigma", "The blur's standard deviation, in pixels of a 1080-line frame",
               &Settings::blur_sigma, 0, 200, Change::any_time);
    table.count("color", "The background of mode=color, as 0xAARRGGBB", &Settings::color, 0,
                G_MAXUINT32, Change::any_time);
    table.flag("refine", "Fits the mask to the picture's edges; this release takes only false",
               &Settings::refine, Change::at_start);
    table.flag("qos", "Drops frames that would reach the sink too late", &Settings::qos,
               Change::any_time);
  }

  static void init_class(ParentClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Cameo compositor", "Filter/Effect/Video",
        "Blurs or replaces the background behind the people in a mask", "The Cameo authors");
    add_pad_template(klass, GST_PAD_SINK, picture_caps(), GST_TYPE_AGGREGATOR_PAD);
    add_pad_template(klass, GST_PAD_SRC, any_format_caps(), GST_TYPE_AGGREGATOR_PAD);
    using Self = Shell<Composite>;
    Self::bind<&Composite::start>(klass->start);
    Self::bind<&Composite::stop>(klass->stop);
    Self::bind<&Composite::flush, GST_FLOW_ERROR>(klass->flush);
    Self::bind<&Composite::sink_event>(klass->sink_event);
    Self::bind<&Composite::src_event>(klass->src_event);
    Self::bind<&Composite::sink_query>(klass->sink_query);
    Self::bind<&Composite::src_query>(klass->src_query);
    Self::bind<&Composite::negotiate>(klass->negotiate);
    Self::bind<&Composite::update_src_caps, GST_FLOW_ERROR>(klass->update_src_caps);
    Self::bind<&Composite::negotiated_src_caps>(klass->negotiated_src_caps);
    Self::bind<&Composite::decide_allocation>(klass->decide_allocation);
    Self::bind<&Composite::propose_allocation>(klass->propose_allocation);
    Self::bind<&Composite::aggregate, GST_FLOW_ERROR>(klass->aggregate);
  }

  explicit Composite(GstAggregator* base) : Element(base), base_(base), main_(base) {}

 private:
  // Exists only while streaming, and belongs to the source pad's thread.
  struct State {
    std::optional<vision::Compositor> compositor;
    Ref<GstCaps> input_caps;
    VideoInfo input{};
    VideoInfo output{};
    bool negotiated = false;
    bool warned_of_no_mask = false;
    bool after_drop = false;
  };

  static ParentClass* parent() { return Shell<Composite>::parent_class(); }
  bool mask_mode() const { return settings().mode == Mode::mask; }

  bool start() {
    const Settings chosen = settings();
    if (chosen.refine)
      throw Error(Fault::settings, "This release has no refine. Set refine=false.");
    engine().start(chosen);
    state_ = std::make_unique<State>();
    qos_.reset();
    main_.reset();
    return true;
  }

  bool stop() {
    state_.reset();
    engine().stop();
    return true;
  }

  GstFlowReturn flush() {
    qos_.reset();
    main_.reset();
    return GST_FLOW_OK;
  }

  bool sink_event(GstAggregatorPad* /*pad*/, GstEvent* given) {
    auto event = own(given);
    if (GST_EVENT_TYPE(given) != GST_EVENT_CAPS) return main_.sink_event(std::move(event));
    GstCaps* caps = nullptr;
    gst_event_parse_caps(given, &caps);
    state_->input = parse_caps(caps);
    state_->input_caps = own(gst_caps_ref(caps));
    // At once, so that the events that follow reach downstream in their order.
    return gst_aggregator_negotiate(base_);
  }

  bool src_event(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) qos_.observe(event);
    return main_.src_event(own(event));
  }

  bool sink_query(GstAggregatorPad* pad, GstQuery* query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
      return answer_caps(query, base_->srcpad, composite_inputs);
    return engine().query(query, settings(),
                          [&] { return parent()->sink_query(base_, pad, query); });
  }

  bool src_query(GstQuery* query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
      return answer_caps(query, main_.pad(), composite_outputs);
    return engine().query(query, settings(), [&] { return main_.src_query(query); });
  }

  bool answer_caps(GstQuery* query, GstPad* other, Ref<GstCaps> (*convert)(GstCaps*, bool)) const {
    auto caps = convert(own(gst_pad_peer_query_caps(other, nullptr)).get(), mask_mode());
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    gst_query_set_caps_result(query, filtered(std::move(caps), filter).get());
    return true;
  }

  bool negotiate() {
    if (!state_->input_caps) return true;
    state_->negotiated = parent()->negotiate(base_);
    if (state_->negotiated || GST_PAD_IS_FLUSHING(base_->srcpad)) return state_->negotiated;
    GST_ELEMENT_ERROR(element(), CORE, NEGOTIATION,
                      ("The next element does not take %s. The output has the input's format and "
                       "size, or GRAY8 with mode=mask. Put videoconvert and videoscale after this "
                       "element.",
                       to_string(state_->input_caps.get()).c_str()),
                      (nullptr));
    return false;
  }

  GstFlowReturn update_src_caps(GstCaps* downstream, GstCaps** result) {
    GstCaps* input = state_->input_caps.get();
    const auto labels =
        own(gst_caps_merge(with_clear_colorimetry(input).release(), gst_caps_ref(input)));
    *result =
        filtered(own(gst_caps_ref(downstream)), composite_outputs(labels.get(), mask_mode()).get())
            .release();
    return GST_FLOW_OK;
  }

  bool negotiated_src_caps(GstCaps* caps) {
    state_->output = parse_caps(caps);
    // Downstream may fill in fields that the input left open, but the pixels stay what they are.
    if (state_->output.frame.format == state_->input.frame.format) state_->output = state_->input;
    return true;
  }

  bool decide_allocation(GstQuery* query) {
    decide_pool(query, engine().gpu());
    return true;
  }

  bool propose_allocation(GstAggregatorPad* /*pad*/, GstQuery* /*decided*/, GstQuery* query) {
    constexpr guint kHeld = 2;  // One frame waits on the pad while another is composited.
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    propose_pool(element(), query, engine().gpu(), kHeld);
    return true;
  }

  GstFlowReturn aggregate(gboolean /*timeout*/) {
    auto input = own(gst_aggregator_pad_pop_buffer(main_.get()));
    if (!input) {
      if (!gst_aggregator_pad_is_eos(main_.get())) return GST_AGGREGATOR_FLOW_NEED_DATA;
      // No later frame would report a failure of the last ones.
      engine().backend().drain();
      return GST_FLOW_EOS;
    }
    State& state = *state_;
    if (!state.input_caps) {
      throw Error(Fault::frame, "A buffer came before any caps. Set the caps on the source.");
    }
    const GstSegment& segment = main_.get()->segment;
    const GstClockTime pts = GST_BUFFER_PTS(input.get());
    if (segment.format == GST_FORMAT_TIME) {
      const GstClockTime time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, pts);
      if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(base_), time);
    }
    const Settings current = settings();
    if (current.qos && qos_.drops(element(), segment, input.get())) {
      state.after_drop = true;
      return GST_FLOW_OK;
    }
    gst_aggregator_selected_samples(base_, pts, GST_BUFFER_DTS(input.get()),
                                    GST_BUFFER_DURATION(input.get()), nullptr);
    Ref<GstBuffer> output;
    const GstFlowReturn flow = render(input.get(), current, output);
    input.reset();
    if (flow != GST_FLOW_OK) return flow;
    if (std::exchange(state.after_drop, false)) {
      GST_BUFFER_FLAG_SET(output.get(), GST_BUFFER_FLAG_DISCONT);
    }
    return main_.finish(std::move(output));
  }

  GstFlowReturn render(GstBuffer* input, const vision::Effect& effect, Ref<GstBuffer>& output) {
    const GstClockTime begun = gst_util_get_timestamp();
    State& state = *state_;
    const Frame frame = view_frame(input, state.input, Access::read);
    const std::vector<Mask> masks = masks_on(input, frame.size);
    if (masks.empty()) warn_of_no_mask();

    if (const auto gpu = engine().gpu_to_follow(frame, masks)) {
      state.compositor.reset();
      engine().move_to(gpu);
      state.negotiated = false;  // The output's pool moves too.
    }
    const auto ready = [&] {
      return state.negotiated &&
             (effect.mode == Mode::mask || state.output.frame.format == frame.format);
    };
    if (!ready() && !gst_aggregator_negotiate(base_)) {
      return GST_PAD_IS_FLUSHING(base_->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    }
    if (!state.compositor) state.compositor.emplace(engine().backend());

    output = acquire(own(gst_aggregator_get_buffer_pool(base_)).get());
    if (!output) return GST_FLOW_FLUSHING;
    // Not ready means that the mode went back to mask while GRAY8 was being given up.
    state.compositor->composite(frame, masks, ready() ? effect : vision::Effect{Mode::mask},
                                view_frame(output.get(), state.output, Access::write));
    copy_metadata(input, output.get());
    stats().add_frame(begun);
    return GST_FLOW_OK;
  }

  void warn_of_no_mask() {
    if (std::exchange(state_->warned_of_no_mask, true)) return;
    GST_ELEMENT_WARNING(element(), STREAM, FAILED,
                        ("A frame has no mask, so the whole picture is hidden. Put cameosegment "
                         "before this element, and after anything that crops, flips, mixes or "
                         "changes the picture's shape."),
                        (nullptr));
  }

  GstAggregator* base_;
  MainPad main_;
  Qos qos_;
  std::unique_ptr<State> state_;
};

}  // namespace

GType composite_type() { return Shell<Composite>::type(); }

}  // namespace cameo
