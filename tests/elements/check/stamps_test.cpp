// cameocheck on what happens to pixels between two points.
#include <gmock/gmock.h>

#include "tests/elements/check/rig.h"

namespace cameo::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Each frame is different, and no code is 0.
Picture numbered(int number, cv::Size size = {64, 48}, const std::string& format = "NV12") {
  Picture picture = noise(format, size, format == "NV12" ? kFull709 : "");
  for (cv::Mat1b& component : picture.components) component = component / 2 + 1 + 3 * number;
  return picture;
}

// Has the frames that leave the element "fault" rewritten, and their metadata left alone.
void spoil(Pipeline& pipeline, const std::function<void(int number, Picture&)>& edit) {
  pipeline.watch("fault", "src", GST_PAD_PROBE_TYPE_BUFFER,
                 [edit, number = 0, &pipeline](GstPadProbeInfo* info) mutable {
                   const Frame frame{
                       Owned<GstCaps>(gst_pad_get_current_caps(pipeline.pad("fault", "src").get())),
                       Owned<GstBuffer>(GST_PAD_PROBE_INFO_BUFFER(info))};
                   Picture picture = picture_of(frame);
                   edit(number++, picture);
                   GstBuffer* spoiled = gst_buffer_copy(frame.buffer.get());
                   gst_buffer_replace_all_memory(
                       spoiled, gst_buffer_get_all_memory(frame_of(picture).buffer.get()));
                   GST_PAD_PROBE_INFO_DATA(info) = spoiled;
                 });
}

void lower_from_row(Picture& picture, int row) {
  for (cv::Mat1b& component : picture.components) {
    component.rowRange(row * component.rows / picture.size().height, component.rows) -= 1;
  }
}

class Stamps : public CheckTest {
 protected:
  static std::string stamper(const Backend& on = backend()) {
    return "cameocheck name=stamper stamp=true " + on.properties() + " ! ";
  }
  static std::string verifier() { return checker("checks=pixel-drift " + backend().properties()); }

  static void push(Rig& rig, int frames, cv::Size size = {64, 48}) {
    for (int i = 0; i < frames; ++i) {
      rig.video().push(with_mask(at(thirtieths(i), frame_of(numbered(i, size))),
                                 box_mask({8, 8}, {2, 2, 4, 4})));
    }
  }

  // The third of five frames is edited.
  static Json finding_after(const std::function<void(Picture&)>& edit) {
    Rig rig(stamper() + "identity name=fault ! " + verifier());
    spoil(rig.pipeline, [&](int number, Picture& picture) {
      if (number == 2) edit(picture);
    });
    push(rig, 5);
    const Lines found = rig.findings();
    EXPECT_THAT(outline(found), ElementsAre("pixel-drift@2", "pixel-drift@3 end"));
    return found.at(0);
  }
};
CAMEO_ON_EVERY_BACKEND(Stamps);

TEST_P(Stamps, ShowThatOnlyTheZeroCopySideIsOneTooLow) {
  const std::string importer = "cameoimport " + backend().properties();
  Rig rig(stamper(kCpu) + "tee name=t ! " + importer +
          " mode=copy ! cameocheck name=copied checks=pixel-drift" +
          " ! fakesink async=false t. ! identity name=fault ! " + importer + " ! " +
          checker("checks=pixel-drift"));
  spoil(rig.pipeline, [](int number, Picture& picture) {
    if (number >= 1) lower_from_row(picture, 400);
  });
  push(rig, 3, {1280, 720});
  const Lines found = rig.findings();
  ASSERT_THAT(outline(found), ElementsAre("pixel-drift@1"));
  EXPECT_EQ(found[0]["first-row"], 400);
  EXPECT_EQ(found[0]["bias"], -1);
  EXPECT_EQ(found[0]["cause"], "changed");
  const Stats copied = rig.pipeline.stats("copied");
  EXPECT_EQ(copied.count("findings"), 0);
  EXPECT_EQ(copied.count("stamps-verified"), 3);
  EXPECT_EQ(copied.text("backend"), backend().is_vulkan() ? "vulkan" : "cpu");
}

TEST_P(Stamps, FindTheSmallestChanges) {
  const Json one = finding_after([](Picture& picture) { picture.components[0](47, 63) += 1; });
  EXPECT_EQ(one["first-row"], 47);
  EXPECT_EQ(one["bias"], 1.0 / 64);
  const Json swap = finding_after([](Picture& picture) {
    std::swap(picture.components[2](5, 3), picture.components[2](5, 4));
  });
  EXPECT_EQ(swap["first-row"], 10);
  EXPECT_EQ(swap["bias"], 0);
  EXPECT_EQ(finding_after([](Picture& picture) { lower_from_row(picture, 21); })["first-row"], 21);
}

TEST_P(Stamps, TellStaleAndTornFramesFromChangedOnes) {
  const Json stale = finding_after([](Picture& picture) { picture = numbered(0); });
  EXPECT_EQ(stale["cause"], "stale");
  EXPECT_EQ(stale["frames"], 2);
  const Json torn = finding_after([](Picture& picture) {
    const cv::Mat1b old = numbered(1).components[0].reshape(1, 1);
    const cv::Range from_mid_row(20 * 64 + 9, old.cols);
    old.colRange(from_mid_row).copyTo(picture.components[0].reshape(1, 1).colRange(from_mid_row));
  });
  EXPECT_EQ(torn["cause"], "torn");
  EXPECT_EQ(torn["first-row"], 20);
  EXPECT_EQ(torn["frames"], 1);
}

TEST_P(Stamps, TellReorderedFramesFromRepeatedAndLostOnes) {
  Pipeline source(fed(stamper() + "identity"));
  std::vector<Frame> frames;
  frames.reserve(8);
  for (int i = 0; i < 8; ++i) frames.push_back(source.process(frame_of(numbered(i))));
  Rig rig(verifier());
  for (const int i : {0, 0, 2, 5, 3, 6, 7}) {
    Frame frame{Owned<GstCaps>(gst_caps_ref(frames[i].caps.get())),
                Owned<GstBuffer>(gst_buffer_copy(frames[i].buffer.get()))};
    // A buffer that was filled again too early.
    if (i == 6)
      gst_buffer_replace_all_memory(frame.buffer.get(),
                                    gst_buffer_get_all_memory(frames[7].buffer.get()));
    if (i == 6)
      rig.video().push({Owned<GstCaps>(gst_caps_ref(frame.caps.get())),
                        Owned<GstBuffer>(gst_buffer_copy(frames[5].buffer.get()))});
    rig.video().push(std::move(frame));
  }
  const Lines found = rig.findings();
  ASSERT_THAT(outline(found), ElementsAre("pixel-drift@4", "pixel-drift@5 end", "pixel-drift@6",
                                          "pixel-drift@7 end"));
  EXPECT_EQ(found[0]["cause"], "reordered");
  EXPECT_EQ(found[0]["frames"], 2);
  EXPECT_EQ(found[2]["cause"], "reordered");
  EXPECT_EQ(found[2]["frames"], -1);
}

TEST_P(Stamps, SurviveStockElementsInEveryFormat) {
  Rig rig(stamper(kCpu) + "queue ! videoconvert ! videoscale ! identity drop-allocation=true ! " +
          verifier());
  for (const std::string& format : every_format()) {
    rig.video().push(at(0, padded_frame_of(deep_noise(format, {22, 14}), 4)));
  }
  EXPECT_THAT(rig.findings(), IsEmpty());
  const Stats stats = rig.pipeline.stats("check");
  EXPECT_EQ(stats.count("stamps-verified"), every_format().size());
  EXPECT_LE(stats.count("readback-bytes"), 4 * every_format().size());
}

TEST_P(Stamps, DoNotJudgeAnotherSizeOrFormat) {
  for (const char* change : {"videoscale ! video/x-raw,width=32,height=24 ! ",
                             "videoconvert ! video/x-raw,format=BGRA ! "}) {
    Rig rig(stamper() + change + verifier());
    push(rig, 2);
    EXPECT_THAT(rig.findings(), IsEmpty());
    EXPECT_EQ(rig.pipeline.stats("check").count("stamps-verified"), 0);
  }
}

TEST_P(Stamps, AreRenewedByOurElementsWithoutHidingAFault) {
  const std::string overlay =
      "cameooverlay name=overlay tint=0x80ff0000 " + backend().properties() + " ! ";
  const std::string composite = backend().composite() + " ! ";
  const std::string fault = "identity name=fault ! ";
  const std::vector<std::array<std::string, 3>> cases{
      {fault + composite + overlay, "stamper", "composite"},
      {composite + fault + overlay, "composite", "overlay"},
      {composite + overlay + fault, "overlay", "check"}};
  for (const auto& [chain, from, to] : cases) {
    Rig rig(stamper() + chain + verifier());
    spoil(rig.pipeline, [](int number, Picture& picture) {
      if (number == 2) lower_from_row(picture, 30);
    });
    push(rig, 4);
    const Lines found = rig.findings();
    ASSERT_THAT(outline(found), ElementsAre("pixel-drift@2", "pixel-drift@3 end")) << chain;
    EXPECT_EQ(found[0]["first-row"], 30);
    EXPECT_EQ(found[0]["bias"], -1);
    EXPECT_EQ(found[0]["from"], from);
    EXPECT_EQ(found[0]["to"], to);
  }
}

}  // namespace
}  // namespace cameo::test
