// Chooses the form in which a file's frames are composited and written.
#pragma once

#include "tools/command/apply/containers.h"
#include "tools/command/apply/input.h"

namespace cameo::command {

// It is as near to the input as the elements and the encoder allow, but upright.
struct VideoPlan {
  // Throws if the container cannot hold the result.
  VideoPlan(const InputFile& input, const Container& container, bool needs_alpha, Losses& losses);

  // Returns the filters that bring a decoded frame into this form.
  std::string filters_for(const AVFrame& frame) const;
  // Labels a frame that has come through them.
  void label(AVFrame& frame) const;

  std::string encoder;
  Orientation turn;  // How the input is stored.
  Size upright;      // The input's size.
  Size size;
  AVPixelFormat format;
  AVRational pixel_aspect{};
  AVRational frame_rate;
  AVRational time_base;
  AVFieldOrder fields = AV_FIELD_PROGRESSIVE;
  AVColorRange range;
  AVColorSpace matrix;
  AVColorPrimaries primaries;
  AVColorTransferCharacteristic transfer;
  AVChromaLocation siting;

 private:
  void choose_format(const AVPixFmtDescriptor& given, bool photo, bool alpha, Losses& losses);
  void choose_colours(const AVFrame& first, bool photo);
  void choose_shape(const InputFile& input, bool is_picture, Losses& losses);
};

// Returns the filters that store an upright picture in this orientation. Each ends in a comma.
std::string filters_to_store(const Orientation& orientation);

// Brings decoded frames into a plan's form, also if their size or format changes on the way.
class Conformer {
 public:
  explicit Conformer(const VideoPlan& plan) : plan_(plan) {}
  void push(AVFrame& frame, const OnFrame& on_frame);

 private:
  const VideoPlan& plan_;
  std::optional<FilterChain> filters_;
};

}  // namespace cameo::command
