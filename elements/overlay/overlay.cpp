// cameooverlay: draws the skeletons, boxes, ids and masks that earlier elements have attached.
#include "kernels/vision/composite/overlay.h"

#include <optional>

#include "elements/common/memory/frame_maker.h"
#include "elements/common/results/stamps.h"
#include "elements/common/shell/filter.h"
#include "elements/elements.h"
#include "kernels/vision/common/warm_up.h"
#include "lib/frame_view.h"
#include "lib/metas.h"

namespace cameo {
namespace {

struct OverlaySettings : EngineSettings, vision::Style {};

struct OverlayState {
  std::optional<FrameMaker> frames;
  OnBackend<vision::Overlay> overlay;
  OnBackend<StampRelay> stamps;
  Downstream downstream;
};

class OverlayElement : public Filter<OverlayElement, OverlaySettings, OverlayState> {
 public:
  static constexpr const char* kTypeName = "GstCameoOverlay";

  static void describe(PropertyTable<Settings>& table) {
    describe_engine(table);
    table.flag("skeletons", "Draws each person's skeleton", &Settings::skeletons, Change::any_time);
    table.flag("boxes", "Draws the box of each object from cameodetect", &Settings::boxes,
               Change::any_time);
    table.flag("ids", "Draws each person's id above their head", &Settings::ids, Change::any_time);
    table.real("line-width", "In pixels of a 1080-line frame", &Settings::line_width, 0, 100,
               Change::any_time);
    table.count("left-color", "A person's left side, as 0xAARRGGBB", &Settings::left_color, 0,
                G_MAXUINT32, Change::any_time);
    table.count("right-color", "A person's right side, as 0xAARRGGBB", &Settings::right_color, 0,
                G_MAXUINT32, Change::any_time);
    table.count("tint", "A colour over the masks, as 0xAARRGGBB with its strength as alpha",
                &Settings::tint, 0, G_MAXUINT32, Change::any_time);
  }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo overlay", "Filter/Effect/Video",
                    "Draws skeletons, boxes, ids and masks");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    bind_filter(klass);
    bind_convert(klass);
    using Self = Shell<OverlayElement>;
    Self::bind<&OverlayElement::decide_allocation>(klass->decide_allocation);
    Self::bind<&OverlayElement::propose_allocation>(klass->propose_allocation);
  }

  using Filter::Filter;

  static std::unique_ptr<OverlayState> create_state(const Settings& /*chosen*/) {
    return std::make_unique<OverlayState>();
  }

  Needs needs() const {
    return {.uses = Needs::kObjects | Needs::kPoses |
                    (settings().tint >> 24U != 0 ? Needs::kMasks : 0)};
  }

 private:
  friend Filter;

  bool set_caps(GstCaps* input, GstCaps* /*output*/) {
    state().frames.emplace(engine(), own(gst_caps_ref(input)));
    Backend& backend = engine().backend();
    vision::warm_up(backend, state().frames->info().frame, [&](const Frame& frame) {
      const Frame to = allocate_frame(frame, backend.allocator());
      vision::Overlay overlay(backend);
      overlay.draw(frame, {{0, 0, 1, 1, 1, 1}}, {}, 0, to);
      if (const uint32_t tint = settings().tint; tint >> 24U != 0) {
        overlay.draw(frame, {}, vision::spare_masks(backend, frame.size), tint, to);
      }
    });
    return true;
  }

  bool decide_allocation(GstQuery* query) {
    state().downstream = decline_pools(query);
    return true;
  }

  bool propose_allocation(GstQuery* /*decided*/, GstQuery* query) {
    accept_any_layout(query);
    propose_pool(element(), query, engine().gpu(), 1 + state().downstream.held);
    return true;
  }

  Ref<GstBuffer> convert(GstBuffer* input) {
    sync_values(input);
    const Settings style = settings();
    OverlayState& current = state();
    const VideoInfo& info = current.frames->info();
    const Frame frame = view_frame(input, info, Access::read);
    std::span<const Object> objects;
    if (const auto* meta = gst_buffer_get_cameo_object_meta(input);
        meta != nullptr && meta->record.frame == frame.size) {
      objects = meta->record.found->objects;
    }
    std::vector<Stroke> strokes =
        vision::strokes_of(poses_on(input, frame.size), objects, style, frame, orientation());
    const std::vector<Mask> masks =
        style.tint >> 24U != 0 ? masks_on(input, frame.size) : std::vector<Mask>();
    if (strokes.empty() && masks.empty() && current.downstream.can_read(input, info)) {
      return own(gst_buffer_ref(input));
    }

    engine().follow(frame, masks);
    Ref<GstBuffer> output = current.frames->blank(input);
    const Frame to = view_frame(output.get(), info, Access::write);
    current.overlay.get(engine()).draw(frame, std::move(strokes), masks, style.tint, to);
    current.stamps.get(engine(), element()).pass(input, frame, output.get(), to);
    return output;
  }
};

}  // namespace

GType overlay_type() { return Shell<OverlayElement>::type(); }

}  // namespace cameo
