// Poses, into and out of buffers through the public library.
#pragma once

#include <array>
#include <opencv2/core.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"

namespace cameo::test {

inline constexpr int kLandmarks = GST_CAMEO_POSE_N_LANDMARKS;

struct Pose {
  guint id = 0;
  float score = 0;
  std::array<GstCameoLandmark, kLandmarks> landmarks{};

  // A row for each landmark: x and y in pixels, or x, y and z in metres.
  cv::Mat1d pixels(cv::Size frame) const {
    cv::Mat1d rows(0, 2);
    for (const GstCameoLandmark& each : landmarks) {
      rows.push_back(cv::Mat1d({1, 2}, {1.0 * each.x * frame.width, 1.0 * each.y * frame.height}));
    }
    return rows;
  }
  cv::Mat1d metres() const {
    cv::Mat1d rows(0, 3);
    for (const GstCameoLandmark& each : landmarks) {
      rows.push_back(cv::Mat1d({1, 3}, {each.world_x, each.world_y, each.world_z}));
    }
    return rows;
  }
  cv::Point2d nose(cv::Size frame) const {
    return {landmarks[0].x * frame.width, landmarks[0].y * frame.height};
  }
};

// It throws if the frame has no list.
inline std::vector<Pose> poses_of(const Frame& frame) {
  const GstCameoPoseMeta* meta = gst_buffer_get_cameo_pose_meta(frame.buffer.get());
  if (meta == nullptr) throw std::runtime_error("The frame has no list of poses");
  std::vector<Pose> poses(gst_cameo_pose_meta_get_n_poses(meta));
  for (guint i = 0; i < poses.size(); ++i) {
    EXPECT_TRUE(gst_cameo_pose_meta_get_pose(meta, i, &poses[i].id, &poses[i].score));
    for (guint k = 0; k < kLandmarks; ++k) {
      EXPECT_TRUE(gst_cameo_pose_meta_get_landmark(meta, i, k, &poses[i].landmarks[k]));
    }
  }
  return poses;
}

// It throws unless there is exactly one.
inline Pose only_pose(const Frame& frame) {
  const std::vector<Pose> poses = poses_of(frame);
  if (poses.size() != 1) throw std::runtime_error(std::to_string(poses.size()) + " poses, not one");
  return poses[0];
}

inline Frame with_poses(Frame frame, const std::vector<Pose>& poses) {
  const GstVideoInfo info = info_of(frame);
  GstCameoPoseMeta* meta =
      gst_buffer_add_cameo_pose_meta(frame.buffer.get(), info.width, info.height);
  if (meta == nullptr) throw std::runtime_error("The list of poses was refused");
  for (const Pose& pose : poses) {
    gst_cameo_pose_meta_add_pose(meta, pose.id, pose.score, pose.landmarks.data());
  }
  return frame;
}

// The largest difference of any coordinate. It throws if one is not finite.
inline double largest_error(const cv::Mat1d& actual, const cv::Mat1d& expected) {
  cv::checkRange(actual, false);
  return cv::norm(actual, expected, cv::NORM_INF);
}

// A part of a pipeline's description. The element is called "pose".
inline std::string pose_on(const Backend& backend, const std::string& more = "") {
  return "cameopose name=pose " + backend.properties() + " " + more;
}

}  // namespace cameo::test

// For tests that run cameopose.
#define CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT()                                                    \
  do {                                                                                            \
    for (const char* name :                                                                       \
         {"pose_detection", "pose_landmark_lite", "pose_landmark_full", "pose_landmark_heavy"}) { \
      CAMEO_NEED_FILE(::cameo::test::model_path(name));                                           \
    }                                                                                             \
    CAMEO_NEED_FILE(::cameo::test::astronaut_path());                                             \
  } while (false)
