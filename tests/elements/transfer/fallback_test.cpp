// backend=auto on a machine whose GPU cannot be opened. A process looks for hardware only once, so
// this has a program of its own.
#include <gmock/gmock.h>

#include "tests/elements/support/variable.h"
#include "tests/elements/transfer/routes.h"
#include "tests/elements/transfer/vulkan_spy.h"

namespace cameo::test {
namespace {

using Automatic = LavapipeTest;

TEST_F(Automatic, FallsBackToTheCpuAndSaysSo) {
  const Variable no_earlier_trial("CAMEO_CACHE_DIR", "");
  VulkanSpy spy;
  spy.look_discrete();
  spy.refuse_devices();
  const Picture picture = noise("NV12", {32, 18});
  Pipeline pipeline(fed("cameoimport ! cameocomposite name=composite"));
  const Frame out = pipeline.process(with_mask(frame_of(picture), uniform_mask(1)));
  EXPECT_EQ(difference(picture_of(out), picture), 0);
  EXPECT_EQ(pipeline.stats("composite").text("backend"), "cpu");
  EXPECT_THAT(pipeline.messages(GST_MESSAGE_WARNING).at(0).text, testing::HasSubstr("the CPU"));

  EXPECT_EQ(Pipeline(fed(kMainGpu.composite())).error().source, "composite");
}

}  // namespace
}  // namespace cameo::test
