// Frames and mattes as OpenCV's matrices of floats.
#pragma once

#include <gtest/gtest.h>

#include <opencv2/core.hpp>
#include <string_view>

#include "kernels/core/matte.h"
#include "kernels/ops/backend.h"

namespace cameo::test {

inline constexpr Colorimetry kBt601{0.299, 0.114, false};
inline constexpr Colorimetry kBt709{0.2126, 0.0722, false, true};
inline constexpr Colorimetry kBt2020{0.2627, 0.0593, false, true, true};

FrameInfo info_of(std::string_view format, Size size, Colorimetry colours = {});

// Every bit of it is set.
Frame blank(Backend& backend, const FrameInfo& info);
Frame flat(Backend& backend, const FrameInfo& info, const Codes& codes);
// Codes from the whole of the legal range.
Frame noise(Backend& backend, const FrameInfo& info, int seed = 1);

cv::Mat1f component(const Frame& frame, int index);
void set_component(const Frame& frame, int index, const cv::Mat1f& codes);

// The largest difference between two codes.
double distance(const cv::Mat& a, const cv::Mat& b);
double distance(const cv::Mat& a, double b);
double distance(const Frame& a, const Frame& b);
testing::AssertionResult spare_bits_are_clear(const Frame& frame);

Grid grid_of(const cv::Mat& floats);
Mask mask_of(const cv::Mat1f& alphas, Size frame);
cv::Mat1f random_floats(Size size, double low, double high, int seed = 1);

Matte blank_matte(Backend& backend, Size size);
// All its tiles are edges, and its coarse mask is empty.
Matte matte_of(const cv::Mat1f& alphas);
// From 0 to Matte::kFull.
cv::Mat1f alphas_in(const Matte& matte);

}  // namespace cameo::test
