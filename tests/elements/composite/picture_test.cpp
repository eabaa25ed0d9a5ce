// The `background` property.
#include <sys/stat.h>

#include <fstream>
#include <opencv2/imgproc.hpp>

#include "tests/elements/composite/picture_samples.h"
#include "tests/elements/composite/studio.h"
#include "tests/elements/support/scratch.h"
#include "tests/support/files.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string encoded(const Picture& picture, const std::string& encoder) {
  const std::vector<uint8_t> bytes = bytes_of(process(encoder, at(0, frame_of(picture))));
  return {bytes.begin(), bytes.end()};
}

std::string encoded(const cv::Mat3b& rgb, const std::string& extension) {
  return extension == ".png" ? encoded(encode(rgb, "RGB"), "pngenc")
                             : encoded(encode(rgb, "I420", kFull601), "jpegenc quality=100");
}

// A Matroska file whose header says that its frames are larger than they are.
std::string vast_video() {
  Pipeline pipeline(
      fed("jpegenc ! capssetter caps=image/jpeg,width=20000,height=20000 ! matroskamux "
          "streamable=true"));
  pipeline.push(shade(0, 0, 30, "I420"));
  pipeline.end();
  std::string file;
  for (const Frame& part : pipeline.drain())
    std::ranges::copy(bytes_of(part), std::back_inserter(file));
  return file;
}

std::string from_base64(std::string text) {
  gsize size = 0;
  g_base64_decode_inplace(text.data(), &size);
  return text.substr(0, size);
}

class Files {
 protected:
  std::string save(const std::string& name, const std::string& bytes) const {
    std::ofstream(scratch_.path(name), std::ios::binary) << bytes;
    return scratch_.path(name);
  }
  std::string gray(int code) const {
    return save(std::to_string(code) + " é.png",
                encoded(cv::Mat3b(5, 7, cv::Vec3b::all(code)), ".png"));
  }
  // Each with a word that its message has.
  std::vector<std::pair<std::string, std::string>> unreadable() const {
    // libheif's loader tells of a damaged file by a warning, which would end the test.
    g_test_log_set_fatal_handler(
        [](const gchar* /*domain*/, GLogLevelFlags /*level*/, const gchar* message,
           gpointer /*data*/) -> gboolean { return !g_str_has_prefix(message, "Invalid input"); },
        nullptr);
    mkfifo(scratch_.path("pipe").c_str(), 0600);
    cv::Mat3b speckles(64, 64);
    cv::RNG(1).fill(speckles, cv::RNG::UNIFORM, 0, 256);
    std::string vast = encoded(speckles, ".jpg");
    vast.replace(vast.find("\xff\xc0") + 5, 4, "\x7f\x7f\x7f\x7f");
    return {
        {scratch_.path("absent.png"), "No such file"},
        {scratch_.folder(), "not a file"},
        {scratch_.path("pipe"), "not a file"},
        {"nonesuch://picture", "nonesuch"},
        {save("empty.png", ""), "cannot be read"},
        {save("words.png", "These are some words in a file, and no picture.\n"), "cannot be read"},
        {save("half.png", encoded(speckles, ".png").substr(0, 4000)), "cannot be read"},
        {save("moving.webp", from_base64(kAnimatedWebp).substr(0, 70)), "damaged WebP"},
        {save("half.heic", from_base64(kHeic).substr(0, 200)), "HEIC"},
        {save("vast.gif", from_base64(kGif).replace(6, 4, "\xff\xff\xff\xff")), "scale it down"},
        {save("vast.mkv", vast_video()), "scale it down"},
        {save("vast.jpg", vast), "scale it down"}};
  }

  Scratch scratch_;
};

std::string replacing(const std::string& location, const Backend& backend = kCpu) {
  return fed(backend.composite("mode=replace color=0xff070707 background=" + in_quotes(location) +
                               kPatient));
}

Picture background_of(Pipeline& pipeline, const Picture& camera) {
  return picture_of(pipeline.process(with_mask(frame_of(camera), uniform_mask(0))));
}

class Replace : public BackendTest, protected Files {};
CAMEO_ON_CPU_AND_VULKAN(Replace);

TEST_P(Replace, ScalesAPictureToCoverInTheStreamsColours) {
  // Only the red and the blue in the middle fit into the frame.
  for (const cv::Size size : {cv::Size(400, 100), cv::Size(9000, 300)}) {
    cv::Mat3b stored(size, {0, 255, 0});
    stored.colRange(size.width / 2 - size.height, size.width / 2) = cv::Vec3b(255, 0, 0);
    stored.colRange(size.width / 2, size.width / 2 + size.height) = cv::Vec3b(0, 0, 255);
    for (const std::string extension : {".png", ".jpg"}) {
      const std::string path = save("picture" + extension, encoded(stored, extension));
      Pipeline pipeline(replacing(extension == ".png" ? path : "file://" + path, backend()));
      cv::Mat3b rgb(48, 64, {255, 0, 0});
      rgb.colRange(32, 64) = cv::Vec3b(0, 0, 255);
      cv::Mat1b flat_parts(rgb.size(), 255);
      flat_parts.colRange(24, 40) = 0;
      for (const char* colorimetry : {"bt709", kFull601}) {
        const Picture out = background_of(pipeline, noise("NV12", rgb.size(), colorimetry));
        EXPECT_LE(difference(out, encode(rgb, "NV12", colorimetry), flat_parts),
                  extension == ".png" ? 0 : 1)
            << size << extension << colorimetry;
      }
    }
  }
}

class PictureFile : public testing::Test, protected Files {};

TEST_F(PictureFile, WithAlphaLiesOverBlack) {
  Pipeline pipeline(
      replacing(save("a.png", encoded(flat("RGBA", {9, 9}, {200, 100, 0, 51}), "pngenc"))));
  EXPECT_EQ(
      difference(background_of(pipeline, noise("RGB", kTiny)), flat("RGB", kTiny, {40, 20, 0})), 0);
}

TEST_F(PictureFile, OfAnyCommonKindShowsItsFirstFrameUpright) {
  cv::Mat3b expected(16, 32, {200, 30, 30});
  expected.colRange(16, 32) = cv::Vec3b(30, 30, 200);
  cv::Mat1b flat_parts(expected.size(), 255);
  flat_parts.colRange(12, 20) = 0;
  for (const char* file : {kGif, kAnimatedGif, kCmykJpeg, kSidewaysWebp, kSidewaysTiff, kHeic}) {
    Pipeline pipeline(replacing(save("picture", from_base64(file))));
    const Picture out = background_of(pipeline, noise("RGB", expected.size()));
    // Two of the formats are lossy.
    EXPECT_LE(difference(out, encode(expected, "RGB"), flat_parts), 3) << file;
  }
}

TEST_F(PictureFile, ThatNeverComesHoldsUpNoChangeOfState) {
  Pipeline pipeline(replacing("appsrc://"));
  pipeline.push(nobody(0));
  pipeline.stop();
  EXPECT_THAT(pipeline.messages(GST_MESSAGE_ERROR), IsEmpty());
}

TEST_F(PictureFile, IsTurnedUprightAsExifSays) {
  cv::Mat3b corners(2, 2);
  corners << cv::Vec3b::all(30), cv::Vec3b::all(90), cv::Vec3b::all(150), cv::Vec3b::all(210);
  cv::resize(corners, corners, {64, 32}, 0, 0, cv::INTER_NEAREST);
  using namespace std::string_literals;
  for (char value = 1; value <= 8; ++value) {
    const std::string tiff =
        value % 2 == 0
            ? "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + value + "\0\0\0\0\0\0"s
            : "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"s + value + "\0\0\0\0\0\0\0"s;
    const std::string path = save(
        "turned.jpg", encoded(corners, ".jpg").insert(2, "\xff\xe1\0\x22"s + "Exif\0\0"s + tiff));
    // EXIF names the sides that the first row and column belong on: top and left, top and right,
    // bottom and right, bottom and left, and from 5 on the same with rows for columns.
    cv::Mat3b upright = value < 5 ? corners.clone() : cv::Mat3b(corners.t());
    if (value % 4 >= 2) cv::flip(upright, upright, 1);
    if ((value - 1) % 4 >= 2) cv::flip(upright, upright, 0);
    Pipeline pipeline(replacing(path));
    EXPECT_LE(
        difference(background_of(pipeline, noise("RGB", upright.size())), encode(upright, "RGB")),
        1)
        << int{value};
  }
}

TEST_F(PictureFile, FollowsAnOrientationTag) {
  const std::string path = scratch_.path("turned.mov");
  cv::Mat3b stored(32, 64, cv::Vec3b::all(40));
  stored.colRange(0, 32) = cv::Vec3b::all(200);
  Pipeline writer(std::string(kSource) +
                  " ! pngenc ! qtmux ! filesink location=" + in_quotes(path));
  writer.push(at(0, frame_of(encode(stored, "RGB"))));
  writer.end();
  const Owned<GstMessage> end(
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(writer.get()), 100 * GST_SECOND, GST_MESSAGE_EOS));
  writer.stop();
  // The track's matrix becomes that of a quarter turn, as a phone writes it.
  const std::vector<char> bytes = read_file<char>(path);
  std::string movie(bytes.begin(), bytes.end());
  movie.replace(movie.find("tkhd") + 44, 20, "\0\0\0\0\0\x01\0\0\0\0\0\0\xff\xff\0\0\0\0\0\0", 20);
  save("turned.mov", movie);
  cv::Mat3b upright;
  cv::rotate(stored, upright, cv::ROTATE_90_CLOCKWISE);
  Pipeline pipeline(replacing(path));
  EXPECT_EQ(
      difference(background_of(pipeline, noise("RGB", upright.size())), encode(upright, "RGB")), 0);
}

TEST_F(PictureFile, AndVideoAreUprightWhereTheFrameIsShownUpright) {
  const Picture upright = noise("RGB", {24, 16});
  const auto stored_for = [&](cv::RotateFlags turn) {
    Picture stored = upright;
    for (cv::Mat1b& component : stored.components) {
      cv::Mat1b turned;
      cv::rotate(component, turned, turn);
      component = turned;
    }
    return stored;
  };
  const Picture expected = stored_for(cv::ROTATE_90_COUNTERCLOCKWISE);
  Pipeline pipeline(fed("taginject tags=image-orientation=rotate-90 ! " +
                        kCpu.composite("mode=replace background=" +
                                       in_quotes(save("a.png", encoded(upright, "pngenc"))))));
  const Picture camera = flat("RGB", expected.size(), {});
  EXPECT_EQ(difference(background_of(pipeline, camera), expected), 0);

  Feeder feeder(pipeline, "background", 0);
  feeder.send(shade(0, 0));
  EXPECT_EQ(difference(background_of(pipeline, camera), camera), 0);
  feeder.event(
      gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, "rotate-180", nullptr)));
  feeder.send(frame_of(stored_for(cv::ROTATE_180)));
  EXPECT_EQ(difference(background_of(pipeline, camera), expected), 0);
}

TEST_F(PictureFile, ThatCannotBeReadIsAnErrorAtTheStart) {
  for (const auto& [location, cause] : unreadable()) {
    Pipeline pipeline(replacing(location));
    const Message error = pipeline.error();
    EXPECT_EQ(error.source, "composite");
    EXPECT_THAT(error.text,
                AllOf(HasSubstr(location), HasSubstr(cause), HasSubstr("Set background")));
    pipeline.stop();
    pipeline.set("composite", "background", gray(40));
    EXPECT_EQ(code_of(pipeline.process(nobody(0))), 40);
  }
}

TEST_F(PictureFile, ThatCannotBeReadWhilePlayingLeavesThePreviousOne) {
  Pipeline pipeline(replacing(gray(40)));
  int shown = 40;
  EXPECT_EQ(code_of(pipeline.process(nobody(0))), shown);
  for (const auto& [location, cause] : unreadable()) {
    pipeline.set("composite", "background", location);
    EXPECT_EQ(code_of(pipeline.process(nobody(0))), shown);
    ASSERT_EQ(warnings_of(pipeline).size(), shown - 39U);
    EXPECT_THAT(warnings_of(pipeline).back(), AllOf(HasSubstr(location), HasSubstr(cause)));
    pipeline.set("composite", "background", gray(++shown));
    EXPECT_EQ(code_of(pipeline.process(nobody(0))), shown);
  }
}

TEST_F(PictureFile, ThatNeverComesHoldsUpNeitherALiveCameraNorTheStop) {
  Pipeline pipeline(replacing(gray(40)));
  pipeline.set("in", "is-live", "true");
  EXPECT_EQ(code_of(pipeline.process(nobody(0))), 40);
  pipeline.set("composite", "background", "appsrc://");
  for (int i = 1; i < 4; ++i) EXPECT_EQ(code_of(pipeline.process(nobody(i))), 40);
  pipeline.stop();
  EXPECT_THAT(warnings_of(pipeline), IsEmpty());
}

TEST_F(PictureFile, StandsInUntilTheVideoStartsAndTakesOverWhenSetAfterIt) {
  Pipeline pipeline(replacing(gray(40)));
  Feeder feeder(pipeline, "background", 0);
  EXPECT_EQ(code_of(pipeline.process(nobody(0))), 40);
  feeder.send(shade(50, 1));
  EXPECT_EQ(code_of(pipeline.process(nobody(1))), 50);
  feeder.release();
  EXPECT_EQ(code_of(pipeline.process(nobody(2))), 50);
  pipeline.set("composite", "background", gray(60));
  EXPECT_EQ(code_of(pipeline.process(nobody(3))), 60);
  Feeder another(pipeline, "background", 0);
  EXPECT_EQ(code_of(pipeline.process(nobody(4))), 60);
  another.send(shade(70, 5));
  EXPECT_EQ(code_of(pipeline.process(nobody(5))), 70);
}

TEST_F(PictureFile, ThatIsNotSetFailsClosedAndSaysSo) {
  Pipeline pipeline(replacing(gray(40)));
  pipeline.play();
  pipeline.set("composite", "background", "");
  for (int i = 0; i < 2; ++i) EXPECT_EQ(code_of(pipeline.process(nobody(i))), 7);
  EXPECT_THAT(warnings_of(pipeline), ElementsAre(HasSubstr("no background")));
}

}  // namespace
}  // namespace cameo::test
