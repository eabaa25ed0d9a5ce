// Runs by itself, with the loader pointed at a driver that does not exist.
#include "kernels/ops/backends.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

TEST(NoDriver, IsAnErrorThatNamesTheCure) {
  for (const char* variable : {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"}) {
    ASSERT_EQ(setenv(variable, "/nonexistent/driver.json", 1), 0);
  }
  EXPECT_TRUE(vulkan::hardware_devices().empty());
  EXPECT_TRUE(
      refuses([] { vulkan::open_gpu(""); }, Fault::not_found, {"No Vulkan driver", "backend=cpu"}));
}

}  // namespace
}  // namespace cameo::test
