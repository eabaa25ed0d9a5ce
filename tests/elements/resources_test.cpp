// What streams on the CPU take from their process: allocations, threads and copies of a model.
#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <list>
#include <map>
#include <thread>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/scratch.h"
#include "tests/support/allocations.h"

namespace cameo::test {
namespace {

using namespace std::chrono_literals;

// Each of the plugin's workers by its id, with its state and its counts of context switches.
using Workers = std::map<std::string, std::string>;

Workers workers() {
  Workers found;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    std::string line;
    if (!std::getline(status, line) || !line.ends_with("cameo-worker")) continue;
    while (std::getline(status, line)) {
      if (line.starts_with("State:") || line.find("ctxt_switches") != std::string::npos) {
        found[task.path().filename()] += line + '\n';
      }
    }
  }
  return found;
}

template <class Condition>
bool soon(const Condition& holds) {
  for (int attempt = 0; attempt < 300; ++attempt, std::this_thread::sleep_for(10ms)) {
    if (holds()) return true;
  }
  return false;
}

// All sleep, and none is woken for a while.
bool workers_rest() {
  const Workers before = workers();
  std::this_thread::sleep_for(100ms);
  return workers() == before && std::ranges::all_of(before, [](const auto& worker) {
           return worker.second.find("(sleeping)") != std::string::npos;
         });
}

size_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class Resources : public testing::Test {
 protected:
  void SetUp() override {
    CAMEO_NEED_MODELS_AND_ASTRONAUT();
    CAMEO_NEED_FILE(model_path("pose_detection"));
    CAMEO_NEED_FILE(model_path("pose_landmark_lite"));
  }

  // The person walks across the picture, and in the last frame is gone.
  static std::vector<Frame> clip() {
    constexpr int kSteps = 7;
    std::vector<Frame> frames;
    for (int step = 0; step <= kSteps; ++step) {
      cv::Mat3b scene(360, 640, cv::Vec3b(90, 110, 100));
      if (step < kSteps)
        astronaut({300, 300}).copyTo(scene(cv::Rect(40 + 12 * step, 60, 300, 300)));
      frames.push_back(frame_of(encode(scene, "NV12")));
    }
    return frames;
  }

  static Frame sharing(const Frame& frame) {
    return {Owned<GstCaps>(gst_caps_ref(frame.caps.get())),
            Owned<GstBuffer>(gst_buffer_copy(frame.buffer.get()))};
  }
};

TEST_F(Resources, ARunningStreamAllocatesNoPixelsOrTensors) {
  // Lists of commands and of poses stay below this. A plane of these frames has 115 kB or more.
  constexpr size_t kLarge = 16 << 10;
  const std::vector<Frame> frames = clip();
  for (const std::string& chain :
       {kCpu.chain("mode=blur"), "cameopose backend=cpu model=lite mask=true max-poses=2 ! " +
                                     kCpu.composite("mode=color light-wrap=0.5") +
                                     " ! cameooverlay backend=cpu"}) {
    Pipeline pipeline(fed(chain));
    GstClockTime pts = 0;
    const auto play_clip = [&] {
      take_largest_allocation();
      for (const Frame& frame : frames)
        pipeline.process(at(pts += GST_SECOND / 30, sharing(frame)));
      return take_largest_allocation();
    };
    ASSERT_GT(play_clip(), kLarge) << "The allocations of the start were not seen";
    // A pool may still grow by a buffer, when one thread first gets ahead of another.
    size_t largest = play_clip();
    for (int again = 0; again < 3 && largest >= kLarge; ++again) largest = play_clip();
    EXPECT_LT(largest, kLarge) << chain;
  }
}

TEST_F(Resources, EightStreamsShareWorkersThatSleepAndEnd) {
  const std::string chain = kCpu.segment("threads=3") + " ! " + kCpu.composite("threads=2");
  const Frame frame = std::move(clip().front());
  const Picture expected = picture_of(
      process(kCpu.segment("threads=1") + " ! " + kCpu.composite("threads=1"), sharing(frame)));
  std::list<Pipeline> streams;
  for (int stream = 0; stream < 8; ++stream) streams.emplace_back(fed(chain)).play();
  for (Pipeline& stream : streams) stream.push(sharing(frame));
  for (Pipeline& stream : streams)
    EXPECT_EQ(difference(picture_of(stream.pull().value()), expected), 0);

  EXPECT_EQ(workers().size(), 2U);
  EXPECT_TRUE(soon(workers_rest));
  while (streams.size() > 1) streams.pop_front();
  EXPECT_EQ(workers().size(), 2U);
  streams.clear();
  EXPECT_TRUE(soon([] { return workers().empty(); }));
}

TEST_F(Resources, StreamsShareAParsedModel) {
  // Elements that have no caps yet hold the parsed model and little else.
  for (const std::string& element :
       {kCpu.segment(), std::string("cameopose backend=cpu model=lite")}) {
    std::list<Pipeline> streams;
    const auto cost_of_another = [&] {
      Pipeline& stream = streams.emplace_back(fed(element));
      const size_t before = heap_in_use();
      stream.play();
      return static_cast<double>(heap_in_use()) - static_cast<double>(before);
    };
    const double first = cost_of_another();
    if (first == 0) GTEST_SKIP() << "A sanitizer has replaced the heap.";
    EXPECT_LT(cost_of_another(), first / 4) << element;
  }
}

TEST_F(Resources, AModelThatHasChangedOrHasOtherSettingsIsNotShared) {
  const Scratch scratch;
  const std::string file = scratch.path("model.tflite");
  const Frame frame = std::move(clip().front());
  std::list<Pipeline> streams;
  const auto write = [&](const char* model) {
    std::ofstream(file) << std::ifstream(model_path(model)).rdbuf();
    std::this_thread::sleep_for(50ms);  // A file that is still new is never shared.
  };
  const auto mask_with = [&](const std::string& more) {
    const std::string element = kCpu.segment("zoom=false model=" + in_quotes(file) + more);
    return mask_of(streams.emplace_back(fed(element)).process(sharing(frame)));
  };
  write("selfie_segmentation");
  const cv::Mat1f people = mask_with("");
  EXPECT_EQ(people.size(), cv::Size(256, 256));
  EXPECT_LT(cv::norm(cv::Mat1f(1 - people), mask_with(" person-class=0"), cv::NORM_INF), 1e-3);
  write("selfie_segmentation_landscape");
  EXPECT_EQ(mask_with("").size(), cv::Size(256, 144));
}

}  // namespace
}  // namespace cameo::test
