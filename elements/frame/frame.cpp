// cameoframe: crops to follow the people, and scales to the size that downstream asks for.
#include <optional>

#include "elements/common/memory/frame_maker.h"
#include "elements/common/results/finder.h"
#include "elements/common/results/pyramids.h"
#include "elements/common/results/stamps.h"
#include "elements/common/shell/filter.h"
#include "elements/elements.h"
#include "elements/frame/moved_metadata.h"
#include "kernels/vision/common/converter.h"
#include "kernels/vision/common/warm_up.h"
#include "kernels/vision/frame/framer.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

struct FrameSettings : EngineSettings, vision::Framing {};

struct FrameState {
  explicit FrameState(Finder own) : finder(std::move(own)) {}

  Finder finder;
  PyramidSource pyramids;
  VideoInfo input{};
  std::optional<FrameMaker> frames;
  std::optional<vision::Framer> framer;
  Orientation orientation;  // The framer's.
  OnBackend<vision::Scaler> scaler;
  OnBackend<StampRelay> stamps;
};

// What downstream leaves open follows the input: its pixels' shape, and then its own.
void fixate_like(GstStructure* output, const GstVideoInfo& input) {
  const char* ratio = "pixel-aspect-ratio";
  int across = input.par_n;
  int down = input.par_d;
  if (gst_structure_has_field(output, ratio)) {
    gst_structure_fixate_field_nearest_fraction(output, ratio, across, down);
    gst_structure_get_fraction(output, ratio, &across, &down);
  } else {
    gst_structure_set(output, ratio, GST_TYPE_FRACTION, across, down, nullptr);
  }
  const double shape =
      1.0 * input.width * input.par_n / input.par_d / input.height * down / std::max(across, 1);
  const auto settle = [&](const char* side, double wanted, int given) {
    // Encoders need even sides.
    const double bounded = std::min<double>(wanted, kMaxSide);
    int value =
        std::abs(wanted - given) < 0.5 ? given : 2 * static_cast<int>(std::lround(bounded / 2));
    gst_structure_fixate_field_nearest_int(output, side, value);
    gst_structure_get_int(output, side, &value);
    return value;
  };
  int height = input.height;
  gst_structure_get_int(output, "height", &height);
  settle("height", settle("width", height * shape, input.width) / shape, input.height);
}

class FrameElement : public Filter<FrameElement, FrameSettings, FrameState> {
 public:
  static constexpr const char* kTypeName = "GstCameoFrame";

  static void describe(PropertyTable<Settings>& table) {
    using vision::Follow;
    using vision::ShotSize;
    static constexpr GEnumValue kFollow[] = {
        {static_cast<int>(Follow::group), "Everybody who is found", "group"},
        {static_cast<int>(Follow::main), "The one who is largest and nearest the middle", "main"},
        {}};
    static constexpr GEnumValue kShots[] = {
        {static_cast<int>(ShotSize::medium), "From the waist up", "medium"},
        {static_cast<int>(ShotSize::close), "Head and shoulders", "close"},
        {static_cast<int>(ShotSize::full), "From head to foot", "full"},
        {}};
    describe_engine(table);
    describe_inference(table);
    table.choice("follow", "Whom to keep in the picture", &Settings::follow, "GstCameoFollow",
                 kFollow, Change::any_time);
    table.choice("shot", "How much of them to show", &Settings::shot, "GstCameoShot", kShots,
                 Change::any_time);
    table.real("max-zoom", "How many times smaller than the widest crop the tightest may be",
               &Settings::max_zoom, 1, 16, Change::any_time);
    table.real("speed", "How quickly it reacts and moves (1 = as a conference camera)",
               &Settings::speed, 0.1, 10, Change::any_time);
  }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo automatic framing", "Filter/Effect/Video",
                    "Crops and scales the picture to follow the people");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    bind_filter(klass);
    bind_convert(klass);
    using Self = Shell<FrameElement>;
    Self::bind<&FrameElement::propose_allocation>(klass->propose_allocation);
    klass->decide_allocation = [](GstBaseTransform* /*base*/, GstQuery* query) -> gboolean {
      decline_pools(query);
      return TRUE;
    };
    klass->transform_caps = [](GstBaseTransform* /*base*/, GstPadDirection /*direction*/,
                               GstCaps* caps, GstCaps* filter) {
      const auto any_size = own(gst_caps_copy(caps));
      for (guint i = 0; i < gst_caps_get_size(any_size.get()); ++i)
        gst_structure_remove_fields(gst_caps_get_structure(any_size.get(), i), "width", "height",
                                    "pixel-aspect-ratio", nullptr);
      return filtered(filtered(own(picture_caps()), any_size.get()), filter).release();
    };
    klass->fixate_caps = [](GstBaseTransform* /*base*/, GstPadDirection /*direction*/,
                            GstCaps* given, GstCaps* others) {
      others = gst_caps_make_writable(gst_caps_truncate(others));
      if (GstVideoInfo info; gst_video_info_from_caps(&info, given))
        fixate_like(gst_caps_get_structure(others, 0), info);
      return gst_caps_fixate(others);
    };
  }

  explicit FrameElement(GstBaseTransform* base) : Filter(base) {
    gst_base_transform_set_qos_enabled(base, TRUE);
    wait_for_gpu_on_own_thread();
    stats().add("searches", 0);
  }

  std::unique_ptr<FrameState> create_state(const Settings& chosen) {
    auto state = std::make_unique<FrameState>(Finder(element(), engine(), stats()));
    state->finder.use(vision::ObjectTracker(standard_detectors(chosen)));
    return state;
  }

  static Needs needs() { return {.thorough = TRUE, .uses = Needs::kObjects | Needs::kPyramid}; }

  void follow(GstEvent* event) {
    state().finder.follow(event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START ||
        GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
      state().framer.reset();
  }

 private:
  friend Filter;

  bool set_caps(GstCaps* input, GstCaps* output) {
    FrameState& current = state();
    const FrameInfo former = std::exchange(current.input, parse_caps(input)).frame;
    const double former_shape = current.frames ? vision::shape_of(current.frames->info().frame) : 0;
    const FrameInfo& made =
        current.frames.emplace(engine(), own(gst_caps_ref(output))).info().frame;
    if (former != current.input.frame || former_shape != vision::shape_of(made))
      current.framer.reset();
    current.pyramids.prepare(engine(), current.input.frame);
    current.finder.prepare(current.input.frame);
    Backend& backend = engine().backend();
    vision::warm_up(backend, current.input.frame, [&](const Frame& frame) {
      std::vector<Command> commands;
      vision::Scaler(backend, vision::Fit::cover)
          .scale(frame, allocate_frame(made, backend.allocator()), Convert::Alpha::keep, commands);
      backend.submit(commands);
    });
    return true;
  }

  bool propose_allocation(GstQuery* /*decided*/, GstQuery* query) {
    accept_any_layout(query);
    propose_pool(element(), query, engine().gpu(), 1);
    return true;
  }

  Ref<GstBuffer> convert(GstBuffer* input) {
    sync_values(input);
    FrameState& current = state();
    const Frame frame = view_frame(input, current.input, Access::read);
    engine().follow(frame);
    Ref<GstBuffer> output = current.frames->blank(input);
    const VideoInfo& info = current.frames->info();
    const double seconds = seconds_since_last(input, current.input.gst);
    const auto found = current.finder.find(
        output.get(), current.pyramids.find(input, frame, engine()), identify(output.get()),
        seconds, {orientation(), vision::Effort::thorough});
    if (std::exchange(current.orientation, orientation()) != orientation() || !current.framer)
      current.framer.emplace(vision::shape_of(frame), vision::shape_of(info.frame), orientation());
    const Box crop = current.framer->follow(*found, seconds, settings())
                         .through(Affine::stretch({1, 1}, frame.size));
    CAMEO_LOG(frame, "The crop is ", crop.width(), "x", crop.height(), " at ", crop.left, ", ",
              crop.top);
    move_metadata(output.get(), {frame.size, crop, {}, info.frame.size, Box::of(info.frame.size)});

    const Frame to = view_frame(output.get(), info, Access::write);
    std::vector<Command> commands;
    current.scaler.get(engine(), vision::Fit::stretch)
        .scale(frame, crop, to, Convert::Alpha::keep, commands);
    engine().backend().submit(commands);
    current.stamps.get(engine(), element()).pass(input, frame, output.get(), to);
    return output;
  }
};

}  // namespace

GType frame_type() { return Shell<FrameElement>::type(); }

}  // namespace cameo
