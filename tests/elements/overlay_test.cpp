// What cameooverlay draws, for poses and masks that are written through the public library.
#include <limits>
#include <opencv2/imgproc.hpp>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"

namespace cameo::test {
namespace {

// A quarter of 1080 lines, so this is a line of 8 pixels.
const cv::Size kSize{360, 270};
const std::string kWide = "line-width=32 ";

const cv::Vec3b kLeft{0xff, 0x8a, 0x00};
const cv::Vec3b kRight{0x00, 0xd9, 0xe7};
const cv::Vec3b kWhite{255, 255, 255};
const cv::Vec3b kBackground{40, 60, 80};

// The middles of the figure's shins, and of the line between its hips.
const cv::Point kLeftShin{210, 220};
const cv::Point kRightShin{150, 220};
const cv::Point kHips{180, 160};
constexpr int kLeftKnee = 25;
constexpr int kLeftAnkle = 27;

// A person who faces the camera, with upright legs.
Pose figure(guint id = 0) {
  // The left side, as the distance from the middle and the row.
  constexpr int kEye[][2] = {{4, 54}, {8, 54}, {12, 54}};
  constexpr int kPairs[][2] = {{18, 58},  {5, 68},   {35, 90},  {70, 110}, {100, 90},
                               {110, 86}, {108, 80}, {100, 80}, {30, 160}, {30, 195},
                               {30, 245}, {28, 252}, {48, 254}};
  Pose pose{id, 1};
  const auto place = [&](int index, int across, int down) {
    pose.landmarks[index] = {(180.0F + across) / kSize.width, 1.0F * down / kSize.height, 0, 1, 1};
  };
  place(0, 0, 60);
  for (int i = 0; i < 3; ++i) {
    place(1 + i, kEye[i][0], kEye[i][1]);
    place(4 + i, -kEye[i][0], kEye[i][1]);
  }
  for (int i = 0; i < 13; ++i) {
    place(7 + 2 * i, kPairs[i][0], kPairs[i][1]);
    place(8 + 2 * i, -kPairs[i][0], kPairs[i][1]);
  }
  return pose;
}

std::string overlay_on(const Backend& backend, const std::string& more = "") {
  return "cameooverlay name=overlay " + backend.properties() + " " + more;
}

Picture plain(const cv::Vec3b& colour, const std::string& format = "RGB",
              const std::string& colorimetry = "bt601") {
  return encode(cv::Mat3b(kSize, colour), format, colorimetry);
}

cv::Mat1b around(const cv::Point& point) {
  cv::Mat1b where(kSize, 0);
  where({point.x - 2, point.y - 2, 4, 4}) = 255;
  return where;
}

cv::Mat1b changed(const cv::Mat3b& rgb) {
  cv::Mat1b same;
  cv::inRange(rgb, kBackground, kBackground, same);
  return ~same;
}

class Overlay : public BackendTest {
 protected:
  static cv::Mat3b drawn(const std::string& more, const std::vector<Pose>& poses) {
    const Frame out =
        process(overlay_on(backend(), more), with_poses(frame_of(plain(kBackground)), poses));
    cv::Mat rgb;
    cv::merge(picture_of(out).components, rgb);
    return rgb;
  }
};
CAMEO_ON_EVERY_BACKEND(Overlay);

TEST_P(Overlay, DrawsEachSideInItsColourInEveryFormat) {
  Pipeline pipeline(fed(overlay_on(backend(), kWide + "ids=false")));
  cv::Mat1b outside(kSize, 255);
  outside({56, 40, 248, 228}) = 0;
  for (const std::string& format : all_formats()) {
    for (const char* colorimetry : {"bt601", kFull709}) {
      SCOPED_TRACE(format + " " + colorimetry);
      const Picture source = noise(format, kSize, colorimetry);
      const Picture out = picture_of(pipeline.process(with_poses(frame_of(source), {figure()})));
      EXPECT_LE(difference(out, plain(kLeft, format, colorimetry), around(kLeftShin)), 1);
      EXPECT_LE(difference(out, plain(kRight, format, colorimetry), around(kRightShin)), 1);
      EXPECT_LE(difference(out, plain(kWhite, format, colorimetry), around(kHips)), 1);
      EXPECT_EQ(difference(out, source, outside | around({180, 220})), 0);
    }
  }
}

TEST_P(Overlay, TakesItsColoursFromTheProperties) {
  const cv::Mat3b out = drawn(kWide + "left-color=0xff102030 right-color=0xffc0b0a0", {figure()});
  EXPECT_EQ(out(kLeftShin), cv::Vec3b(0x10, 0x20, 0x30));
  EXPECT_EQ(out(kRightShin), cv::Vec3b(0xc0, 0xb0, 0xa0));
}

TEST_P(Overlay, CoversEachPixelByTheLinesShareOfIt) {
  Pose pose = figure();
  for (const int k : {kLeftKnee, kLeftAnkle}) pose.landmarks[k].x += 0.25F / kSize.width;
  // The thinnest line is 1.5 pixels wide.
  for (const auto& [setting, width] : {std::pair{32, 8.0}, {12, 3.0}, {1, 1.5}}) {
    const cv::Mat3b out = drawn("line-width=" + std::to_string(setting), {pose});
    const double centre = kLeftShin.x + 0.25;
    for (int x = kLeftShin.x - 8; x < kLeftShin.x + 8; ++x) {
      const double fraction = std::max(
          0.0, std::min(x + 1.0, centre + width / 2) - std::max(x + 0.0, centre - width / 2));
      EXPECT_NEAR(out(kLeftShin.y, x)[0], std::lerp(kBackground[0], kLeft[0], fraction), 1)
          << "width " << width << ", column " << x;
    }
  }
}

TEST_P(Overlay, FadesWhatIsNotSeen) {
  const auto opacity = [](float visibility) {
    Pose pose = figure();
    for (const int k : {kLeftKnee, kLeftAnkle}) pose.landmarks[k].visibility = visibility;
    const cv::Mat3b out = drawn(kWide, {pose});
    EXPECT_EQ(out(kRightShin), kRight);
    return 1.0 * (out(kLeftShin)[0] - kBackground[0]) / (kLeft[0] - kBackground[0]);
  };
  EXPECT_NEAR(opacity(0), 0.2, 0.01);
  const double half = opacity(0.5F);
  EXPECT_GT(half, 0.3);
  EXPECT_LT(half, 0.9);
}

TEST_P(Overlay, WritesEachIdDifferentlyInWhite) {
  std::vector<cv::Mat1b> labels;
  for (const guint id : {0U, 1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U, 9U, 12U, 21U, G_MAXUINT}) {
    const cv::Mat3b out = drawn(kWide + "skeletons=false", {figure(id)});
    cv::Mat1b white;
    cv::inRange(out, cv::Vec3b::all(230), kWhite, white);
    EXPECT_GT(cv::countNonZero(white), 0) << id;
    EXPECT_EQ(out(kLeftShin), kBackground) << id;
    for (const cv::Mat1b& other : labels) EXPECT_GT(cv::countNonZero(white != other), 0) << id;
    labels.push_back(white);
  }
  EXPECT_EQ(cv::countNonZero(changed(drawn("skeletons=false ids=false", {figure()}))), 0);
}

TEST_P(Overlay, DrawsEveryPerson) {
  std::vector<Pose> poses;
  for (int i = 0; i < 16; ++i) {
    poses.push_back(figure(i));
    for (GstCameoLandmark& point : poses.back().landmarks) {
      point.x = (point.x + i % 4) / 4;
      point.y = (point.y + (i >> 2)) / 4;
    }
  }
  const cv::Mat3b out = drawn("line-width=12 ids=false", poses);
  for (const Pose& pose : poses) {
    const cv::Mat1d points = pose.pixels(kSize);
    const cv::Mat1d shin = (points.row(kLeftKnee) + points.row(kLeftAnkle)) / 2;
    EXPECT_EQ(out(static_cast<int>(shin(1)), static_cast<int>(shin(0))), kLeft) << pose.id;
  }
}

TEST_P(Overlay, KeepsToItsLimbsWhenALandmarkIsNotANumberOrFarAway) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const cv::Mat3b expected = drawn(kWide + "ids=false", {figure()});
  // The left leg runs down from the knee, and so stays out of this part.
  const cv::Rect rest{0, 0, 190, kSize.height};
  for (const float wild : {kNan, kInfinity, -kInfinity, 3e38F, 1e9F, 50.0F}) {
    Pose pose = figure();
    pose.landmarks[kLeftAnkle].y = wild;
    const cv::Mat3b out = drawn(kWide + "ids=false", {pose});
    EXPECT_EQ(cv::norm(out(rest), expected(rest), cv::NORM_INF), 0) << wild;
    if (wild == 50) {
      EXPECT_EQ(out(kLeftShin), kLeft);
    }
  }

  Pose lost = figure();
  lost.landmarks.fill({kNan, kNan, kNan, kNan, kNan});
  EXPECT_EQ(cv::countNonZero(changed(drawn(kWide, {lost}))), 0);
  lost.landmarks.fill({-1e30F, 1e30F, 0, 1, 1});
  EXPECT_EQ(cv::countNonZero(changed(drawn(kWide + "ids=false", {lost}))), 0);
}

TEST_P(Overlay, TintsThePeopleOnlyWhenAsked) {
  const cv::Mat1f mask = box_mask(kSize, {100, 40, 120, 200});
  const auto tinted = [&](Pipeline& pipeline, const Picture& source) {
    return picture_of(pipeline.process(with_mask(frame_of(source), mask)));
  };
  Pipeline untinted(fed(overlay_on(backend())));
  EXPECT_EQ(difference(tinted(untinted, plain(kBackground)), plain(kBackground)), 0);

  Pipeline pipeline(fed(overlay_on(backend(), "tint=0x66ff0080")));
  const cv::Vec3b mixed = cv::Vec3d(kBackground) * 0.6 + cv::Vec3d(0xff, 0x00, 0x80) * 0.4;
  for (const std::string& format : all_formats()) {
    const Picture out = tinted(pipeline, plain(kBackground, format));
    EXPECT_LE(difference(out, plain(mixed, format), mask == 1), 1) << format;
    EXPECT_EQ(difference(out, plain(kBackground, format), mask == 0), 0) << format;
  }
}

TEST_P(Overlay, PassesAFrameWithNothingToDraw) {
  const Picture source = noise("NV12", {33, 17});
  Pipeline pipeline(fed(overlay_on(backend(), "tint=0x80ff0000")));
  EXPECT_EQ(difference(picture_of(pipeline.process(frame_of(source))), source), 0);
  EXPECT_EQ(difference(picture_of(pipeline.process(with_poses(frame_of(source), {}))), source), 0);
}

TEST_P(Overlay, LeavesASharedFrameAloneAndKeepsTimeAndMetadata) {
  const Picture source = noise("I420", kSize);
  const Frame held =
      with_mask(with_poses(at(GST_SECOND, frame_of(source)), {figure(4)}), uniform_mask(1));
  // A shallow copy is writable, but shares its memory.
  for (GstBuffer* buffer :
       {gst_buffer_ref(held.buffer.get()), gst_buffer_copy(held.buffer.get())}) {
    const Frame out = process(overlay_on(backend()), {Owned<GstCaps>(gst_caps_ref(held.caps.get())),
                                                      Owned<GstBuffer>(buffer)});
    EXPECT_GT(difference(picture_of(out), source), 100);
    EXPECT_EQ(difference(picture_of(held), source), 0);
    EXPECT_EQ(out.buffer->pts, GST_SECOND);
    EXPECT_EQ(only_pose(out).id, 4U);
    EXPECT_EQ(mask_of(out)(0, 0), 1);
  }
}

using OverlayOnVulkan = BackendTest;
CAMEO_ON_EVERY_DRIVER(OverlayOnVulkan);

TEST_P(OverlayOnVulkan, IsWithinOneCodeOfTheCpu) {
  Pose faded = figure(38);
  for (int k = 0; k < kLandmarks; ++k) {
    faded.landmarks[k].x += 0.3F + 0.002F * k;
    faded.landmarks[k].visibility = k / 32.0F;
  }
  const GstCameoTransform turned{9, -4, 80, 4, 9, 10};
  Pipeline cpu(fed(overlay_on(kCpu, "line-width=14 tint=0x5000ff00")));
  Pipeline vulkan(fed(overlay_on(backend(), "line-width=14 tint=0x5000ff00")));
  for (const std::string& format : all_formats()) {
    for (const cv::Size size : {cv::Size(321, 241), cv::Size(1, 1)}) {
      const auto result = [&](Pipeline& pipeline) {
        Frame frame = with_poses(padded_frame_of(noise(format, size), 5), {figure(), faded});
        return picture_of(pipeline.process(
            with_mask(std::move(frame), box_mask({16, 16}, {3, 2, 9, 11}), &turned)));
      };
      EXPECT_LE(difference(result(vulkan), result(cpu)), 1) << format << size;
    }
  }
}

TEST_P(OverlayOnVulkan, FollowsAFrameOnTheGpuAndKeepsItThere) {
  const Picture source = noise("NV12", kSize);
  const auto frame = [&] { return with_poses(frame_of(source), {figure()}); };
  Pipeline pipeline(fed("cameoimport name=import mode=copy " + backend().properties() +
                        " ! cameooverlay name=overlay"));
  const Frame out = pipeline.process(frame());
  const Stats stats = pipeline.stats("overlay");
  EXPECT_EQ(stats.text("backend"), "vulkan");
  EXPECT_GT(stats.count("dispatches"), 0U);
  EXPECT_EQ(stats.count("readback-bytes") + pipeline.stats("import").count("readback-bytes"), 0U);
  // Only the list of strokes goes up.
  EXPECT_LT(stats.count("upload-bytes"), info_of(out).size / 10);
  EXPECT_LE(difference(picture_of(out), picture_of(process(overlay_on(kCpu), frame()))), 1);
}

}  // namespace
}  // namespace cameo::test
