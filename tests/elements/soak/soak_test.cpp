// Runs the whole chain for long, disturbs it all the while, and watches what the process holds.
#include <iostream>
#include <thread>

#include "tests/elements/soak/side_branch.h"
#include "tests/elements/soak/usage.h"
#include "tests/elements/soak/whole_chain.h"
#include "tests/support/random.h"

namespace cameo::test {
namespace {

// What a control panel does, from a thread of its own.
void turn_knobs(const std::stop_token& stop, const Pipeline& pipeline, bool on_gpu) {
  // The overlay stamps only the frames that it draws on. If those were left to chance, so would be
  // the size of its pool of stamps, which on a GPU is a number of Vulkan objects.
  const char* faint = on_gpu ? "0x1000ff00" : "0";
  for (Random random(1); !stop.stop_requested(); g_usleep(2000)) {
    const auto turn = [&](const char* element, const char* property, int least, int most) {
      pipeline.set(element, property, std::to_string(random.integer(least, most)));
    };
    pipeline.set("composite", "mode", random.pick({"blur", "color", "pixelate", "replace"}));
    turn("composite", "blur-sigma", 0, 200);
    turn("composite", "block-size", 1, 300);
    turn("composite", "color", 0, 0xffffff);
    turn("composite", "invert", 0, 1);
    turn("composite", "refine", 0, 1);
    turn("composite", "light-wrap", 0, 1);
    turn("segment", "interval", 1, 3);
    turn("segment", "smoothing", 0, 1);
    turn("pose", "smoothing", 0, 1);
    turn("pose", "detect-interval", 20, 40);
    turn("overlay", "line-width", 0, 40);
    turn("check", "black-level", 0, 1);
    pipeline.set("overlay", "tint", random.pick({faint, "0x40ff0000"}));
    pipeline.stats(random.pick({"segment", "pose", "composite", "check"}));
  }
}

// Each round is the same, but for where the seeks go and where the knobs stand.
class Rounds {
 public:
  explicit Rounds(const Backend& backend) : chain_(backend) {}

  WholeChain& chain() { return chain_; }

  void play_one() {
    Pipeline& pipeline = chain_.pipeline();
    reshape("NV12,width=320,height=180");
    chain_.show_person(true);
    step();
    seek();
    chain_.show_person(false);
    {
      const SideBranch background(pipeline, "composite", "background");
      const SideBranch key(pipeline, "composite", "key");
      step();
      reshape("UYVY,width=202,height=151");
      seek();
    }
    {
      const SideBranch mask(pipeline, "composite", "mask");
      const SideBranch other(pipeline, "check", "video_%u");
      step();
      flush();
    }
    reshape("P010_10LE,width=131,height=240");
    pipeline.set("composite", "background", astronaut_path());
    step();
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    reshape("BGRA,width=160,height=160");
  }

 private:
  void step() {
    constexpr int kFrames = 20;
    chain_.pass(kFrames);
  }

  void reshape(const std::string& shape) {
    chain_.pipeline().set("shape", "caps",
                          "video/x-raw,framerate=30/1,pixel-aspect-ratio=1/1,format=" + shape);
    step();
  }

  void seek() {
    chain_.pipeline().settle();
    EXPECT_TRUE(gst_element_seek_simple(chain_.pipeline().element("out"), GST_FORMAT_TIME,
                                        GST_SEEK_FLAG_FLUSH, random_.integer(0, 9) * GST_SECOND));
    step();
  }

  // One that no seek has caused. It stops the source, which the seek then starts again.
  void flush() {
    chain_.pipeline().settle();
    const Owned<GstPad> pad = chain_.pipeline().pad("stamp", "sink");
    gst_pad_send_event(pad.get(), gst_event_new_flush_start());
    EXPECT_TRUE(gst_element_seek_simple(chain_.pipeline().element("in"), GST_FORMAT_TIME,
                                        GST_SEEK_FLAG_FLUSH, 0));
    step();
  }

  WholeChain chain_;
  Random random_{2};
};

using Soak = WholeChainTest;
// A software driver is too slow for the short run.
INSTANTIATE_TEST_SUITE_P(, Soak,
                         testing::ValuesIn(amount("CAMEO_SOAK_VULKAN_FRAMES", 0) > 0
                                               ? std::vector{kCpu, kMainGpu}
                                               : std::vector{kCpu}),
                         testing::PrintToStringParamName());

TEST_P(Soak, HoldsNoMoreAtTheEnd) {
  constexpr size_t kFewestRounds = 8;
  const int64_t frames =
      amount(backend().is_vulkan() ? "CAMEO_SOAK_VULKAN_FRAMES" : "CAMEO_SOAK_CPU_FRAMES", 0);
  const VulkanSpy spy;
  std::vector<Usage> samples;
  samples.reserve(frames / 100 + kFewestRounds);
  Rounds rounds(backend());
  Pipeline& pipeline = rounds.chain().pipeline();
  pipeline.play();
  const std::jthread panel(turn_knobs, std::cref(pipeline), backend().is_vulkan());
  while (rounds.chain().frames() < frames || samples.size() < kFewestRounds) {
    rounds.play_one();
    samples.push_back(Usage::now(spy));
  }
  std::cout << "  " << rounds.chain().frames() << " frames in " << samples.size() << " rounds\n";
  expect_flat(samples);
  EXPECT_GT(pipeline.stats("check").count("stamps-verified"), 0U);
  EXPECT_GT(pipeline.stats("check").count("masks-verified"), 0U);
  for (const char* kind : {"pixel-drift", "mask-lag", "mask-invalid", "mask-offset",
                           "mask-mismatch", "pose-invalid"}) {
    EXPECT_EQ(pipeline.stats("check").count(kind), 0U) << kind;
  }
}

}  // namespace
}  // namespace cameo::test
