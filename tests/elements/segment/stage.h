// Scenes with the astronaut in them, and the masks that come back.
#pragma once

#include <opencv2/imgproc.hpp>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {

inline constexpr const char* kPlain = "smoothing=0 zoom=false";

// An empty wall, with her photograph at each place.
inline cv::Mat3b stage(cv::Size size, const std::vector<cv::Rect>& places,
                       const cv::Vec3b& wall = {150, 140, 125}) {
  cv::Mat3b rgb(size, wall);
  for (const cv::Rect& place : places) astronaut(place.size()).copyTo(rgb(place));
  return rgb;
}

// Her face, which is well inside any good mask.
inline cv::Point face_in(const cv::Rect& place) {
  return place.tl() + cv::Point(place.width * 226 / 512, place.height * 129 / 512);
}

// As from a poor camera. Each seed gives other noise.
inline cv::Mat3b with_noise(const cv::Mat3b& rgb, double sigma, int seed) {
  cv::Mat3f grain(rgb.size());
  cv::RNG(seed + 1).fill(grain, cv::RNG::NORMAL, 0, sigma);
  cv::Mat3b noisy;
  cv::add(rgb, grain, noisy, cv::noArray(), CV_8U);
  return noisy;
}

inline const GstCameoMaskMeta* meta_on(const Frame& frame) {
  return gst_buffer_get_cameo_mask_meta(frame.buffer.get(), 0);
}

inline cv::Matx23d transform_on(const Frame& frame) {
  GstCameoTransform t{};
  gst_cameo_mask_meta_get_transform(meta_on(frame), &t);
  return {t.xx, t.xy, t.x0, t.yx, t.yy, t.y0};
}

// The part of the frame that its mask covers.
inline cv::Rect crop_on(const Frame& frame) {
  guint width = 0;
  guint height = 0;
  gst_cameo_mask_meta_get_size(meta_on(frame), &width, &height);
  const auto corner = [&](double x, double y) {
    const cv::Vec2d at = transform_on(frame) * cv::Vec3d(x, y, 1);
    return cv::Point(cvRound(at[0]), cvRound(at[1]));
  };
  return {corner(0, 0), corner(width, height)};
}

// The frame's mask, enlarged by OpenCV.
inline cv::Mat1f placed_mask(const Frame& frame) {
  const GstVideoInfo info = info_of(frame);
  cv::Matx23d m = transform_on(frame);
  // OpenCV's pixel centres are whole numbers.
  for (int row = 0; row < 2; ++row) m(row, 2) += (m(row, 0) + m(row, 1) - 1) / 2;
  cv::Mat1f everywhere;
  cv::warpAffine(mask_of(frame), everywhere, m, {info.width, info.height}, cv::INTER_LINEAR,
                 cv::BORDER_REPLICATE);
  cv::Mat1f placed(everywhere.size(), 0.0F);
  everywhere(crop_on(frame)).copyTo(placed(crop_on(frame)));
  return placed;
}

inline Frame show(Pipeline& pipeline, const cv::Mat3b& rgb, const std::string& format = "NV12") {
  return pipeline.process(frame_of(encode(rgb, format)));
}

class SegmentOnCpu : public testing::Test {
  void SetUp() override { CAMEO_NEED_MODELS_AND_ASTRONAUT(); }
};

}  // namespace cameo::test
