// cameocheck: passes frames on untouched, and reports what is wrong with them.
#include <cstring>

#include "elements/check/clocks.h"
#include "elements/check/results.h"
#include "elements/check/verifier.h"
#include "elements/common/memory/buffers.h"
#include "elements/common/results/needs_query.h"
#include "elements/common/results/stamps.h"
#include "elements/common/shell/filter.h"
#include "elements/common/stream/caps.h"
#include "elements/elements.h"
#include "kernels/vision/check/meter.h"
#include "kernels/vision/common/warm_up.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

using vision::Kind;

// What the request pads' threads share with the main one.
struct Monitor {
  Monitor(GstBaseTransform* base, Stats& stats, const CheckSettings& settings)
      : journal(GST_ELEMENT(base), stats, settings), clocks(base->sinkpad, journal, settings) {}

  Journal journal;
  Clocks clocks;
};

struct CheckState : Pinned {
  CheckState(GstElement* its_element, std::shared_ptr<Monitor> shared)
      : element(its_element), monitor(std::move(shared)) {}
  // A stream that is stopped gets its summary too.
  ~CheckState() {
    guarded(element, false, [this] {
      conclude(false);
      return true;
    });
  }

  void conclude(bool at_eos) {
    if (verifier) verifier->drain();
    monitor->clocks.conclude(at_eos && !monitor->journal.failed());
    monitor->clocks.summarise(true);
    monitor->journal.post();
  }

  GstElement* element;
  std::shared_ptr<Monitor> monitor;
  std::optional<Verifier> verifier;
  VideoInfo info{};
  OnBackend<vision::Meter> meter;
  OnBackend<vision::Presence> presence;
  vision::PictureJudge pictures;
  vision::OrderJudge order;
  ResultJudge results;
  guint64 stream_id = new_stream_id();
  vision::Nanoseconds summarised = 0;
};

class Check : public Filter<Check, CheckSettings, CheckState> {
 public:
  static constexpr const char* kTypeName = "GstCameoCheck";

  static void describe(PropertyTable<Settings>& table) { describe_checker(table); }

  static void init_class(ParentClass* klass) {
    GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
    set_description(element_class, "Cameo checker", "Filter/Analyzer/Video",
                    "Reports sync drift, invalid pixels and wrong results");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    for (const auto& [name, caps] : {std::pair{"audio_%u", "audio/x-raw"},
                                     {"video_%u", "video/x-raw(ANY)"},
                                     {"reference_audio", "audio/x-raw"},
                                     {"reference_video", "video/x-raw(ANY)"}}) {
      gst_element_class_add_pad_template(
          element_class, gst_pad_template_new(name, GST_PAD_SINK, GST_PAD_REQUEST,
                                              own(gst_caps_from_string(caps)).get()));
    }
    bind_filter(klass);
    Self::bind<&Check::query>(klass->query);
    Self::bind<&Check::sink_event>(klass->sink_event);
    Self::bind<&Check::prepare_output, GST_FLOW_ERROR>(klass->prepare_output_buffer);
    Self::bind<&Check::transform, GST_FLOW_ERROR>(klass->transform_ip);
    Self::bind<&Check::request_pad, nullptr>(element_class->request_new_pad);
    element_class->release_pad = [](GstElement* self, GstPad* pad) {
      Self::impl(self).release_pad(pad);
    };
  }

  explicit Check(GstBaseTransform* base) : Filter(base) {
    gst_base_transform_set_passthrough(base, TRUE);
    wait_for_gpu_on_own_thread();
    Journal::declare(stats());
  }

  std::unique_ptr<CheckState> create_state(const Settings& chosen) {
    const auto monitor = std::make_shared<Monitor>(base(), stats(), chosen);
    auto state = std::make_unique<CheckState>(element(), monitor);
    if (chosen.verify_interval > 0)
      state->verifier.emplace(element(), monitor->journal, stats(), chosen);
    const std::lock_guard lock(pads_mutex_);
    for (GstPad* pad : pads_) monitor->clocks.add(pad);
    monitor_ = monitor;
    return state;
  }

 private:
  friend Filter;

  using Self = Shell<Check>;

  static bool is_audio(GstPad* pad) {
    return std::strstr(GST_PAD_TEMPLATE_NAME_TEMPLATE(GST_PAD_PAD_TEMPLATE(pad)), "audio") !=
           nullptr;
  }

  // The request pads only watch: they take whatever comes, at once, and pass nothing on.
  GstPad* request_pad(GstPadTemplate* pad_template, const gchar* name, const GstCaps* /*caps*/) {
    const std::string_view pattern = GST_PAD_TEMPLATE_NAME_TEMPLATE(pad_template);
    std::string chosen = name != nullptr ? name : "";
    const bool numbered = pattern.ends_with("%u");
    if (!numbered) chosen = pattern;
    for (int index = 0; numbered && (chosen.empty() || chosen == pattern); ++index) {
      chosen = text(pattern.substr(0, pattern.find('%')), index);
      if (own(gst_element_get_static_pad(element(), chosen.c_str()))) chosen.clear();
    }
    if (own(gst_element_get_static_pad(element(), chosen.c_str()))) return nullptr;
    GstPad* pad = gst_pad_new_from_template(pad_template, chosen.c_str());
    gst_pad_set_chain_function(pad, [](GstPad* from, GstObject* parent, GstBuffer* buffer) {
      Self::impl(parent).with_monitor(
          [&](Monitor& monitor) { monitor.clocks.follow_other(from, buffer); });
      gst_buffer_unref(buffer);
      return GST_FLOW_OK;
    });
    gst_pad_set_event_function(
        pad, [](GstPad* from, GstObject* parent, GstEvent* event) -> gboolean {
          Self::impl(parent).with_monitor(
              [&](Monitor& monitor) { monitor.clocks.follow_event(from, event); });
          gst_event_unref(event);
          return TRUE;
        });
    gst_pad_set_query_function(
        pad, [](GstPad* from, GstObject* parent, GstQuery* query) -> gboolean {
          if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
            if (!is_audio(from))
              gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
            return TRUE;
          }
          const bool of_caps = GST_QUERY_TYPE(query) == GST_QUERY_CAPS ||
                               GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS;
          return of_caps && gst_pad_query_default(from, parent, query);
        });
    GST_OBJECT_FLAG_SET(pad, GST_PAD_FLAG_NEED_PARENT);
    {
      const std::lock_guard lock(pads_mutex_);
      pads_.push_back(pad);
      if (const auto monitor = monitor_.lock()) monitor->clocks.add(pad);
    }
    gst_element_add_pad(element(), pad);
    return pad;
  }

  void release_pad(GstPad* pad) {
    gst_pad_set_active(pad, FALSE);
    {
      const std::lock_guard lock(pads_mutex_);
      std::erase(pads_, pad);
    }
    with_monitor([&](Monitor& monitor) { monitor.clocks.remove(pad); });
    gst_element_remove_pad(element(), pad);
  }

  template <class Body>
  void with_monitor(const Body& body) noexcept {
    guarded(element(), false, [&] {
      std::unique_lock lock(pads_mutex_);
      const std::shared_ptr<Monitor> monitor = monitor_.lock();
      lock.unlock();
      if (!monitor) return false;
      body(*monitor);
      monitor->journal.post();
      return true;
    });
  }

  bool query(GstPadDirection direction, GstQuery* query) {
    answer_needs(query, {.verify_interval = settings().verify_interval, .uses = Needs::kAll});
    return Filter::query(direction, query);
  }

  bool sink_event(GstEvent* given) {
    auto event = own(given);
    if (!GST_EVENT_IS_SERIALIZED(given) || !is_started())
      return Filter::sink_event(event.release());
    CheckState& current = state();
    current.monitor->clocks.follow_event(base()->sinkpad, given);
    if (GST_EVENT_TYPE(given) == GST_EVENT_SEGMENT) {
      current.monitor->journal.resume();
      current.pictures.restart();
      if (current.meter.peek() != nullptr) current.meter.peek()->restart();
      current.monitor->journal.name_source(source_name());
    } else if (GST_EVENT_TYPE(given) == GST_EVENT_EOS) {
      current.conclude(true);
      // The end of the stream must not overtake the error, or the application would see success.
      if (current.monitor->journal.failed()) return false;
    }
    return Filter::sink_event(event.release());
  }

  // Only a local file is named, and without its folder, since an address may hold a password.
  std::string source_name() {
    const auto query = own(gst_query_new_uri());
    gchar* uri = nullptr;
    if (gst_pad_peer_query(base()->sinkpad, query.get())) gst_query_parse_uri(query.get(), &uri);
    const auto path =
        own(uri != nullptr ? g_filename_from_uri(own(uri).get(), nullptr, nullptr) : nullptr);
    return path ? own(g_filename_display_basename(path.get())).get() : "";
  }

  bool set_caps(GstCaps* caps, GstCaps* /*output*/) {
    state().info = parse_caps(caps);
    Backend& backend = engine().backend();
    vision::warm_up(backend, state().info.frame, [&](const Frame& frame) {
      const std::array grids{vision::spare_masks(backend, frame.size)[0].grid};
      vision::Meter(backend).measure(frame,
                                     {.stats = true, .masks = grids, .stamps = true, .luma = true});
    });
    return true;
  }

  // Only a stamp needs a buffer that can take metadata.
  GstFlowReturn prepare_output(GstBuffer* input, GstBuffer** output) {
    sync_values(input);
    *output =
        !settings().stamp || gst_buffer_is_writable(input) ? input : share_frame(input).release();
    return GST_FLOW_OK;
  }

  GstFlowReturn transform(GstBuffer* buffer) {
    const GstClockTime begun = gst_util_get_timestamp();
    const Settings chosen = settings();
    CheckState& current = state();
    Journal& journal = current.monitor->journal;
    Clocks& clocks = current.monitor->clocks;
    if (journal.follow(chosen)) {
      clocks.summarise(false);
      journal.rotate();
    }
    journal.illustrate(buffer, current.info, orientation(), clocks.time_of(buffer));
    const auto [moment, mistimed, live] = clocks.follow_main(buffer);
    const std::vector<const MaskRecord*> masks = mask_records_on(buffer);
    const bool spoiled =
        journal.judge("", moment, inspect(buffer, masks, moment, chosen)) || mistimed;
    if (current.verifier && chosen.checks_any(Kind::mask_offset, Kind::mask_mismatch)) {
      current.verifier->offer(masks, moment, live);
    }
    const bool drops = spoiled && chosen.action == Action::drop;
    if (drops) stats().add("dropped", 1);
    stats().add_frame(begun, GST_BUFFER_PTS(buffer));

    if (chosen.summary_interval > 0 &&
        moment.elapsed - current.summarised >=
            chosen.summary_interval * vision::kSecond - vision::kMillisecond) {
      current.summarised = moment.elapsed;
      clocks.summarise(false);
    }
    journal.post();
    if (journal.failed()) return GST_FLOW_ERROR;
    if (!drops) return GST_FLOW_OK;
    if (moment.pts) {
      gst_pad_push_event(base()->srcpad,
                         gst_event_new_gap(*moment.pts, GST_BUFFER_DURATION(buffer)));
    }
    return GST_BASE_TRANSFORM_FLOW_DROPPED;
  }

  vision::Verdicts inspect(GstBuffer* buffer, std::span<const MaskRecord* const> masks,
                           const vision::Moment& moment, const Settings& chosen) {
    CheckState& current = state();
    std::vector<Grid> grids;
    if (chosen.checks_any(Kind::mask_invalid, Kind::mask_empty)) {
      for (const MaskRecord* mask : masks) grids.push_back(mask->mask.grid);
    }
    const vision::Meter::Request request{
        own(gst_element_get_name(element())).get(),
        chosen.checks_any(Kind::illegal_value, Kind::out_of_gamut, Kind::freeze, Kind::black),
        chosen.black_level,
        grids,
        chosen.checks_any(Kind::pixel_drift) ? stamp_on(buffer) : nullptr,
        chosen.stamp && gst_buffer_is_writable(buffer),
        chosen.checks_any(Kind::freeze, Kind::black, Kind::cadence, Kind::field_order,
                          Kind::low_bits_blank) ||
            ((chosen.checks_any(Kind::av_offset, Kind::stream_offset) ||
              !chosen.fingerprints.empty()) &&
             current.monitor->clocks.wants_content())};

    vision::Verdicts verdicts;
    vision::Reading reading;
    if (request.stats || request.luma || !grids.empty() || request.stamp != nullptr ||
        request.stamps) {
      const Frame frame = view_frame(buffer, current.info, Access::read);
      engine().follow(frame);
      reading = current.meter.get(engine()).measure(frame, request);
      current.pictures.judge(frame, reading, moment, chosen, verdicts);
      if (reading.luma) current.monitor->clocks.follow_main_content(*reading.luma);
    }
    if (!reading.legs.empty()) stats().add("stamps-verified", 1);
    std::optional<vision::Symptom> disorder = current.order.judge(reading.legs);
    verdicts.push_back({Kind::pixel_drift,
                        reading.changed ? explain_change(*reading.changed) : std::move(disorder)});
    std::optional<vision::Symptom> unmasked;
    if (chosen.checks_any(Kind::mask_empty)) {
      unmasked = find_unmasked(buffer, current.info.frame.size, current.presence.get(engine()));
    }
    current.results.judge(buffer, masks, reading.masks, std::move(unmasked), verdicts);
    if (reading.sent) {
      set_stamp(buffer, {{}, std::move(*reading.sent)});
      identify_frame(buffer, {current.stream_id, moment.frame});
    }
    return verdicts;
  }

  std::mutex pads_mutex_;  // Taken before the clocks' lock.
  std::vector<GstPad*> pads_;
  std::weak_ptr<Monitor> monitor_;
};

}  // namespace

GType check_type() { return Shell<Check>::type(); }

}  // namespace cameo
