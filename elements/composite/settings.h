// The properties of cameocomposite.
#pragma once

#include "elements/common/shell/engine.h"
#include "kernels/vision/composite/compositor.h"

namespace cameo {

enum class MissingMask { hide, hold, show, error };

struct CompositeSettings : EngineSettings, vision::Effect {
  std::string background;
  MissingMask on_missing_mask = MissingMask::hide;
  uint32_t stall_timeout_ms = 3000;
  GstClockTime latency = 0;
  bool qos = true;
};

inline void describe_composite(PropertyTable<CompositeSettings>& table) {
  using Settings = CompositeSettings;
  using vision::KeyRange;
  using vision::Mode;
  static constexpr GEnumValue kModes[] = {
      {static_cast<int>(Mode::blur), "Blur the background", "blur"},
      {static_cast<int>(Mode::color), "Replace the background with a colour", "color"},
      {static_cast<int>(Mode::mask), "Show the mask, with people white", "mask"},
      {static_cast<int>(Mode::replace), "Replace the background with a picture or video",
       "replace"},
      {static_cast<int>(Mode::pixelate), "Pixelate the background", "pixelate"},
      {static_cast<int>(Mode::alpha), "Make the background transparent", "alpha"},
      {}};
  static constexpr GEnumValue kPolicies[] = {
      {static_cast<int>(MissingMask::hide), "Cover the whole picture with the effect", "hide"},
      {static_cast<int>(MissingMask::hold), "Use the last mask, and hide if there is none", "hold"},
      {static_cast<int>(MissingMask::show), "Show the whole picture", "show"},
      {static_cast<int>(MissingMask::error), "Stop with an error", "error"},
      {}};
  static constexpr GEnumValue kRanges[] = {
      {static_cast<int>(KeyRange::automatic), "The range that the caps name", "auto"},
      {static_cast<int>(KeyRange::limited), "16 to 235, or 64 to 940", "limited"},
      {static_cast<int>(KeyRange::full), "0 to 255, or 0 to 1023", "full"},
      {}};
  static constexpr GEnumValue kTargets[] = {
      {static_cast<int>(vision::Target::people), "Whole people", "people"},
      {static_cast<int>(vision::Target::faces), "Only heads, which the effect then hides", "faces"},
      {}};
  constexpr Change kLive = Change::any_time;
  describe_engine(table);
  table.choice("mode", "What becomes of the background", &Settings::mode, "GstCameoCompositeMode",
               kModes, kLive);
  table.real("blur-sigma", "The blur's standard deviation, in pixels of a 1080-line frame",
             &Settings::blur_sigma, 0, 200, kLive);
  table.count("color", "The background of mode=color, as 0xAARRGGBB", &Settings::color, 0,
              G_MAXUINT32, kLive);
  table.real("block-size", "The height of mode=pixelate's blocks, in pixels of a 1080-line frame",
             &Settings::pixel_size, 1, 1080, kLive);
  table.string("background",
               "The path or URI of mode=replace's picture, or of a video, which loops",
               &Settings::background, kLive);
  table.real("light-wrap",
             "How much of the background's light spills over the outline in "
             "mode=replace",
             &Settings::light_wrap, 0, 1, kLive);
  table.real("choke",
             "Trims the people's outline, or widens it if negative, in pixels of a 1080-line frame",
             &Settings::choke, -100, 100, kLive);
  table.real("feather",
             "Softens the outline by this much to each side, in pixels of a 1080-line frame",
             &Settings::feather, 0, 100, kLive);
  table.flag("refine", "Fits the mask to the picture's edges", &Settings::refine, kLive);
  table.flag("invert", "Hides the people and keeps the scene", &Settings::invert, kLive);
  table.choice("target", "What is kept or hidden", &Settings::target, "GstCameoTarget", kTargets,
               kLive);
  table.flag("premultiply", "Multiplies colour by alpha in mode=alpha", &Settings::premultiply,
             kLive);
  table.flag("bypass", "Shows the input, with no change of caps or latency", &Settings::bypass,
             kLive);
  table.choice("on-missing-mask", "What becomes of a frame whose mask or key is missing or late",
               &Settings::on_missing_mask, "GstCameoMissingMask", kPolicies, kLive);
  table.choice("key-range", "The key pad's codes for black and white", &Settings::key_range,
               "GstCameoKeyRange", kRanges, kLive);
  table.count("stall-timeout",
              "How many milliseconds a stream that is not live waits for a background or a key",
              &Settings::stall_timeout_ms, 0, G_MAXINT32, kLive);
  table.time("latency", "More nanoseconds for a live stream's key to arrive in",
             &Settings::latency);
  table.flag("qos", "Drops frames that would reach the sink too late", &Settings::qos, kLive);
}

}  // namespace cameo
