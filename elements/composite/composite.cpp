// cameocomposite: keeps the people that a frame's masks or key mark, and hides the rest.
#include "elements/composite/backdrop.h"
#include "elements/composite/negotiator.h"
#include "elements/composite/pace.h"
#include "elements/composite/people_source.h"
#include "elements/elements.h"
#include "elements/support/frame_view.h"
#include "elements/support/log.h"
#include "elements/support/main_pad.h"
#include "elements/support/pools.h"
#include "elements/support/qos.h"
#include "elements/support/shell.h"

namespace cameo {
namespace {

using Role = FrameQueue::Role;

void add_request_template(gpointer klass, const char* name, GstPadDirection direction, GType type) {
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass), gst_pad_template_new_with_gtype(name, direction, GST_PAD_REQUEST,
                                                                own(picture_caps()).get(), type));
}

class Composite : public Element<CompositeSettings> {
 public:
  using Parent = GstAggregator;
  using ParentClass = GstAggregatorClass;
  static constexpr const char* kTypeName = "GstCameoComposite";
  static GType parent_type() { return GST_TYPE_AGGREGATOR; }

  static void describe(PropertyTable<Settings>& table) { describe_composite(table); }

  static void init_class(ParentClass* klass) {
    GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element_class, "Cameo compositor", "Filter/Effect/Video",
        "Blurs, replaces or keys out the background behind the people in a mask",
        "The Cameo authors");
    add_pad_template(klass, GST_PAD_SINK, picture_caps(), GST_TYPE_AGGREGATOR_PAD);
    add_pad_template(klass, GST_PAD_SRC, picture_caps(), GST_TYPE_AGGREGATOR_PAD);
    add_request_template(klass, "background", GST_PAD_SINK, GST_TYPE_AGGREGATOR_PAD);
    add_request_template(klass, "mask", GST_PAD_SINK, GST_TYPE_AGGREGATOR_PAD);
    add_request_template(klass, "key", GST_PAD_SRC, GST_TYPE_PAD);
    using Self = Shell<Composite>;
    Self::bind<&Composite::change_state, GST_STATE_CHANGE_FAILURE>(element_class->change_state);
    Self::bind<&Composite::request_pad, nullptr>(element_class->request_new_pad);
    element_class->release_pad = [](GstElement* self, GstPad* pad) {
      Self::impl(self).release_pad(pad);
    };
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

  explicit Composite(GstAggregator* base)
      : Element(base),
        base_(base),
        main_(base, [this](GstEvent* event) { on_output(event); }),
        background_(base, Role::background, engine(), std::bind_front(&Composite::query, this)),
        mask_(base, Role::key, engine(), std::bind_front(&Composite::query, this)),
        key_(element(), base->srcpad, std::bind_front(&Composite::send_upstream, this)),
        pace_(base, main_.pad(), mask_),
        caps_(base, main_.pad(), key_),
        loader_(element(), [this] { return settings().background; }) {}

 private:
  // Exists only while streaming, and belongs to the source pad's thread.
  struct State {
    explicit State(GstElement* element) : people(element), backdrop(element) {}

    std::optional<Renderer> renderer;
    PeopleSource people;
    Backdrop backdrop;
    OrientationTag orientation;
    bool after_drop = false;
    bool on_air = false;
    bool warned_of_key = false;
  };

  // What the other inputs have for a frame.
  struct Sides {
    std::optional<FrameQueue::Match> key;  // Empty without a mask pad.
    PicturePtr background;
  };

  static ParentClass* parent() { return Shell<Composite>::parent_class(); }
  std::array<SidePad*, 2> sides() { return {&mask_, &background_}; }

  Renderer& renderer() {
    std::optional<Renderer>& own = state_->renderer;
    return own ? *own : own.emplace(element(), engine().backend(), caps_.input(), caps_.output());
  }

  // A link that names no pad must not fall back on a request pad when the main one refuses it.
  GstPad* request_pad(GstPadTemplate* kind, const gchar* name, const GstCaps* /*caps*/) {
    const bool source = kind->direction == GST_PAD_SRC;
    if (name == nullptr && !gst_pad_is_linked(source ? base_->srcpad : main_.pad())) return nullptr;
    if (source) return key_.request(kind);
    GstPad* pad = (g_str_equal(kind->name_template, "mask") ? mask_ : background_).request(kind);
    pace_.forget();
    return pad;
  }

  void release_pad(GstPad* pad) {
    if (pad == key_.pad().get()) key_.release();
    for (SidePad* side : sides()) {
      if (pad == side->pad().get()) side->release();
    }
    pace_.forget();
  }

  GstStateChangeReturn change_state(GstStateChange transition) {
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) set_interrupted(true);
    return GST_ELEMENT_CLASS(parent())->change_state(element(), transition);
  }

  void set_interrupted(bool interrupted) {
    for (SidePad* side : sides()) side->queue().set_interrupted(interrupted);
    loader_.set_interrupted(interrupted);
  }

  bool start() {
    engine().start(settings());
    try {
      loader_.start();
    } catch (...) {
      engine().stop();
      throw;
    }
    state_ = std::make_unique<State>(element());
    pace_.forget();
    return flush() == GST_FLOW_OK;
  }

  bool stop() {
    state_.reset();
    caps_.reset();
    loader_.stop();
    for (SidePad* side : sides()) side->stop();
    engine().stop();
    return true;
  }

  GstFlowReturn flush() {
    if (state_) {
      state_->people.forget();
      state_->renderer.reset();  // Refining remembers earlier frames.
    }
    qos_.reset();
    main_.reset();
    set_interrupted(false);
    return GST_FLOW_OK;
  }

  bool sink_event(GstAggregatorPad* /*pad*/, GstEvent* given) {
    auto event = own(given);
    if (GST_EVENT_IS_STICKY(given)) state_->orientation.follow(given);
    if (GST_EVENT_TYPE(given) != GST_EVENT_CAPS) return main_.sink_event(std::move(event));
    GstCaps* caps = nullptr;
    gst_event_parse_caps(given, &caps);
    pace_.forget();
    if (mask_.pad())
      gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(base_)));
    return caps_.set_input(caps);
  }

  void on_output(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START) set_interrupted(true);
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
      for (SidePad* side : sides()) side->queue().close();
    }
    key_.follow(event);
  }

  bool src_event(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) qos_.observe(event);
    return send_upstream(base_->srcpad, own(event));
  }

  bool send_upstream(GstPad* from, Ref<GstEvent> event) {
    if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEEK) return main_.src_event(std::move(event));
    // A pipeline sends one seek to the sinks of both the fill and the key.
    const guint32 number = gst_event_get_seqnum(event.get());
    const bool by_fill = from == base_->srcpad;
    if ((by_fill ? seek_by_key_ : seek_by_fill_) == number) return true;

    const bool flushing = is_flushing_seek(event.get());
    for (SidePad* side : sides()) {
      if (flushing) side->queue().set_seeking(true);
    }
    const bool made = main_.src_event(own(gst_event_ref(event.get())));
    for (SidePad* side : sides()) {
      if (made) side->follow(event.get());
      if (flushing) side->queue().set_seeking(false);
    }
    if (made) (by_fill ? seek_by_fill_ : seek_by_key_) = number;
    return made;
  }

  bool query(GstQuery* query, const std::function<bool()>& pass_on) {
    return engine().query(query, settings(), pass_on);
  }

  bool sink_query(GstAggregatorPad* pad, GstQuery* asked) {
    if (GST_QUERY_TYPE(asked) != GST_QUERY_CAPS) {
      return query(asked, [&] { return parent()->sink_query(base_, pad, asked); });
    }
    caps_.answer_sink(asked, settings().mode);
    return true;
  }

  bool src_query(GstQuery* asked) {
    if (GST_QUERY_TYPE(asked) == GST_QUERY_CAPS) {
      caps_.answer_source(asked, settings().mode);
      return true;
    }
    const bool answered = query(asked, [&] { return main_.src_query(asked); });
    if (answered && GST_QUERY_TYPE(asked) == GST_QUERY_LATENCY) pace_.observe(asked);
    return answered;
  }

  bool negotiate() { return caps_.negotiate(settings().mode); }

  GstFlowReturn update_src_caps(GstCaps* downstream, GstCaps** result) {
    *result = caps_.update_src_caps(downstream).release();
    return GST_FLOW_OK;
  }

  bool negotiated_src_caps(GstCaps* caps) {
    caps_.negotiated_src_caps(caps);
    renderer().prepare(settings(), mask_.pad() != nullptr, key_.linked(), loader_.loaded().picture);
    return true;
  }

  bool decide_allocation(GstQuery* query) {
    decide_pool(query, engine().gpu());
    return true;
  }

  bool propose_allocation(GstAggregatorPad* /*pad*/, GstQuery* /*decided*/, GstQuery* query) {
    constexpr guint kHeld = 2;  // One frame waits on the pad while another is composited.
    accept_any_layout(query);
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
    if (!caps_.input().caps) {
      throw Error(Fault::frame, "A buffer came before any caps. Set the caps on the source.");
    }
    const GstSegment& segment = main_.get()->segment;
    if (segment.format == GST_FORMAT_TIME) {
      const GstClockTime time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, input->pts);
      if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(base_), time);
    }
    const Settings current = settings();
    const bool dropped = current.qos && qos_.drops(element(), segment, input.get());
    const std::optional<Sides> found = gather(
        span_of(segment, input->pts, input->duration, caps_.input().info.gst), current, dropped);
    if (!found) return GST_FLOW_FLUSHING;
    if (dropped) {
      state_->after_drop = true;
      return GST_FLOW_OK;
    }
    gst_aggregator_selected_samples(base_, input->pts, input->dts, input->duration, nullptr);
    Ref<GstBuffer> fill;
    Ref<GstBuffer> key;
    const GstFlowReturn flow = render(input.get(), *found, current, fill, key);
    input.reset();
    return flow == GST_FLOW_OK ? push(std::move(fill), std::move(key)) : flow;
  }

  // Empty if a flush or a change of state ends the wait.
  std::optional<Sides> gather(const Span& frame, const Settings& current, bool dropped) {
    const std::chrono::milliseconds timeout(current.stall_timeout_ms);
    const bool shown = current.mode == vision::Mode::replace && !current.bypass && !dropped;
    const auto key =
        mask_.queue().take(frame, dropped ? Patience{} : pace_.for_key(frame, timeout));
    const Patience patience = shown ? pace_.for_background(timeout) : Patience{};
    if (shown) {
      background_.find_liveness();
      loader_.wait(patience.always);
    }
    const auto video = background_.queue().take(frame, patience);
    if (!key || !video) return std::nullopt;
    return Sides{
        mask_.pad() ? key : std::nullopt,
        state_->backdrop.choose(*video, background_.pad() != nullptr, loader_.loaded(), shown)};
  }

  GstFlowReturn render(GstBuffer* input, const Sides& found, const Settings& current,
                       Ref<GstBuffer>& fill, Ref<GstBuffer>& key) {
    const GstClockTime begun = gst_util_get_timestamp();
    State& state = *state_;
    const Frame frame = view_frame(input, caps_.input().info, Access::read);
    const vision::People people = found.key ? state.people.from_key(*found.key, current)
                                            : state.people.from_masks(input, frame.size, current);
    const auto gpu = engine().gpu_to_follow(frame, people.masks);
    if (gpu) {
      state.renderer.reset();
      engine().move_to(gpu);
    }
    // The output's pool moves too.
    if (!caps_.prepare(current.mode, gpu != nullptr)) {
      return GST_PAD_IS_FLUSHING(base_->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    }
    fill = acquire(own(gst_aggregator_get_buffer_pool(base_)).get());
    if (!fill) return GST_FLOW_FLUSHING;
    const vision::Effect& effect = current;
    key = renderer().render({input, frame, state.orientation.current(), people, effect,
                             found.background, key_.linked()},
                            fill.get());
    stats().add_frame(begun);
    return GST_FLOW_OK;
  }

  GstFlowReturn push(Ref<GstBuffer> fill, Ref<GstBuffer> key) {
    State& state = *state_;
    if (std::exchange(state.after_drop, false)) {
      GST_BUFFER_FLAG_SET(fill.get(), GST_BUFFER_FLAG_DISCONT);
      if (key) GST_BUFFER_FLAG_SET(key.get(), GST_BUFFER_FLAG_DISCONT);
    }
    const bool on_air = std::exchange(state.on_air, true);
    const GstFlowReturn flow = main_.finish(std::move(fill), key != nullptr);
    if (!key || (flow != GST_FLOW_OK && flow != GST_FLOW_EOS)) return flow;
    const GstFlowReturn key_flow = key_.push(std::move(key));
    if (key_flow != GST_FLOW_NOT_NEGOTIATED) return key_flow == GST_FLOW_OK ? flow : key_flow;

    const std::string refusal =
        text("The element after the key pad does not take ", to_string(caps_.output().caps.get()),
             ". The key has the fill's caps. Put videoconvert after the key pad.");
    if (!on_air) throw Error(Fault::frame, refusal);
    if (!std::exchange(state.warned_of_key, true)) {
      GST_ELEMENT_WARNING(element(), CORE, NEGOTIATION, ("%s", refusal.c_str()), (nullptr));
    }
    return flow;
  }

  GstAggregator* base_;
  MainPad main_;
  SidePad background_;
  SidePad mask_;
  KeyOutput key_;
  Pace pace_;
  Negotiator caps_;
  PictureLoader loader_;
  Qos qos_;
  std::atomic<guint32> seek_by_fill_{GST_SEQNUM_INVALID};
  std::atomic<guint32> seek_by_key_{GST_SEQNUM_INVALID};
  std::unique_ptr<State> state_;
};

}  // namespace

GType composite_type() { return Shell<Composite>::type(); }

}  // namespace cameo
