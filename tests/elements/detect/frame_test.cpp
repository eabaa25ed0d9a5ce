// cameoframe: where its crop goes, how it gets there, and what comes with it.
#include <gmock/gmock.h>

#include "tests/elements/composite/studio.h"
#include "tests/elements/detect/objects.h"

namespace cameo::test {
namespace {

using Framing = Detecting;
using FramingInRooms = DetectingInData;

const cv::Size kRoom{640, 360};
const cv::Rect2d kWhole{{}, cv::Size2d(kRoom)};
const cv::Rect kLeft{60, 120, 150, 150};
const cv::Rect kRight{440, 110, 170, 170};

std::string framing(const std::string& more = "", const Backend& backend = kCpu) {
  return "cameoframe name=frame " + backend.properties() + " " + more;
}

// A mask that is stretched over the input shows where that went.
Frame marked(Frame frame) { return with_mask(std::move(frame), cv::Mat1f(1, 1, 0.0F)); }
cv::Rect2d crop_of(const Frame& output, cv::Size input) {
  const cv::Matx23d m = transform_on(output);
  const GstVideoInfo info = info_of(output);
  const double across = input.width / m(0, 0);
  const double down = input.height / m(1, 1);
  return {-m(0, 2) * across, -m(1, 2) * down, info.width * across, info.height * down};
}

bool holds(const cv::Rect2d& outer, const cv::Rect2d& inner) {
  return (outer & inner).area() > 0.999 * inner.area();
}

cv::Rect2d head_in(const cv::Rect& place) {
  const double unit = place.width / 512.0;
  return {place.x + 160 * unit, place.y + 25 * unit, 135 * unit, 160 * unit};
}

// Shows a room at ten frames a second, and keeps the crops.
class Room {
 public:
  explicit Room(const std::string& chain = framing()) : pipeline(fed(chain)) {}

  cv::Rect2d show(const std::vector<cv::Rect>& places, int frames = 1) {
    for (int i = 0; i < frames; ++i) {
      last = pipeline.process(at(crops.size() * GST_SECOND / 10,
                                 marked(frame_of(encode(stage(kRoom, places), "RGB")))));
      crops.push_back(crop_of(last, kRoom));
    }
    return crops.back();
  }

  Pipeline pipeline;
  Frame last;
  std::vector<cv::Rect2d> crops;
};

TEST_F(Framing, EasesInOnAPersonStaysAndGoesWideWhenTheyHaveLeft) {
  Room room;
  EXPECT_TRUE(holds(room.show({}, 5), kWhole));
  const cv::Rect2d settled = room.show({kLeft}, 60);
  const cv::Rect2d head = head_in(kLeft);
  EXPECT_LT(settled.height, 0.6 * kRoom.height);
  EXPECT_NEAR(settled.width / settled.height, kWhole.width / kWhole.height, 1e-6);
  EXPECT_THAT((head.y - settled.y) / settled.height,
              testing::AllOf(testing::Gt(0.04), testing::Lt(0.25)));
  EXPECT_NEAR(head.x + head.width / 2, settled.x + settled.width / 2, 0.1 * settled.width);

  // The first and the last step of the move are small, and none is a jump.
  std::vector<double> steps;
  for (size_t i = 1; i < room.crops.size(); ++i) {
    if (room.crops[i] != room.crops[i - 1])
      steps.push_back(room.crops[i - 1].height - room.crops[i].height);
  }
  ASSERT_GE(steps.size(), 10U);
  const double largest = std::ranges::max(steps);
  EXPECT_LT(largest, (kRoom.height - settled.height) / 5);
  EXPECT_LT(std::max(steps.front(), steps.back()), largest / 3);

  for (int i = 0; i < 30; ++i)
    EXPECT_EQ(room.show({kLeft + cv::Point(i % 10 < 5 ? i % 5 : 5 - i % 5, i % 2)}), settled) << i;
  EXPECT_TRUE(holds(room.show({}, 70), kWhole));
}

TEST_F(Framing, NeverLosesAHeadThatWalksOff) {
  for (const char* speed : {"speed=1", "speed=0.3"}) {
    Room room(framing(std::string("follow=main ") + speed));
    ASSERT_LT(room.show({kLeft}, 100).width, 0.6 * kRoom.width);
    for (cv::Rect place = kLeft; place.x < 480; place.x += 15)
      EXPECT_TRUE(holds(room.show({place}), head_in(place))) << speed << place;
  }
}

TEST_F(Framing, TakesInANewcomerWithinASecondUnlessItFollowsTheMainPerson) {
  for (const bool group : {true, false}) {
    Room room(framing(group ? "" : "follow=main"));
    room.show({kRight}, 50);
    const cv::Rect2d crop = room.show({kLeft, kRight}, 10);
    EXPECT_TRUE(holds(crop, head_in(kRight)));
    EXPECT_EQ(holds(crop, head_in(kLeft)), group);
  }
}

TEST_F(Framing, HasThreeShotsAndALimitToItsZoom) {
  Room room(framing("max-zoom=16 speed=5"));
  std::vector<double> heights;
  for (const char* shot : {"close", "medium", "full"}) {
    room.pipeline.set("frame", "shot", shot);
    heights.push_back(room.show({kRight}, 12).height);
  }
  EXPECT_LT(heights[0], 0.8 * heights[1]);
  EXPECT_LE(heights[1], heights[2]);
  room.pipeline.set("frame", "max-zoom", "1.25");
  EXPECT_NEAR(room.show({kRight}, 12).height, kRoom.height / 1.25, 1e-3);
}

TEST_F(Framing, GivesTheSizeThatIsAskedForAndStretchesNothing) {
  for (const auto& [caps, size] : {std::pair("width=320", cv::Size(320, 180)),
                                   {"height=90", {160, 90}},
                                   {"width=180,height=320", {180, 320}}}) {
    Room room(framing("speed=10") + " ! video/x-raw," + caps);
    const cv::Rect2d crop = room.show({kRight}, 6);
    EXPECT_EQ(picture_of(room.last).size(), size);
    EXPECT_NEAR(crop.width / crop.height, size.aspectRatio(), 1e-6) << caps;
    EXPECT_TRUE(holds(crop, head_in(kRight))) << caps;
    EXPECT_TRUE(holds(kWhole, crop)) << caps;
  }
}

TEST_F(Framing, MovesPosesObjectsAndRegionsAndDetectsOnlyOnce) {
  Room room(kDetect + ("! " + pose_on(kCpu) + " ! " + framing("speed=10")));
  const cv::Rect2d crop = room.show({kRight}, 8);
  ASSERT_LT(crop.width, 0.7 * kRoom.width);
  const cv::Point2d nose = (cv::Point2d(face_in(kRight)) - crop.tl()) * (kRoom.width / crop.width);
  EXPECT_LT(cv::norm(only_pose(room.last).nose(kRoom) - nose), 10);
  const cv::Rect2d face = objects_of(room.last, "face").at(0).box;
  EXPECT_TRUE(face.contains(nose));
  int faces = 0;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             room.last.buffer.get(), &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto* region = reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    if (region->roi_type != g_quark_from_string("face")) continue;
    EXPECT_NEAR(region->x, face.x, 3);
    EXPECT_NEAR(region->h, face.height, 4);
    ++faces;
  }
  EXPECT_EQ(faces, 1);
  EXPECT_EQ(room.pipeline.stats("frame").count("searches"), 0U);
}

TEST_F(Framing, LetsPeopleBeHiddenOnEitherSideOfIt) {
  const cv::Rect2d crop = Room(framing("speed=10")).show({kRight}, 8);
  const double zoom = kRoom.width / crop.width;
  const cv::Rect2d head{(head_in(kRight).tl() - crop.tl()) * zoom, head_in(kRight).size() * zoom};
  for (const std::string& chain : {kCpu.segment() + " ! " + framing("speed=10"),
                                   framing("speed=10") + " ! " + kCpu.segment()}) {
    Pipeline pipeline(fed(chain + " ! " + hiding()));
    cv::Mat1b covered;
    for (int i = 0; i < 8; ++i)
      covered = hidden(pipeline.process(
          at(i * GST_SECOND / 10, frame_of(encode(stage(kRoom, {kRight}), "RGB")))));
    EXPECT_EQ(part_of(covered, head), 1) << chain;
    EXPECT_EQ(part_of(covered, {0, 0, 40, 40}), 0) << chain;
    EXPECT_THAT(warnings_of(pipeline), testing::IsEmpty());
  }
}

TEST_F(Framing, LeavesHeadroomAboveTheHeadOfASidewaysPicture) {
  const cv::Rect2d upright = Room(framing("speed=10")).show({kRight}, 8);
  Pipeline pipeline(fed("taginject tags=image-orientation=rotate-90 ! " + framing("speed=10")));
  cv::Mat3b stored;
  cv::rotate(stage(kRoom, {kRight}), stored, cv::ROTATE_90_COUNTERCLOCKWISE);
  cv::Rect2d crop;
  for (int i = 0; i < 8; ++i)
    crop =
        crop_of(pipeline.process(at(i * GST_SECOND / 10, marked(frame_of(encode(stored, "RGB"))))),
                stored.size());
  EXPECT_NEAR(crop.x, upright.y, 3);
  EXPECT_NEAR(kRoom.width - crop.br().y, upright.x, 3);
  EXPECT_NEAR(crop.width, upright.height, 3);
}

class FramedPixels : public BackendTestWithModels {};
CAMEO_ON_CPU_AND_VULKAN(FramedPixels);

TEST_P(FramedPixels, AreTheCropInTheFramesOwnFormat) {
  // The filter is bilinear where it enlarges, as OpenCV's is.
  for (const char* format : {"NV12", "v210", "BGRA"}) {
    const DeepPicture given = deep_encode(stage(kRoom, {kRight}), format);
    Pipeline pipeline(fed(framing("shot=close", backend())));
    pipeline.process(at(0, frame_of(given)));
    const Frame output = pipeline.process(at(2 * GST_SECOND, marked(frame_of(given))));
    const cv::Rect2d crop = crop_of(output, given.size());
    ASSERT_LT(crop.width, 0.7 * kRoom.width);
    const double scale = crop.width / kRoom.width;
    cv::Mat1f expected;
    cv::warpAffine(
        cv::Mat1f(given.components[0]), expected,
        cv::Matx23d(scale, 0, crop.x + scale / 2 - 0.5, 0, scale, crop.y + scale / 2 - 0.5),
        given.size(), cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
    const DeepPicture actual = deep_picture_of(output);
    EXPECT_EQ(actual.format, format);
    // OpenCV rounds positions to 1/32 of a pixel in each direction.
    EXPECT_LE(cv::norm(cv::Mat1f(actual.components[0]), expected, cv::NORM_INF),
              (1 << depth_of(format)) / 32.0)
        << format;
    EXPECT_EQ(pipeline.stats("frame").text("backend"), backend().is_vulkan() ? "vulkan" : "cpu");
  }
}

// Returns the crops of a clip, and calls judge(crop, the frame with another detector's people).
template <class Judge>
std::vector<cv::Rect2d> crops_of(const std::string& clip, const Judge& judge) {
  Pipeline oracle(decoded(clip, kDetect + ("min-confidence=0.5 model=" +
                                           in_quotes(data_path("models/yolox_nano.tflite")))));
  Pipeline pipeline(fed(framing()));
  std::vector<cv::Rect2d> crops;
  while (const std::optional<Frame> seen = oracle.pull()) {
    const Picture picture = picture_of(*seen);
    crops.push_back(crop_of(pipeline.process(at(seen->buffer->pts, marked(frame_of(picture)))),
                            picture.size()));
    judge(crops.back(), *seen);
  }
  return crops;
}

TEST_F(FramingInRooms, KeepsEveryHeadInThePicture) {
  for (const std::string room : {"corridor", "pair", "shop", "workshop"}) {
    int heads = 0;
    crops_of("rooms/" + room + ".mp4", [&](const cv::Rect2d& crop, const Frame& seen) {
      for (const Object& each : objects_of(seen)) {
        const cv::Rect2d& box = each.box;
        const cv::Rect2d head =
            each.label == "face"
                ? box
                : cv::Rect2d(box.x + 0.35 * box.width, box.y, 0.3 * box.width, 0.15 * box.height);
        EXPECT_TRUE(holds(crop, head)) << room << ' ' << seen.buffer->pts << head << crop;
        ++heads;
      }
    });
    EXPECT_GT(heads, 35) << room;
  }
}

TEST_F(FramingInRooms, NeverMovesForSomebodyWhoSignsAtADesk) {
  for (const char* clip : {"clips/book.mkv", "clips/thanks.mkv"}) {
    const auto crops = crops_of(clip, [](const cv::Rect2d& crop, const Frame& seen) {
      for (const Object& face : objects_of(seen, "face")) EXPECT_TRUE(holds(crop, face.box));
    });
    ASSERT_GT(crops.size(), 50U);
    EXPECT_THAT(crops, testing::Each(crops.front())) << clip;
  }
}

}  // namespace
}  // namespace cameo::test
