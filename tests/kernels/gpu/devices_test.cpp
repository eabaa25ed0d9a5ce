// The choice of a device, its limits, and the file of its pipelines.
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <thread>

#include "kernels/gpu/pipeline_cache.h"
#include "kernels/ops/backends.h"
#include "kernels/ops/matte/commands.h"
#include "tests/support/buffers.h"
#include "tests/support/checks.h"
#include "tests/support/variants.h"

namespace cameo::test {
namespace {

std::string name_of(const std::shared_ptr<Gpu>& gpu) {
  return vulkan::create_backend(*gpu)->device_name();
}

using Devices = BackendTest;

TEST_P(Devices, APartOfANameInAnyCaseOpensOneSharedDevice) {
  std::string loud = GetParam().driver.substr(1);
  std::transform(loud.begin(), loud.end(), loud.begin(), ::toupper);
  const auto gpu = vulkan::open_gpu(GetParam().driver);
  EXPECT_EQ(vulkan::open_gpu(loud), gpu);
  EXPECT_NE(vulkan::open_gpu(loud, {}), gpu);
  EXPECT_NE(name_of(gpu).find(GetParam().driver), std::string::npos);
}

TEST_P(Devices, AnUnknownNameOrIndexListsTheChoices) {
  for (const char* name : {"no such device", "999", "99999999999999999999999", "-1"}) {
    EXPECT_TRUE(refuses([&] { vulkan::open_gpu(name); }, Fault::not_found,
                        {name, backend().device_name(), "device property"}));
  }
}

TEST_P(Devices, AnIndexOrNoNameOpensOneOfTheNamedDevices) {
  for (const char* name : {"0", ""}) {
    const auto gpu = vulkan::open_gpu(name);
    EXPECT_EQ(name_of(vulkan::open_gpu(name_of(gpu))), name_of(gpu));
  }
}

TEST_P(Devices, AMaskBeyondTheLargestBindingIsAnErrorThatLeavesTheBackendUsable) {
  const auto small = vulkan::open_gpu(GetParam().driver, {GetParam().discrete, 4096});
  const auto limited = vulkan::create_backend(*small);
  const auto join = [&](Size size) {
    const Grid from{on_host(std::vector<float>(size.area(), 1)), size};
    const Grid to{limited->allocate(mask_bytes(size)), size};
    limited->submit(JoinMask{from, to, {}, true});
    return to.buffer;
  };
  EXPECT_TRUE(refuses([&] { join({33, 32}); }, Fault::memory, {"4096", "backend=cpu"}));
  EXPECT_TRUE(agree(floats_of(join({32, 32})), std::vector<float>(1024, 1)));
}

CAMEO_RUN_ON(Devices, gpu_variants());

// The writers share nothing but the folder, as processes would.
TEST(CacheFile, IsWholeWhileSeveralWriteIt) {
  const std::filesystem::path folder = text(testing::TempDir(), "cameo-cache-", getpid());
  const std::filesystem::path path = folder / "pipelines";
  const auto content = [](int writer) {
    return std::vector<uint8_t>(size_t{30'000} * writer, writer);
  };
  vulkan::write_cache_file(path, content(1));
  {
    std::vector<std::jthread> writers;
    for (const int writer : {1, 2, 3}) {
      writers.emplace_back([&, writer] {
        for (int round = 0; round < 100; ++round) {
          vulkan::write_cache_file(path, content(writer));
          const std::vector<uint8_t> found = vulkan::read_cache_file(path);
          ASSERT_TRUE(!found.empty() && found == content(found[0]));
        }
      });
    }
  }
  EXPECT_EQ(std::filesystem::remove_all(folder), 2U);
}

}  // namespace
}  // namespace cameo::test
