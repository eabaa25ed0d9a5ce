// cameocomposite: keeps the people that a frame's masks or key mark, and hides the rest.
#include "elements/common/memory/pools.h"
#include "elements/common/results/needs_query.h"
#include "elements/common/results/pyramids.h"
#include "elements/common/shell/caps_attempts.h"
#include "elements/common/shell/log.h"
#include "elements/common/shell/shell.h"
#include "elements/common/stream/pads.h"
#include "elements/composite/backdrop.h"
#include "elements/composite/negotiator.h"
#include "elements/composite/pace.h"
#include "elements/composite/people_source.h"
#include "elements/composite/qos.h"
#include "elements/elements.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

using Role = FrameQueue::Role;

void add_request_template(gpointer klass, const char* name, GstPadDirection direction) {
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new(name, direction, GST_PAD_REQUEST, own(picture_caps()).get()));
}

GstPad* new_pad(GstElement* element, const char* name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
  GST_OBJECT_FLAG_SET(pad, GST_PAD_FLAG_NEED_PARENT);
  return pad;
}

// The main pad's thread does all the work.
class Composite : public Element<CompositeSettings> {
 public:
  using Parent = GstElement;
  using ParentClass = GstElementClass;
  static constexpr const char* kTypeName = "GstCameoComposite";
  static GType parent_type() { return GST_TYPE_ELEMENT; }

  static void describe(PropertyTable<Settings>& table) { describe_composite(table); }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo compositor", "Filter/Effect/Video",
                    "Blurs, replaces or keys out the background behind the people in a mask");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    add_request_template(klass, "background", GST_PAD_SINK);
    add_request_template(klass, "mask", GST_PAD_SINK);
    add_request_template(klass, "key", GST_PAD_SRC);
    Self::bind<&Composite::change_state, GST_STATE_CHANGE_FAILURE>(klass->change_state);
    Self::bind<&Composite::request_pad, nullptr>(klass->request_new_pad);
    klass->release_pad = [](GstElement* self, GstPad* pad) { Self::impl(self).release_pad(pad); };
  }

  explicit Composite(GstElement* base)
      : Element(base),
        sink_(new_pad(base, "sink")),
        source_(new_pad(base, "src")),
        background_(base, Role::background, engine(), std::bind_front(&Composite::query, this)),
        mask_(base, Role::key, engine(), std::bind_front(&Composite::query, this)),
        key_(base, source_, std::bind_front(&Composite::send_upstream, this)),
        pace_(base, sink_, mask_),
        caps_(base, sink_, source_, key_, engine()),
        loader_(base, [this] { return settings().background; }) {
    gst_pad_set_chain_function(sink_, (Self::on_pad<&Composite::chain, GST_FLOW_ERROR>));
    gst_pad_set_event_full_function(sink_, (Self::on_pad<&Composite::sink_event, GST_FLOW_ERROR>));
    gst_pad_set_query_function(sink_, Self::on_pad<&Composite::sink_query>);
    gst_pad_set_event_function(source_, Self::on_pad<&Composite::src_event>);
    gst_pad_set_query_function(source_, Self::on_pad<&Composite::src_query>);
    // The pad refuses new frames by now, and is about to wait for the current one.
    gst_pad_set_activatemode_function(
        sink_, [](GstPad* /*pad*/, GstObject* self, GstPadMode mode, gboolean active) -> gboolean {
          Self::impl(self).set_interrupted(!active);
          return mode == GST_PAD_MODE_PUSH;
        });
    link_inside(sink_, source_);
    link_inside(source_, sink_);
    gst_element_add_pad(base, sink_);
    gst_element_add_pad(base, source_);
    void (*const on_latency)(GstElement*) = [](GstElement* self) {
      Self::impl(self).announce_latency();
    };
    g_signal_connect(base, "notify::latency", G_CALLBACK(on_latency), nullptr);
  }

 private:
  using Self = Shell<Composite>;

  // Exists only while streaming, and belongs to whoever holds the main pad's stream lock.
  struct State {
    explicit State(GstElement* element) : people(element), backdrop(element) {}

    OnBackend<Renderer> renderer;
    PeopleSource people;
    Backdrop backdrop;
    CapsAttempts caps_attempts;
    OrientationTag orientation;
    GstSegment segment{};
    bool ended = false;
    bool after_drop = false;
    bool on_air = false;
    bool warned_of_key = false;
  };

  // What the other inputs have for a frame.
  struct Sides {
    std::optional<FrameQueue::Match> key;  // Empty without a mask pad.
    PicturePtr background;
  };

  std::array<SidePad*, 2> sides() { return {&mask_, &background_}; }

  Renderer& renderer() {
    return state_->renderer.get(engine(), element(), caps_.input(), caps_.output());
  }

  // A link that names no pad must not fall back on a request pad when the main one refuses it.
  GstPad* request_pad(GstPadTemplate* kind, const gchar* name, const GstCaps* /*caps*/) {
    const bool source = kind->direction == GST_PAD_SRC;
    if (name == nullptr && !gst_pad_is_linked(source ? source_ : sink_)) return nullptr;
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

  // No pad is active while the state is made or destroyed.
  GstStateChangeReturn change_state(GstStateChange transition) {
    const bool starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
    if (starts) start();
    const GstStateChangeReturn result = Self::parent_class()->change_state(element(), transition);
    const bool failed = result == GST_STATE_CHANGE_FAILURE;
    if (failed ? starts : transition == GST_STATE_CHANGE_PAUSED_TO_READY) stop();
    return result;
  }

  void set_interrupted(bool interrupted) {
    for (SidePad* side : sides()) side->queue().set_interrupted(interrupted);
    loader_.set_interrupted(interrupted);
  }

  void start() try {
    engine().start(settings());
    loader_.start();
    state_ = std::make_unique<State>(element());
    pace_.forget();
    qos_.reset();
  } catch (...) {
    stop();
    throw;
  }

  void stop() {
    state_.reset();
    caps_.reset();
    loader_.stop();
    for (SidePad* side : sides()) side->stop();
    engine().stop();
  }

  void forget_frames() {
    state_->people.forget();
    state_->renderer.reset();  // Refining remembers earlier frames.
    state_->ended = false;
    qos_.reset();
    set_interrupted(false);
  }

  void announce_latency() {
    pace_.forget();
    if (!mask_.pad()) return;
    gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(element())));
  }

  GstFlowReturn sink_event(GstEvent* given) {
    const auto event = own(given);
    if (GST_EVENT_TYPE(given) == GST_EVENT_FLUSH_START) set_interrupted(true);
    if (GST_EVENT_IS_SERIALIZED(given)) follow(given);
    if (GST_EVENT_TYPE(given) == GST_EVENT_CAPS)
      return state_->caps_attempts.attempt(GST_FLOW_ERROR, [&] { return take_caps(given); });
    const bool taken = gst_pad_push_event(source_, gst_event_ref(given));
    key_.follow(given);
    if (taken || (!gst_pad_is_linked(source_) && key_.linked())) return GST_FLOW_OK;
    return is_flushing(source_) ? GST_FLOW_FLUSHING : GST_FLOW_ERROR;
  }

  void follow(GstEvent* event) {
    State& state = *state_;
    state.orientation.follow(sink_, event);
    switch (GST_EVENT_TYPE(event)) {
      case GST_EVENT_STREAM_START:
        state.people.forget();
        if (state.ended) forget_frames();
        break;
      case GST_EVENT_FLUSH_STOP:
        state.caps_attempts.forget();
        forget_frames();
        break;
      case GST_EVENT_SEGMENT:
        gst_event_copy_segment(event, &state.segment);
        break;
      case GST_EVENT_EOS:
        // No later frame would report a failure of the last ones.
        engine().backend().drain();
        for (SidePad* side : sides()) side->queue().close();
        state.ended = true;
        break;
      default:
        break;
    }
  }

  GstFlowReturn take_caps(GstEvent* event) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    log_caps(event);
    caps_.set_input(caps);
    announce_latency();
    return negotiate(settings());
  }

  GstFlowReturn negotiate(const Settings& current) {
    if (const GstFlowReturn flow = loader_.wait_for_first(); flow != GST_FLOW_OK) return flow;
    if (const GstFlowReturn flow = caps_.negotiate(current.mode); flow != GST_FLOW_OK) return flow;
    CAMEO_LOG(info, "The output is ", to_string(caps_.output().caps.get()));
    renderer().prepare(current, mask_.pad() != nullptr, key_.linked(), loader_.loaded().picture);
    return GST_FLOW_OK;
  }

  bool src_event(GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) qos_.observe(event);
    return send_upstream(source_, own(event));
  }

  bool send_upstream(GstPad* from, Ref<GstEvent> event) {
    if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEEK) {
      return gst_pad_push_event(sink_, event.release());
    }
    // A pipeline sends one seek to the sinks of both the fill and the key.
    const guint32 number = gst_event_get_seqnum(event.get());
    const bool by_fill = from == source_;
    if ((by_fill ? seek_by_key_ : seek_by_fill_) == number) return true;

    const bool flushing = is_flushing_seek(event.get());
    for (SidePad* side : sides()) {
      if (flushing) side->queue().set_seeking(true);
    }
    const bool made = gst_pad_push_event(sink_, gst_event_ref(event.get()));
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

  bool pass_query(GstPad* pad, GstQuery* asked) {
    return query(asked, [&] { return gst_pad_query_default(pad, GST_OBJECT(element()), asked); });
  }

  // Upstream stops later than this element, and may still be negotiating. So no answer may depend
  // on the state.
  bool sink_query(GstQuery* asked) {
    switch (GST_QUERY_TYPE(asked)) {
      case GST_QUERY_CAPS:
        caps_.answer_sink(asked, settings().mode);
        return true;
      case GST_QUERY_ALLOCATION:
        if (is_flushing(sink_)) return false;
        accept_any_layout(asked);
        propose_pool(element(), asked, engine().gpu(), 1);
        return true;
      case GST_QUERY_CUSTOM:
        answer_needs(asked, needs());
        return pass_query(sink_, asked);
      default:
        return pass_query(sink_, asked);
    }
  }

  // A controller switches the effect on at a frame that the elements upstream have seen by then.
  Needs needs() {
    const Settings current = settings();
    if (current.bypass && !own(gst_object_get_control_binding(GST_OBJECT(element()), "bypass")))
      return {.bypassed = TRUE};
    if (mask_.pad()) return {};
    return {.thorough = current.hides_people(),
            .uses = Needs::kMasks | Needs::kObjects | Needs::kPyramid};
  }

  bool src_query(GstQuery* asked) {
    switch (GST_QUERY_TYPE(asked)) {
      case GST_QUERY_CAPS:
        caps_.answer_source(asked, settings().mode);
        return true;
      case GST_QUERY_LATENCY:
        return pace_.answer_latency(asked, settings());
      default:
        return pass_query(source_, asked);
    }
  }

  GstFlowReturn chain(GstBuffer* given) {
    auto input = own(given);
    if (!caps_.input().caps) {
      throw Error(Fault::frame, "A buffer came before any caps. Set the caps on the source.");
    }
    const GstSegment& segment = state_->segment;
    if (segment.format == GST_FORMAT_TIME) {
      const GstClockTime time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, input->pts);
      if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element()), time);
    }
    const Settings current = settings();
    const bool dropped = current.qos && qos_.drops(element(), segment, input.get());
    const std::optional<Sides> found =
        gather(display_time_of(segment, input->pts, input->duration, caps_.input().info.gst),
               current, dropped);
    if (!found) return GST_FLOW_FLUSHING;
    if (dropped) {
      CAMEO_LOG(debug, "A frame is dropped, because it would reach the sink too late");
      state_->after_drop = true;
      return GST_FLOW_OK;
    }
    Ref<GstBuffer> fill;
    Ref<GstBuffer> key;
    const GstFlowReturn flow = render(input.get(), *found, current, fill, key);
    input.reset();
    return flow == GST_FLOW_OK ? push(std::move(fill), std::move(key)) : flow;
  }

  // Empty if a flush or a change of state ends the wait.
  std::optional<Sides> gather(const DisplayTime& frame, const Settings& current, bool dropped) {
    const bool shown = current.mode == vision::Mode::replace && !current.bypass && !dropped;
    const auto key = mask_.queue().take(frame, dropped ? Timeout{} : pace_.for_key(frame, current));
    const Timeout timeout = shown ? pace_.for_background(current) : Timeout{};
    if (shown) {
      background_.find_liveness();
      loader_.wait(timeout.always);
    }
    const auto video = background_.queue().take(frame, timeout);
    if (!key || !video) return std::nullopt;
    PictureLoader::Loaded loaded = loader_.loaded();
    if (shown && loaded.loop) play(loaded, frame, timeout);
    return Sides{mask_.pad() ? key : std::nullopt,
                 state_->backdrop.choose(*video, background_.pad() != nullptr, loaded, shown)};
  }

  void play(Background& background, const DisplayTime& frame, const Timeout& timeout) {
    const std::string failure =
        background.loop->advance(frame, timeout.always, [&] { return loader_.is_interrupted(); });
    if (PicturePtr picture = background.loop->picture()) background.picture = std::move(picture);
    if (failure.empty()) return;
    GST_ELEMENT_WARNING(element(), STREAM, DECODE,
                        ("The background video stands still from here. %s Check the file, and that "
                         "gstreamer1.0-libav is installed.",
                         own(g_utf8_make_valid(failure.c_str(), -1)).get()),
                        (nullptr));
  }

  GstFlowReturn render(GstBuffer* input, const Sides& found, const Settings& current,
                       Ref<GstBuffer>& fill, Ref<GstBuffer>& key) {
    const GstClockTime begun = gst_util_get_timestamp();
    State& state = *state_;
    vision::Pyramid frame =
        pyramid_on(input, view_frame(input, caps_.input().info, Access::read), engine());
    const vision::People people = found.key ? state.people.from_key(*found.key, current)
                                            : state.people.from_masks(input, frame.size, current);
    // The output's pool moves too.
    if (engine().follow(frame, people.masks) || caps_.is_due(current.mode)) {
      if (const GstFlowReturn flow = negotiate(current); flow != GST_FLOW_OK) return flow;
    }
    if (claim(input, current.mode)) {
      frame.planes = {};  // Memory that is mapped for reading cannot be mapped for writing too.
      frame.planes = view_frame(input, caps_.input().info, Access::write).planes;
      fill = own(gst_buffer_ref(input));
    } else {
      fill = acquire(caps_.pool());
    }
    if (!fill) return GST_FLOW_FLUSHING;
    const vision::Effect& effect = current;
    key = renderer().render({input, frame, state.orientation.current(), people, effect,
                             found.background, key_.linked()},
                            fill.get());
    stats().add_frame(begun, input->pts);
    return GST_FLOW_OK;
  }

  // Returns whether the input may become the fill, so that the people need not be copied. A stamp
  // needs the checksums of both.
  bool claim(GstBuffer* input, vision::Mode mode) const {
    const VideoInfo& info = caps_.input().info;
    if (mode == vision::Mode::mask || mode == vision::Mode::alpha ||
        caps_.output().info.frame != info.frame || stamp_on(input) != nullptr ||
        !gst_buffer_is_writable(input) || !can_stand_in(input, info, caps_.pool())) {
      return false;
    }
    remove_pyramid(input);
    return gst_buffer_is_all_memory_writable(input);
  }

  GstFlowReturn push(Ref<GstBuffer> fill, Ref<GstBuffer> key) {
    State& state = *state_;
    if (std::exchange(state.after_drop, false)) {
      GST_BUFFER_FLAG_SET(fill.get(), GST_BUFFER_FLAG_DISCONT);
      if (key) GST_BUFFER_FLAG_SET(key.get(), GST_BUFFER_FLAG_DISCONT);
    }
    const bool on_air = std::exchange(state.on_air, true);
    GstFlowReturn flow = gst_pad_push(source_, fill.release());
    if (key && flow == GST_FLOW_NOT_LINKED) flow = GST_FLOW_OK;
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

  GstPad* sink_;
  GstPad* source_;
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
