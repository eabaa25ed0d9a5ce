#include "tools/command/apply/video_plan.h"

#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

const AVPixFmtDescriptor& layout_of(int format) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(format));
}

bool is_rgb(const AVPixFmtDescriptor& layout) {
  return (layout.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
}

bool has_alpha(const AVFrame& frame) {
  if (frame.format != AV_PIX_FMT_PAL8)
    return (layout_of(frame.format).flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  return std::ranges::any_of(
      std::span(reinterpret_cast<const uint32_t*>(frame.data[1]), AVPALETTE_COUNT),
      [](uint32_t argb) { return argb >> 24U != 0xff; });
}

bool is_full_range(const AVFrame& frame) {
  const AVPixFmtDescriptor& layout = layout_of(frame.format);
  return frame.color_range == AVCOL_RANGE_JPEG ||
         std::string_view(layout.name).starts_with("yuvj") ||
         (layout.nb_components <= 2 && frame.color_range != AVCOL_RANGE_MPEG);
}

// Players guess an unknown one from the size.
const char* name_of(AVColorSpace matrix, int height) {
  switch (matrix) {
    case AVCOL_SPC_BT709:
      return "bt709";
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return "bt2020";
    case AVCOL_SPC_UNSPECIFIED:
      return height > 576 ? "bt709" : "bt601";
    default:
      return "bt601";
  }
}

AVFieldOrder fields_of(const InputFile& input) {
  const AVFieldOrder order = field_order_of(input.first());
  if (order != AV_FIELD_PROGRESSIVE) return order;
  // The second letter of the container's order is the field that is shown first, but writers agree
  // only on the first.
  const AVFieldOrder stated = input.video().codecpar->field_order;
  if (stated == AV_FIELD_TT || stated == AV_FIELD_TB) return AV_FIELD_TT;
  return stated == AV_FIELD_BB || stated == AV_FIELD_BT ? AV_FIELD_BB : AV_FIELD_PROGRESSIVE;
}

std::string encoder_for(const InputFile& input, const Container& container, bool alpha) {
  constexpr int kLeastForHevc = 64;
  const AVCodecID codec = input.video().codecpar->codec_id;
  const AVCodec* rich = container.alpha_video != nullptr
                            ? avcodec_find_encoder_by_name(container.alpha_video)
                            : nullptr;
  if (container.alpha_video != nullptr && (alpha || (rich != nullptr && rich->id == codec)))
    return container.alpha_video;
  const AVFrame& first = input.first();
  const AVPixFmtDescriptor& layout = layout_of(first.format);
  const bool deep = codec == AV_CODEC_ID_HEVC || (layout.comp[0].depth > 8 && !is_rgb(layout));
  const bool suits_hevc = fields_of(input) == AV_FIELD_PROGRESSIVE &&
                          std::min(first.width, first.height) >= kLeastForHevc;
  return deep && suits_hevc ? container.deep_video : container.video;
}

}  // namespace

std::string filters_to_store(const Orientation& orientation) {
  return text(orientation.transposed ? "transpose=cclock_flip," : "",
              orientation.reversed_x ? "hflip," : "", orientation.reversed_y ? "vflip," : "");
}

VideoPlan::VideoPlan(const InputFile& input, const Container& container, bool needs_alpha,
                     Losses& losses)
    : turn(input.orientation()), frame_rate(input.frame_rate()), time_base(input.time_base()) {
  const AVFrame& first = input.first();
  const bool hdr =
      first.color_trc == AVCOL_TRC_SMPTE2084 || first.color_trc == AVCOL_TRC_ARIB_STD_B67;
  if (hdr && container.is_picture())
    throw Error(Fault::settings, "A ", container.name(),
                " file cannot hold HDR. Write a video, such as .mov.");
  if (!Size{first.width, first.height}.within_limits()) {
    throw Error(Fault::frame, "The input has ", first.width, "x", first.height,
                " pixels. Scale it down to ", kMaxSide, "x", kMaxSide, " at most.");
  }
  const bool transparent = has_alpha(first) && !input.is_opaque();
  const bool alpha = needs_alpha || (transparent && container.alpha_video != nullptr);
  if (transparent && !alpha)
    losses.push_back(text("any transparency, which ", container.name(), " cannot hold"));
  encoder = encoder_for(input, container, alpha);
  choose_format(layout_of(first.format), input.is_still(), alpha, losses);
  choose_colours(first, input.is_still());
  choose_shape(input, container.is_picture(), losses);
}

void VideoPlan::choose_format(const AVPixFmtDescriptor& given, bool photo, bool alpha,
                              Losses& losses) {
  const bool rgb = is_rgb(given);
  const bool deep = given.comp[0].depth > 8 && !rgb;
  // Most players take only 4:2:0, so photos, RGB and gray become that.
  const bool quarter = photo || rgb || given.nb_components <= 2 || given.log2_chroma_h > 0;
  if (encoder == "png" || (encoder == "ffv1" && rgb && alpha)) {
    format = alpha ? AV_PIX_FMT_RGBA : AV_PIX_FMT_RGB24;
  } else if (encoder == "mjpeg") {
    format = AV_PIX_FMT_YUV444P;
  } else if (encoder == "prores_ks") {
    format = alpha ? AV_PIX_FMT_YUVA422P10LE : AV_PIX_FMT_YUV422P10LE;
  } else if (alpha) {
    format =
        encoder == "ffv1" && (deep || !quarter) ? AV_PIX_FMT_YUVA422P10LE : AV_PIX_FMT_YUVA420P;
  } else if (deep) {
    format = quarter ? AV_PIX_FMT_YUV420P10LE : AV_PIX_FMT_YUV422P10LE;
  } else {
    format = quarter                   ? AV_PIX_FMT_YUV420P
             : given.log2_chroma_w > 0 ? AV_PIX_FMT_YUV422P
                                       : AV_PIX_FMT_YUV444P;
  }

  const AVPixFmtDescriptor& chosen = layout_of(format);
  if (chosen.comp[0].depth < given.comp[0].depth)
    losses.push_back(
        text("the depth of ", given.comp[0].depth, " bits, which becomes ", chosen.comp[0].depth));
  if (given.nb_components != 2 && (rgb || given.nb_components > 1) &&
      (chosen.log2_chroma_w > given.log2_chroma_w || chosen.log2_chroma_h > given.log2_chroma_h))
    losses.push_back(text("the full detail of the colours, which becomes ",
                          chosen.log2_chroma_h > 0 ? "4:2:0" : "4:2:2"));
}

void VideoPlan::choose_colours(const AVFrame& first, bool photo) {
  range = is_full_range(first) ? AVCOL_RANGE_JPEG : first.color_range;
  matrix = first.colorspace;
  primaries = first.color_primaries;
  transfer = first.color_trc;
  siting = first.chroma_location;
  if (is_rgb(layout_of(format)) || encoder == "mjpeg") {
    range = AVCOL_RANGE_JPEG;
    matrix = encoder == "mjpeg" ? AVCOL_SPC_BT470BG : AVCOL_SPC_RGB;
  } else if (photo || is_rgb(layout_of(first.format))) {
    range = AVCOL_RANGE_MPEG;
    matrix = AVCOL_SPC_BT709;
    if (primaries == AVCOL_PRI_UNSPECIFIED) primaries = AVCOL_PRI_BT709;
    if (transfer == AVCOL_TRC_UNSPECIFIED) transfer = AVCOL_TRC_BT709;
  } else if (encoder == "prores_ks") {
    range = AVCOL_RANGE_MPEG;  // It has no other.
  }
}

void VideoPlan::choose_shape(const InputFile& input, bool is_picture, Losses& losses) {
  upright = size = turn.turn({input.first().width, input.first().height});
  pixel_aspect = input.pixel_aspect();
  if (turn.transposed && pixel_aspect.num > 0) pixel_aspect = av_inv_q(pixel_aspect);
  if (!is_picture) fields = fields_of(input);
  if (fields != AV_FIELD_PROGRESSIVE && (turn.transposed || encoder == "libvpx-vp9")) {
    losses.emplace_back("the interlace flags. The fields stay woven together");
    fields = AV_FIELD_PROGRESSIVE;
  }
  if (fields != AV_FIELD_PROGRESSIVE && turn.reversed_y)
    fields = fields == AV_FIELD_TT ? AV_FIELD_BB : AV_FIELD_TT;
  if (!encoder.starts_with("libx26")) return;

  const AVPixFmtDescriptor& layout = layout_of(format);
  const auto fit = [](int side, int multiple) { return std::max(side / multiple, 1) * multiple; };
  size = {fit(size.width, 1 << layout.log2_chroma_w),
          fit(size.height, (fields != AV_FIELD_PROGRESSIVE ? 2 : 1) << layout.log2_chroma_h)};
  if (size != upright) {
    losses.push_back(text("the size of ", upright.width, "x", upright.height, ", which becomes ",
                          size.width, "x", size.height, " for the encoder"));
  }
}

std::string VideoPlan::filters_for(const AVFrame& frame) const {
  const Size given = turn.turn({frame.width, frame.height});
  const auto range_name = [](bool full) { return full ? "full" : "limited"; };
  std::string filters = filters_to_store(turn.inverse());
  const bool same = given == upright;
  if (same)
    filters += text("crop=", std::min(size.width, given.width), ":",
                    std::min(size.height, given.height), ":0:0:exact=1,");
  const int height = turn.turn(upright).height;
  filters += text(
      "scale=", size.width, ":", size.height, same ? "" : ":force_original_aspect_ratio=decrease",
      ":flags=bicubic+accurate_rnd+full_chroma_int:interl=", fields != AV_FIELD_PROGRESSIVE ? 1 : 0,
      ":in_range=", range_name(is_full_range(frame)),
      ":out_range=", range_name(range == AVCOL_RANGE_JPEG),
      ":in_color_matrix=", name_of(frame.colorspace, frame.height), ":out_color_matrix=",
      is_rgb(layout_of(format)) ? name_of(frame.colorspace, frame.height) : name_of(matrix, height),
      ",format=", av_get_pix_fmt_name(format));
  return same ? filters
              : text(filters, ",pad=", round_up(size.width, 2), ":", round_up(size.height, 2),
                     ":-1:-1,crop=", size.width, ":", size.height, ":0:0:exact=1");
}

void VideoPlan::label(AVFrame& frame) const {
  frame.sample_aspect_ratio = pixel_aspect;
  frame.color_range = range;
  frame.colorspace = matrix;
  frame.color_primaries = primaries;
  frame.color_trc = transfer;
  frame.chroma_location = siting;
  frame.pict_type = AV_PICTURE_TYPE_NONE;
  set_field_order(frame, fields);
  av_frame_remove_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
}

void Conformer::push(AVFrame& frame, const OnFrame& on_frame) {
  if (!filters_ || !filters_->suits(frame))
    filters_.emplace(frame, plan_.time_base, plan_.filters_for(frame));
  filters_->push(&frame, [&](AVFrame& result) {
    plan_.label(result);
    on_frame(result);
  });
}

}  // namespace cameo::command
