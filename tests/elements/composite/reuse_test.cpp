// What the compositor takes over from the elements before it: the pyramid, and the frame's memory.
#include "tests/elements/composite/studio.h"

namespace cameo::test {
namespace {

const cv::Size kLarge{960, 540};

bool has_pyramid(GstBuffer* buffer) {
  return gst_buffer_get_meta(buffer, g_type_from_name("GstCameoPyramidMetaAPI")) != nullptr;
}

class Pyramid : public BackendTestWithModels {
 protected:
  static Frame large() { return frame_of(encode(astronaut(kLarge), "NV12")); }
  static std::string around(const std::string& middle) {
    return backend().segment("zoom=false") + " ! " + middle + " ! " + backend().composite();
  }
};
CAMEO_ON_CPU_AND_VULKAN(Pyramid);

TEST_P(Pyramid, RidesToTheCompositorAndGivesWhatItsOwnWould) {
  std::vector<Picture> results;
  for (const bool copied : {false, true}) {
    Pipeline pipeline(fed(around("identity name=middle")));
    pipeline.watch("middle", "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
      if (!copied) return;
      const Owned<GstBuffer> given(GST_BUFFER(info->data));
      info->data = gst_buffer_copy_deep(given.get());
    });
    bool arrived = false;
    pipeline.watch("composite", "sink", GST_PAD_PROBE_TYPE_BUFFER,
                   [&](GstPadProbeInfo* info) { arrived = has_pyramid(GST_BUFFER(info->data)); });
    const Frame result = pipeline.process(large());
    EXPECT_EQ(arrived, !copied);
    EXPECT_FALSE(has_pyramid(result.buffer.get()));
    results.push_back(picture_of(result));
  }
  EXPECT_EQ(difference(results[0], results[1]), 0);
}

TEST_P(Pyramid, DoesNotBringBackWhatAnElementHasPaintedOver) {
  const Picture result = picture_of(process(around("videobalance saturation=0"), large()));
  EXPECT_EQ(cv::countNonZero(result.components[1] != 128), 0);
  EXPECT_EQ(cv::countNonZero(result.components[2] != 128), 0);
}

TEST_P(Pyramid, LeavesTheFrameWritableIfNobodyNeedsIt) {
  const Frame result = process(backend().segment("zoom=false"), large());
  EXPECT_FALSE(has_pyramid(result.buffer.get()));
  EXPECT_TRUE(gst_buffer_is_all_memory_writable(result.buffer.get()));
}

// videoconvert writes into the pool that the compositor proposes.
struct Converted {
  Converted(const std::string& format, cv::Size size, const std::string& between,
            const std::string& properties) {
    Pipeline pipeline(fed("videoconvert ! video/x-raw,format=" + format + " ! " + between + " ! " +
                          kCpu.composite(properties)));
    const GstMemory* given = nullptr;
    pipeline.watch("composite", "sink", GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
      given = gst_buffer_peek_memory(GST_BUFFER(info->data), 0);
    });
    const Frame result = pipeline.process(
        with_mask(frame_of(noise("xBGR", size)), box_mask({24, 16}, {5, 3, 11, 12})));
    in_place = gst_buffer_peek_memory(result.buffer.get(), 0) == given;
    picture = deep_picture_of(result);
  }

  bool in_place = false;
  DeepPicture picture;
};

TEST(InPlace, GivesThePictureThatANewFrameWouldGet) {
  for (const char* format : {"NV12", "UYVY", "BGRA", "P010_10LE", "v210"}) {
    for (const char* properties :
         {"mode=blur", "mode=blur invert=true", "mode=pixelate", "mode=color", "bypass=true"}) {
      SCOPED_TRACE(std::string(format) + " " + properties);
      const Converted own(format, {192, 128}, "identity", properties);
      const Converted foreign(format, {192, 128}, "identity drop-allocation=true", properties);
      EXPECT_TRUE(own.in_place);
      EXPECT_FALSE(foreign.in_place);
      EXPECT_EQ(difference(own.picture, foreign.picture), 0);
    }
  }
}

TEST(InPlace, IsNotForAFrameWithPadding) {
  EXPECT_FALSE(Converted("NV12", {190, 128}, "identity", "mode=blur").in_place);
}

TEST(InPlace, LeavesAFrameAloneThatSomebodyElseHolds) {
  for (const auto share :
       {gst_buffer_ref, +[](GstBuffer* from) { return gst_buffer_copy(from); }}) {
    Pipeline pipeline(
        fed("videoconvert ! video/x-raw,format=BGRx ! " + kCpu.composite("mode=color")));
    Owned<GstBuffer> held;
    pipeline.watch("composite", "sink", GST_PAD_PROBE_TYPE_BUFFER,
                   [&](GstPadProbeInfo* info) { held.reset(share(GST_BUFFER(info->data))); });
    Frame result = pipeline.process(with_mask(shade(255, 0), uniform_mask(0)));
    EXPECT_EQ(code_of(result), 0);
    result.buffer = std::move(held);
    EXPECT_EQ(code_of(result), 255);
  }
}

}  // namespace
}  // namespace cameo::test
