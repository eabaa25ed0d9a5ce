// Studio formats, fields, crops and metadata, through the elements that pass pictures on.
#include <gmock/gmock.h>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"

namespace cameo::test {
namespace {

using testing::HasSubstr;

// Each makes a new frame.
std::vector<std::string> copiers(const Backend& backend) {
  return {"cameoimport mode=copy " + backend.properties(), "cameooverlay " + backend.properties()};
}

// Its points are far outside, so the overlay copies the frame and draws nothing on it.
Frame with_distant_pose(Frame frame) {
  Pose pose{0, 1};
  pose.landmarks.fill({-50, -50, 0, 1, 1});
  return with_poses(std::move(frame), {pose});
}

std::string without_ids(const std::string& element) {
  return element + (element.starts_with("cameooverlay") ? " ids=false" : "");
}

// As videocrop cuts: chroma starts with the sample that covers the first pixel.
DeepPicture window_of(const DeepPicture& whole, const cv::Rect& window) {
  DeepPicture part = deep_flat(whole.format, window.size(), {});
  for (size_t c = 0; c < part.components.size(); ++c) {
    const cv::Mat1w& codes = whole.components[c];
    const cv::Point corner{codes.cols < whole.size().width ? window.x / 2 : window.x,
                           codes.rows < whole.size().height ? window.y / 2 : window.y};
    part.components[c] = codes({corner, part.components[c].size()});
  }
  return part;
}

// Every code of the top field is 40, and of the bottom field 200.
DeepPicture two_fields(const std::string& format, cv::Size size) {
  return weave(deep_flat(format, size, cv::Scalar::all(40)),
               deep_flat(format, size, cv::Scalar::all(200)));
}

// The first U that GStreamer's own unpacking finds for each row of I420.
std::vector<int> chroma_of_rows(const Frame& frame) {
  GstVideoInfo info = info_of(frame);
  GstVideoFrame mapped;
  if (!gst_video_frame_map(&mapped, &info, frame.buffer.get(), GST_MAP_READ)) return {};
  std::vector<int> codes;
  std::vector<uint8_t> ayuv(size_t{4} * info.width);
  for (int y = 0; y < info.height; ++y) {
    info.finfo->unpack_func(info.finfo, GST_VIDEO_PACK_FLAG_INTERLACED, ayuv.data(), mapped.data,
                            mapped.info.stride, 0, y, info.width);
    codes.push_back(ayuv[2]);
  }
  gst_video_frame_unmap(&mapped);
  return codes;
}

std::vector<int> alternating(int first, int second, int count) {
  std::vector<int> codes(count, first);
  for (int y = 1; y < count; y += 2) codes[y] = second;
  return codes;
}

using Frames = BackendTest;
CAMEO_ON_EVERY_BACKEND(Frames);

// An odd padding puts the words of ten bits at odd addresses.
TEST_P(Frames, KeepEveryBitInEveryFormatAndLayout) {
  for (const std::string& element : copiers(backend())) {
    Pipeline pipeline(fed(without_ids(element) + " ! cameoexport " + backend().properties()));
    for (const std::string& format : every_format()) {
      const DeepPicture picture = deep_noise(format, {37, 21});
      for (const int padding : {0, 5, 12}) {
        const Frame out = pipeline.process(with_distant_pose(padded_frame_of(picture, padding)));
        EXPECT_EQ(difference(deep_picture_of(out), picture), 0)
            << element << ", " << format << ", " << padding;
      }
    }
  }
}

TEST_P(Frames, AreCutAtAnyOffsetForASinkThatCannotCrop) {
  const std::string properties = backend().properties();
  const std::vector<std::string> elements{"cameooverlay " + properties, "cameoexport " + properties,
                                          "cameoimport mode=copy " + properties};
  for (const std::string& element : elements) {
    Pipeline pipeline(fed(element));
    for (const std::string& format : every_format()) {
      const DeepPicture whole = deep_noise(format, {50, 30});
      for (const cv::Point corner : {cv::Point(0, 0), {6, 4}, {4, 2}, {7, 3}, {19, 13}}) {
        const cv::Rect window(corner, cv::Size(31, 17));
        const Frame out = pipeline.process(cropped_frame_of(whole, window));
        ASSERT_EQ(difference(deep_picture_of(out), window_of(whole, window)), 0)
            << element << ", " << format << ", " << window;
        ASSERT_EQ(gst_buffer_get_video_crop_meta(out.buffer.get()), nullptr);
        ASSERT_EQ(bytes_of(out).size(), info_of(out).size);
      }
    }
  }
}

// videocrop only marks the frames, since the overlay says that it can read such a mark.
TEST_P(Frames, AreCutAsVideocropCuts) {
  const std::string crop = "videocrop left=7 top=3 right=4 bottom=5";
  // videocrop itself repeats a luma in the last column of packed YUV.
  const cv::Mat1b but_last = box_mask({40, 22}, {0, 0, 39, 22}) > 0;
  for (const char* format : {"I420", "NV12", "YUY2", "UYVY", "RGB", "Y444"}) {
    const Picture picture = noise(format, {51, 30});
    Pipeline pipeline(fed(crop + " ! cameooverlay name=overlay " + backend().properties()));
    bool marked = false;
    pipeline.watch("overlay", "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
      marked = gst_buffer_get_video_crop_meta(GST_BUFFER(info->data)) != nullptr;
    });
    EXPECT_EQ(difference(picture_of(pipeline.process(frame_of(picture))),
                         picture_of(process(crop, frame_of(picture))), but_last),
              0)
        << format;
    EXPECT_TRUE(marked) << format;
  }
}

TEST_P(Frames, StayWholeAndMarkedWhereTheCapsDescribeAllOfThem) {
  const DeepPicture picture = deep_noise("NV12", {48, 32});
  for (const std::string& element : copiers(backend())) {
    Frame frame = cropped_frame_of(picture, {2, 4, 40, 20});
    frame.caps = frame_of(picture).caps;
    const Frame out = process(without_ids(element), with_distant_pose(std::move(frame)));
    EXPECT_EQ(difference(deep_picture_of(out), picture), 0) << element;
    const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(out.buffer.get());
    ASSERT_NE(crop, nullptr) << element;
    EXPECT_EQ(cv::Rect(crop->x, crop->y, crop->width, crop->height), cv::Rect(2, 4, 40, 20));
  }
}

// Like 486, a height of 10 gives the bottom field's last row a row of chroma of its own.
TEST_P(Frames, KeepEachRowsChromaInItsField) {
  for (const std::string& element : copiers(backend())) {
    Pipeline pipeline(fed(without_ids(element)));
    const auto chroma = [&](Frame frame) {
      return chroma_of_rows(pipeline.process(with_distant_pose(std::move(frame))));
    };
    for (const Scan scan : {Scan::interleaved, Scan::mixed_interlaced}) {
      DeepPicture picture = two_fields("I420", {16, 10});
      picture.scan = scan;
      EXPECT_EQ(chroma(frame_of(picture)), alternating(40, 200, 10)) << element;

      // These planes leave no room for that row.
      picture.scan = Scan::progressive;
      Frame tight = padded_frame_of(picture, 0);
      picture.scan = scan;
      tight.caps = frame_of(picture).caps;
      GST_BUFFER_FLAG_SET(tight.buffer.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
      EXPECT_EQ(chroma(std::move(tight)), alternating(40, 200, 10)) << element;
    }
    for (int top = 0; top < 7; ++top) {
      EXPECT_EQ(chroma(cropped_frame_of(two_fields("I420", {16, 16}), {0, top, 16, 10})),
                top % 2 == 0 ? alternating(40, 200, 10) : alternating(200, 40, 10))
          << element << ", from row " << top;
    }
  }
}

TEST_P(Frames, KeepTheirCaptionsTimecodesAndFieldFlags) {
  constexpr std::array<guint8, 3> kCaption{0xfc, 0x94, 0x2c};
  constexpr guint kFlags =
      GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF;
  for (const std::string& element : copiers(backend())) {
    Frame frame = with_distant_pose(frame_of(two_fields("v210", {48, 8})));
    GstBuffer* buffer = frame.buffer.get();
    GST_BUFFER_FLAG_SET(buffer, kFlags);
    gst_buffer_add_video_caption_meta(buffer, GST_VIDEO_CAPTION_TYPE_CEA708_RAW, kCaption.data(),
                                      kCaption.size());
    gst_buffer_add_video_time_code_meta_full(buffer, 30, 1, nullptr,
                                             GST_VIDEO_TIME_CODE_FLAGS_INTERLACED, 10, 9, 8, 7, 1);
    gst_buffer_add_video_afd_meta(buffer, 0, GST_VIDEO_AFD_SPEC_SMPTE_ST2016_1,
                                  GST_VIDEO_AFD_4_3_FULL_16_9_FULL);
    const Frame out =
        process(element + " ! cameoexport " + backend().properties(), std::move(frame));
    buffer = out.buffer.get();
    SCOPED_TRACE(element);
    EXPECT_EQ(GST_BUFFER_FLAGS(buffer) & kFlags, kFlags);
    ASSERT_EQ(gst_buffer_get_n_meta(buffer, GST_VIDEO_CAPTION_META_API_TYPE), 1U);
    const GstVideoCaptionMeta* caption = gst_buffer_get_video_caption_meta(buffer);
    EXPECT_THAT(kCaption, testing::ElementsAreArray(caption->data, caption->size));
    ASSERT_EQ(gst_buffer_get_n_meta(buffer, GST_VIDEO_TIME_CODE_META_API_TYPE), 1U);
    EXPECT_EQ(gst_buffer_get_video_time_code_meta(buffer)->tc.minutes, 9U);
    EXPECT_EQ(gst_buffer_get_n_meta(buffer, GST_VIDEO_AFD_META_API_TYPE), 1U);
  }
}

std::string error_for(Frame frame) {
  Pipeline pipeline(fed("cameooverlay " + kCpu.properties()));
  pipeline.push(std::move(frame));
  return pipeline.error().text;
}

TEST(BadFrames, ACropBeyondThePictureIsAnError) {
  for (const guint x : {19U, G_MAXUINT - 8}) {
    Frame frame = cropped_frame_of(deep_noise("v210", {48, 32}), {0, 0, 30, 20});
    gst_buffer_get_video_crop_meta(frame.buffer.get())->x = x;
    EXPECT_THAT(error_for(std::move(frame)), HasSubstr("crop meta asks for 30x20"));
  }
}

TEST(BadFrames, FieldsThatAreStoredApartAreAnError) {
  Frame frame = frame_of(noise("UYVY", {16, 16}));
  gst_caps_set_simple(frame.caps.get(), "interlace-mode", G_TYPE_STRING, "fields", nullptr);
  EXPECT_THAT(error_for(std::move(frame)), HasSubstr("send interleaved frames"));
}

}  // namespace
}  // namespace cameo::test
