// Starts and stops the whole chain again and again, at awkward moments.
#include <thread>

#include "tests/elements/soak/usage.h"
#include "tests/elements/soak/whole_chain.h"
#include "tests/support/random.h"

namespace cameo::test {
namespace {

enum class Moment { in_preroll, prerolled, playing, work_in_flight, count };

using Cycles = WholeChainTest;
INSTANTIATE_TEST_SUITE_P(, Cycles, testing::Values(kCpu, kMainGpu),
                         testing::PrintToStringParamName());

TEST_P(Cycles, NeverHangAndLeaveNothing) {
  const int64_t cycles = amount("CAMEO_SOAK_CYCLES", 8);
  VulkanSpy spy;
  // A software driver would spend the time on compiling for each new device.
  Pipeline keeps_the_device_open(fed("cameoimport " + backend().properties()));
  keeps_the_device_open.play();
  // Nobody is tracked, for the same reason.
  WholeChain chain(backend(), "min-detection-confidence=1 detect-interval=1000");
  Pipeline& pipeline = chain.pipeline();
  Random random(3);
  std::vector<Usage> samples;
  samples.reserve(cycles);
  for (int64_t cycle = 0; cycle < cycles; ++cycle) {
    const auto moment = static_cast<Moment>(cycle % static_cast<int>(Moment::count));
    std::jthread gpu;
    ASSERT_NE(gst_element_set_state(pipeline.get(), GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
    if (moment == Moment::in_preroll) g_usleep(random.integer(0, 1 << random.integer(0, 17)));
    if (moment == Moment::prerolled) pipeline.settle();
    if (moment >= Moment::playing) pipeline.play();
    chain.pass(moment >= Moment::playing ? 2 : 0);
    // The GPU stands still with what it has been given, until the stop is under way.
    if (moment == Moment::work_in_flight) {
      spy.pause();
      gpu = std::jthread([&] {
        g_usleep(150'000);
        spy.resume();
      });
      g_usleep(100'000);
    }
    pipeline.stop(random.one_in(2) ? GST_STATE_READY : GST_STATE_NULL);
    ASSERT_TRUE(pipeline.messages(GST_MESSAGE_ERROR).empty())
        << "cycle " << cycle << ": " << pipeline.messages(GST_MESSAGE_ERROR)[0].text;
    gpu = {};
    samples.push_back(Usage::now(spy));
  }
  // A short run is all warm-up.
  if (cycles >= 40) expect_flat(samples);
}

}  // namespace
}  // namespace cameo::test
