#include "elements/composite/renderer.h"

#include "elements/common/memory/buffers.h"
#include "elements/common/memory/pools.h"
#include "kernels/vision/common/warm_up.h"
#include "lib/frame_view.h"
#include "lib/metas.h"

namespace cameo {
namespace {

using vision::Mode;

// imagefreeze and videorate repeat a frame in new buffers. Memory that is held cannot be rewritten.
bool same_pixels(const Picture& a, const Picture& b) {
  const auto whole = [](const Picture& picture) {
    GstBuffer* buffer = picture.buffer.get();
    const bool plain =
        gst_buffer_n_memory(buffer) == 1 && gst_buffer_get_video_crop_meta(buffer) == nullptr;
    return plain ? gst_buffer_peek_memory(buffer, 0) : nullptr;
  };
  return a.info.frame == b.info.frame && a.orientation == b.orientation && whole(a) != nullptr &&
         whole(a) == whole(b);
}

// Cameo's own metadata, stamps included, describes the fill's pixels. Only the frame's identity
// stays, by which a checker holds key and fill together.
void remove_results(GstBuffer* buffer) {
  const auto remove = [](GstBuffer* /*buffer*/, GstMeta** meta, gpointer /*data*/) -> gboolean {
    const std::string_view name = g_type_name((*meta)->info->type);
    if (name.starts_with("GstCameo") && name != kFrameMetaName) *meta = nullptr;
    return TRUE;
  };
  gst_buffer_foreach_meta(buffer, remove, nullptr);
}

}  // namespace

Ref<GstBuffer> Renderer::frame_from(Pool& pool, const FixedCaps& stream) const {
  if (!pool.caps || !gst_caps_is_equal(pool.caps.get(), stream.caps.get())) {
    pool = {own(gst_caps_ref(stream.caps.get())),
            create_frame_pool(backend_.gpu(), stream.caps.get())};
  }
  return acquire(pool.frames.get());
}

// The background must be upright wherever the frame is shown upright.
void Renderer::set_background(const PicturePtr& picture, const Orientation& orientation) {
  const bool same = picture == given_ || (picture && given_ && same_pixels(*picture, *given_));
  if (same && (!stored_ || stored_->orientation == orientation)) return;
  PicturePtr stored = picture;
  if (picture && picture->orientation != orientation) {
    stored = std::make_shared<Picture>(reorient(*picture, orientation));
  }
  std::optional<Frame> frame;
  if (stored) frame = view_frame(stored->buffer.get(), stored->info, Access::read);
  compositor_.set_background(std::move(frame));
  given_ = picture;
  stored_ = std::move(stored);
}

void Renderer::prepare(const vision::Effect& effect, bool from_key, bool keyed,
                       const PicturePtr& background) {
  const FrameInfo& output = output_.info.frame;
  const std::pair frames{input_.info.frame, output};
  if (std::exchange(prepared_, frames) == frames) return;
  vision::warm_up(backend_, input_.info.frame, [&](const Frame& frame) {
    const bool converts = effect.mode == Mode::mask || effect.mode == Mode::alpha;
    vision::Outputs to{allocate_frame(converts ? output : frame, backend_.allocator()),
                       std::nullopt};
    if (keyed) to.key = allocate_frame(output, backend_.allocator());
    vision::Compositor compositor(backend_);
    if (background && effect.mode == Mode::replace) {
      compositor.set_background(allocate_frame(background->info.frame, backend_.allocator()));
    }
    // Taking the effect on air must not wait either.
    vision::Effect live = effect;
    live.bypass = false;
    if (effect.bypass) compositor.composite(frame, {}, effect, to);
    if (from_key) return compositor.composite(frame, {.key = frame}, live, to);
    if (live.hides_people()) compositor.composite(frame, {.cover = std::vector<Box>()}, live, to);
    for (const Mask& mask : vision::spare_masks(backend_, frame.size)) {
      compositor.composite(frame, {std::span(&mask, 1)}, live, to);
    }
  });
}

Ref<GstBuffer> Renderer::render(const Request& request, GstBuffer* fill) {
  // In mixed interlace, the flags say how a frame's rows lie.
  const auto open = [&](GstBuffer* buffer, const FixedCaps& stream) {
    gst_buffer_copy_into(buffer, request.input, GST_BUFFER_COPY_FLAGS, 0, static_cast<gsize>(-1));
    return view_frame(buffer, stream.info, Access::write);
  };
  const Mode mode = request.effect.mode;
  if (mode == Mode::replace) set_background(request.background, request.orientation);
  Ref<GstBuffer> key = request.keyed ? frame_from(keys_, output_) : nullptr;
  const bool in_place = fill == request.input;
  vision::Outputs to{in_place ? Frame(request.frame) : open(fill, output_), std::nullopt};
  if (key) to.key = open(key.get(), output_);

  if (mode == Mode::mask || mode == Mode::alpha || output_.info.frame == input_.info.frame) {
    compositor_.composite(request.frame, request.people, request.effect, to);
  } else {
    // The caps are still those of mode=alpha, so the result is converted.
    const Ref<GstBuffer> buffer = frame_from(steps_, input_);
    const Frame step = open(buffer.get(), input_);
    compositor_.composite(request.frame, request.people, request.effect, {step, to.key});
    compositor_.composite(step, {}, {.mode = Mode::alpha, .bypass = true}, {to.fill, std::nullopt});
  }

  if (!in_place) copy_metadata(request.input, fill, request.frame.size);
  stamps_.pass(request.input, request.frame, fill, to.fill);
  if (key) {
    copy_metadata(request.input, key.get(), request.frame.size);
    remove_results(key.get());
  }
  return key;
}

}  // namespace cameo
