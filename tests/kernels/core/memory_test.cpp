#include "kernels/core/memory.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace cameo::test {
namespace {

TEST(Memory, IsTheLeastThatTheMachineAndEachControlGroupLeave) {
  const std::string root = testing::TempDir() + "cameo-memory-" + std::to_string(getpid());
  const auto write = [&](const std::string& name, const char* content) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << content;
  };
  write("/proc/meminfo", "MemTotal:  900 kB\nMemFree:  1 kB\nMemAvailable:     500 kB\n");
  EXPECT_EQ(free_host_memory(root), 512'000U);

  write("/proc/self/cgroup", "1:cpu:/other\n0::/camera/main\n");
  write("/sys/fs/cgroup/camera/main/memory.max", "max\n");
  write("/sys/fs/cgroup/camera/memory.max", "9000\n");
  write("/sys/fs/cgroup/camera/memory.current", "8000\n");
  write("/sys/fs/cgroup/camera/memory.stat", "anon 5000\ninactive_file 2000\nactive_file 500\n");
  EXPECT_EQ(free_host_memory(root), 3500U);

  // A container sees its own group as the root.
  write("/sys/fs/cgroup/memory.max", "100\n");
  write("/sys/fs/cgroup/memory.current", "150\n");
  EXPECT_EQ(free_host_memory(root), 0U);
  std::filesystem::remove_all(root);
}

TEST(Memory, IsDescribedInTheNearestUnit) {
  EXPECT_EQ(describe_bytes(1023), "1023 bytes");
  EXPECT_EQ(describe_bytes(1536), "1.5 kB");
  EXPECT_EQ(describe_bytes(size_t{512} << 20U), "512 MB");
  EXPECT_EQ(describe_bytes(size_t{3174} << 20U), "3.1 GB");
}

}  // namespace
}  // namespace cameo::test
