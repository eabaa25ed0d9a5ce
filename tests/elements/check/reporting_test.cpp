// How cameocheck reports and acts, and that it stays silent on sound streams.
#include <gmock/gmock.h>
#include <malloc.h>

#include "tests/elements/check/rig.h"
#include "tests/elements/support/launch.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

GstFlowReturn push(Rig& rig, int number, bool legal) {
  Picture picture = flat("I420", {32, 16}, {100.0 + number % 2, 128, 128}, "bt709");
  if (!legal) picture.components[0](3, 5) = 0;
  return rig.video().push(at(thirtieths(number), frame_of(picture)));
}

TEST(Reporting, ReachesTheFileTheBusAndTheStats) {
  Rig rig(checker());
  for (int i = 0; i < 10; ++i) push(rig, i, i < 2 || i >= 8);
  EXPECT_THAT(outline(read_lines(rig.report)),
              ElementsAre("illegal-value@2", "illegal-value@8 end"));

  const Owned<GstBus> bus(gst_element_get_bus(rig.pipeline.get()));
  const Owned<GstMessage> message(gst_bus_pop_filtered(bus.get(), GST_MESSAGE_ELEMENT));
  EXPECT_THAT(take_string(gst_structure_to_string(gst_message_get_structure(message.get()))),
              AllOf(testing::StartsWith("cameo-check,"), HasSubstr("kind=(string)illegal-value"),
                    HasSubstr("frame=(guint64)2,"), HasSubstr("pts=(guint64)66666667,"),
                    HasSubstr("x=(gint64)5,"), HasSubstr("fraction=(double)0.001953125,")));
  const std::vector<Message> warnings = rig.pipeline.messages(GST_MESSAGE_WARNING);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_THAT(warnings[0].text, AllOf(HasSubstr("illegal-value at frame 2"), HasSubstr("5,3")));

  push(rig, 10, false);
  const Stats stats = rig.pipeline.stats("check");
  EXPECT_EQ(stats.count("illegal-value"), 2);
  EXPECT_EQ(stats.text("active"), "illegal-value");
  const Lines lines = rig.finish();
  for (const Json& line : lines) EXPECT_EQ(line["version"], 1);
  EXPECT_EQ(lines[1]["first-frame"], 2);
  EXPECT_NEAR(lines[1]["duration-ms"], 200, 0.001);
  EXPECT_EQ(lines.back()["kind"], "summary");
  EXPECT_EQ(lines.back()["final"], true);
  EXPECT_EQ(lines.back()["frames"], 11);
  EXPECT_EQ(lines.back()["counts"], Json({{"illegal-value", 2}}));
  rig.pipeline.stop();
  EXPECT_EQ(read_lines(rig.report), lines);
}

TEST(Reporting, BuffersPassUntouched) {
  Rig rig(checker());
  std::vector<Owned<GstBuffer>> buffers;  // Holding one would make a writer copy it.
  for (const char* pad : {"sink", "src"}) {
    rig.pipeline.watch("check", pad, GST_PAD_PROBE_TYPE_BUFFER, [&](GstPadProbeInfo* info) {
      buffers.emplace_back(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)));
    });
  }
  push(rig, 0, false);
  ASSERT_EQ(buffers.size(), 2);
  EXPECT_EQ(buffers[0], buffers[1]);
}

TEST(Reporting, AConditionThatFlapsIsHeld) {
  Rig rig(checker());
  for (int i = 0; i < 1000; ++i) push(rig, i, i % 2 == 0 || i > 800);
  const std::vector<std::string> found = outline(rig.findings());
  EXPECT_LE(found.size(), 14);
  EXPECT_EQ(found.back(), "illegal-value@800 end");
}

TEST(Reporting, SummariesComeAtAnIntervalAndOnStopping) {
  Rig rig(checker("summary-interval=1"));
  for (int i = 0; i < 100; ++i) push(rig, i, true);
  rig.pipeline.stop();
  std::vector<int> frames;
  for (const Json& line : read_lines(rig.report))
    frames.push_back(line["final"] == true ? -line["frames"].get<int>()
                                           : line["frames"].get<int>());
  EXPECT_THAT(frames, ElementsAre(31, 61, 91, -100));
}

TEST(Reporting, TheFileCanBeRotatedByRenamingOrByTheProperty) {
  Rig rig(checker());
  const std::string renamed = rig.scratch.path("report.1");
  const std::string next = rig.scratch.path("next");
  push(rig, 0, false);
  std::filesystem::rename(rig.report, renamed);
  push(rig, 1, true);
  rig.pipeline.set("check", "location", next);
  push(rig, 2, false);
  rig.pipeline.set("check", "location", rig.scratch.path("no/folder"));
  push(rig, 3, true);
  rig.pipeline.set("check", "location", renamed);
  push(rig, 4, false);
  const Lines first = rig.finish();
  EXPECT_THAT(outline(first), ElementsAre("illegal-value@1 end"));
  EXPECT_EQ(first.back()["kind"], "summary");
  EXPECT_THAT(outline(read_lines(next)), ElementsAre("illegal-value@2", "illegal-value@3 end"));
  EXPECT_THAT(outline(read_lines(renamed)), ElementsAre("illegal-value@0", "illegal-value@4"));
  EXPECT_THAT(rig.pipeline.messages(GST_MESSAGE_WARNING).at(2).text,
              AllOf(HasSubstr("no/folder"), HasSubstr(next)));
}

TEST(Reporting, AFileThatCannotBeOpenedStopsTheStartButAFullOneOnlyWarns) {
  Pipeline unopened(fed("cameocheck location=/no/such/folder/report"));
  EXPECT_THAT(unopened.error().text, HasSubstr("/no/such/folder/report"));

  Rig rig(checker());
  rig.pipeline.set("check", "location", "/dev/full");
  for (int i = 0; i < 4; ++i) EXPECT_EQ(push(rig, i, i % 2 == 0), GST_FLOW_OK);
  const auto warnings = rig.pipeline.messages(GST_MESSAGE_WARNING);
  EXPECT_EQ(std::ranges::count_if(
                warnings,
                [](const Message& one) { return one.text.find("/dev/full") != std::string::npos; }),
            1);
}

TEST(Reporting, ChecksCanBeSwitchedWhilePlaying) {
  Rig rig(checker("checks=gap"));
  push(rig, 0, false);
  rig.pipeline.set("check", "checks", "all");
  push(rig, 1, false);
  rig.pipeline.set("check", "checks", "timing+black");
  push(rig, 2, false);
  EXPECT_THAT(outline(rig.findings()), ElementsAre("illegal-value@1", "illegal-value@1 end"));
}

TEST(Reporting, MemoryDoesNotGrow) {
  Rig rig("cameocheck stamp=true checks=none ! " + checker("checks=timing+pixel-drift"));
  rig.request("audio_%u");  // Neither ever sends.
  rig.request("video_%u");
  const Owned<GstBus> bus(gst_element_get_bus(rig.pipeline.get()));
  gst_bus_set_flushing(bus.get(), TRUE);
  size_t early = 0;
  for (int i = 0; i < 90000; ++i) {
    if (i == 30000) early = mallinfo2().uordblks;
    const int lost = i / 100;
    rig.video().tick(thirtieths(i + lost));
  }
  EXPECT_LT(mallinfo2().uordblks, early + 100000);
}

TEST(Actions, DropWithholdsEachBadFrameAndSendsAGap) {
  std::vector<std::string> passed;
  Rig rig("cameocheck name=dropper action=drop ! " + checker());
  rig.pipeline.watch("out", "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, [&](GstPadProbeInfo* info) {
    GstClockTime time = 0;
    const bool is_buffer = (info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0;
    if (!is_buffer && GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) != GST_EVENT_GAP) return;
    if (is_buffer) time = GST_BUFFER_PTS(GST_PAD_PROBE_INFO_BUFFER(info));
    if (!is_buffer) gst_event_parse_gap(GST_PAD_PROBE_INFO_EVENT(info), &time, nullptr);
    passed.push_back((is_buffer ? "" : "gap ") + std::to_string(time / GST_MSECOND));
  });
  for (int i = 0; i < 5; ++i) EXPECT_EQ(push(rig, i, i == 1 || i == 4), GST_FLOW_OK);
  // The second checker sees no bad frame, and only misses the two between the good ones.
  const std::vector<Json> findings = rig.findings();
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].at("kind"), "gap");
  EXPECT_EQ(findings[0].at("missing"), 2);
  EXPECT_EQ(findings[0].at("announced"), true);
  EXPECT_THAT(passed, ElementsAre("gap 0", "33", "gap 66", "gap 100", "133"));
  EXPECT_EQ(rig.pipeline.stats("dropper").count("dropped"), 3);
}

TEST(Actions, ErrorMakesGstLaunchAGate) {
  const std::string bars = "videotestsrc is-live=true num-buffers=5 ! video/x-raw,format=I420 ! ";
  const Launched warned = launch(bars + "cameocheck ! fakesink");
  EXPECT_EQ(warned.status, 0);
  EXPECT_THAT(warned.output, AllOf(HasSubstr("WARNING"), HasSubstr("illegal-value at frame 0"),
                                   HasSubstr("5 frames checked")));
  const Launched failed = launch(bars + "cameocheck action=error ! fakesink");
  EXPECT_EQ(failed.status, kFailedWhilePlaying);
  EXPECT_THAT(failed.output, HasSubstr("illegal-value at frame 0"));
  // A finding on the very last frame.
  const std::string black =
      "videotestsrc pattern=black ! video/x-raw,framerate=10/1 ! cameocheck action=error ! "
      "fakesink";
  EXPECT_EQ(launch(std::string(black).insert(12, " num-buffers=21")).status, kFailedWhilePlaying);
  EXPECT_EQ(launch(std::string(black).insert(12, " num-buffers=20")).status, 0);
}

class Clips : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Clips,
                         testing::Values("book.mkv", "thanks.mkv", "pose_squats.mp4",
                                         "one-by-one-person-detection.mp4"));

TEST_P(Clips, HaveNoTimingStampOrMaskFinding) {
  const std::string path = data_path("clips/" + GetParam());
  CAMEO_NEED_FILE(path);
  CAMEO_NEED_MODELS_AND_ASTRONAUT();
  const Scratch scratch;
  const Launched run =
      launch("filesrc location=" + in_quotes(path) +
             " ! decodebin ! cameocheck stamp=true checks=none ! "
             "cameosegment backend=cpu threads=1 interval=4 ! cameocomposite backend=cpu threads=1 "
             "refine=false ! "
             "cameocheck verify-interval=30 checks=timing+results+pixel-drift location=" +
             scratch.path("report") + " ! fakesink");
  ASSERT_EQ(run.status, 0) << run.output;
  const Lines lines = read_lines(scratch.path("report"));
  EXPECT_THAT(outline(lines), IsEmpty()) << run.output;
  EXPECT_GT(lines.back()["frames"], 30);
  EXPECT_EQ(lines.back()["stamps-verified"], lines.back()["frames"]);
  EXPECT_GT(lines.back()["masks-verified"], 1);
}

TEST(Matroska, RoundedTimestampsSeeksAndPausesAreNoFaults) {
  const Scratch scratch;
  const std::string file = scratch.path("ntsc.mkv");
  ASSERT_EQ(launch("videotestsrc num-buffers=3000 ! "
                   "video/x-raw,format=I420,width=16,height=16,framerate=30000/1001 "
                   "! matroskamux ! filesink location=" +
                   file)
                .status,
            0);
  Pipeline pipeline("filesrc location=" + file + " ! matroskademux ! " + checker("checks=timing") +
                    " ! " + kSink + " max-buffers=1");
  for (const int seconds : {50, 3}) {
    for (int i = 0; i < 100; ++i) ASSERT_TRUE(pipeline.pull());
    pipeline.settle();
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    pipeline.settle();
    ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                        seconds * GST_SECOND));
    pipeline.settle();
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  }
  EXPECT_GT(pipeline.drain().size(), 2900);
  EXPECT_EQ(pipeline.stats("check").count("findings"), 0);
}

}  // namespace
}  // namespace cameo::test
