#include "lib/meta_transforms.h"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <optional>

#include "lib/outline_link.h"
#include "lib/reframing.h"

namespace cameo {
namespace {

bool copies_whole(GQuark type, gpointer data) {
  return GST_META_TRANSFORM_IS_COPY(type) && !static_cast<GstMetaTransformCopy*>(data)->region;
}

Size frame_size(const GstVideoInfo* info) { return {info->width, info->height}; }

double display_aspect(const GstVideoInfo& info) {
  return static_cast<double>(info.width) * info.par_n / info.height / info.par_d;
}

// videoscale adds borders when the display aspect changes, but reports a plain stretch.
std::optional<Reframing> read_scale(const GstVideoMetaTransform& scale) {
  const double change = display_aspect(*scale.in_info) / display_aspect(*scale.out_info) - 1;
  if (!(std::abs(change) * std::max(scale.out_info->width, scale.out_info->height) < 1))
    return std::nullopt;
  return Reframing::stretch(frame_size(scale.in_info), frame_size(scale.out_info));
}

#if GST_CHECK_VERSION(1, 28, 0)

Box box_of(const GstVideoRectangle& place) {
  return Box::of({place.w, place.h}).moved({1.0 * place.x, 1.0 * place.y});
}

// videoflip's matrices map the indices of pixels and videoscale's map their edges, both in single
// precision. So the matrix only tells the turn, and the rectangles give the rest. One that does
// anything else, such as a shear, is refused.
std::optional<Reframing> read_matrix(const GstVideoMetaTransformMatrix& given) {
  const auto& [across, down, depth] = given.matrix;
  const Reframing change{frame_size(given.in_info),
                         box_of(given.in_rectangle),
                         {across[0] == 0, across[0] + across[1] < 0, down[0] + down[1] < 0},
                         frame_size(given.out_info),
                         box_of(given.out_rectangle)};
  if (depth[0] != 0 || depth[1] != 0 || depth[2] != 1 || change.source.area() == 0 ||
      change.target.area() == 0 || !change.to.within_limits())
    return std::nullopt;

  constexpr double kOnePixelDiagonally = 1.5;
  const Box& source = change.source;
  const Affine stated = Affine{.x0 = -source.left, .y0 = -source.top}
                            .then({across[0], across[1], across[2], down[0], down[1], down[2]})
                            .then({.x0 = change.target.left, .y0 = change.target.top});
  const Affine exact = change.pixels();
  for (const Point corner :
       {Point{source.left, source.top}, {source.right, source.top}, {source.left, source.bottom}}) {
    if (!(distance(stated(corner), exact(corner)) < kOnePixelDiagonally)) return std::nullopt;
  }
  return change;
}

// A mixer offers a matrix too, but one input's results say nothing of the people in the others.
// It offers one to all metadata, while a filter plainly copies what has no tags. So only a filter's
// output gets the frame's identity, which comes before any result on a buffer.
bool is_same_frame(GstBuffer* a, GstBuffer* b) {
  const FrameMeta* first = find_frame_meta(a);
  const FrameMeta* second = find_frame_meta(b);
  return first != nullptr && second != nullptr && first->id.stream == second->id.stream &&
         first->id.number == second->id.number;
}

#endif

std::optional<Reframing> read_change([[maybe_unused]] GstBuffer* to,
                                     [[maybe_unused]] GstBuffer* from, GQuark type, gpointer data) {
  if (GST_VIDEO_META_TRANSFORM_IS_SCALE(type))
    return read_scale(*static_cast<GstVideoMetaTransform*>(data));
#if GST_CHECK_VERSION(1, 28, 0)
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX(type) && is_same_frame(from, to))
    return read_matrix(*static_cast<GstVideoMetaTransformMatrix*>(data));
#endif
  return std::nullopt;
}

bool carry(GstBuffer* to, MaskRecord record, const Reframing& change) {
  reframe(record, change);
  if (!change.only_stretches() &&
      !(record.mask.to_frame.inverse() && link_outline(record, outline_key(record), to)))
    return false;
  attach_mask(to, std::move(record));
  return true;
}

bool carry(GstBuffer* to, PoseRecord record, const Reframing& change) {
  reframe(record, change);
  attach_poses(to, std::move(record));
  return true;
}

bool carry(GstBuffer* to, ObjectRecord record, const Reframing& change) {
  reframe(record, change);
  attach_objects(to, std::move(record));
  return true;
}

}  // namespace

template <class Meta>
gboolean transform_result(GstBuffer* to, GstMeta* meta, GstBuffer* from, GQuark type,
                          gpointer data) noexcept try {
  const auto& record = reinterpret_cast<Meta*>(meta)->record;
  const std::optional<Reframing> change = copies_whole(type, data)
                                              ? Reframing::stretch(record.frame, record.frame)
                                              : read_change(to, from, type, data);
  return change && change->from == record.frame && carry(to, record, *change);
} catch (const std::bad_alloc&) {
  return FALSE;
}

template gboolean transform_result<GstCameoMaskMeta>(GstBuffer*, GstMeta*, GstBuffer*, GQuark,
                                                     gpointer) noexcept;
template gboolean transform_result<GstCameoPoseMeta>(GstBuffer*, GstMeta*, GstBuffer*, GQuark,
                                                     gpointer) noexcept;
template gboolean transform_result<GstCameoObjectMeta>(GstBuffer*, GstMeta*, GstBuffer*, GQuark,
                                                       gpointer) noexcept;

gboolean transform_tensor(GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark /*type*/,
                          gpointer /*data*/) noexcept try {
  attach_tensor(to, reinterpret_cast<GstCameoTensorMeta*>(meta)->record);
  return TRUE;
} catch (const std::bad_alloc&) {
  return FALSE;
}

gboolean transform_frame(GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/,
                         [[maybe_unused]] GQuark type, gpointer /*data*/) noexcept {
#if GST_CHECK_VERSION(1, 28, 0)
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX(type)) return FALSE;  // See is_same_frame().
#endif
  const auto& given = *reinterpret_cast<FrameMeta*>(meta);
  identify_frame(to, given.id);
  find_frame_meta(to)->passed_over |= given.passed_over;
  return TRUE;
}

}  // namespace cameo
