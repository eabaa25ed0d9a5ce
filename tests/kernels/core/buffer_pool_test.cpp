#include "kernels/core/buffer_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <vector>

namespace cameo {
namespace {

class BufferPools : public testing::Test {
 protected:
  BufferPtr take(size_t size) { return pool.value().take(size); }

  std::vector<std::weak_ptr<Buffer>> allocated;
  std::optional<BufferPool> pool{[this](size_t size) {
    BufferPtr buffer = allocate_host(size);
    allocated.push_back(buffer);
    return buffer;
  }};
};

TEST_F(BufferPools, ReusesOnlyReturnedBuffersOfTheSameSize) {
  BufferPtr first = take(100);
  const Buffer* address = first.get();
  const BufferPtr second = take(100);
  EXPECT_NE(second.get(), address);
  first.reset();
  EXPECT_EQ(take(99)->size(), 99U);
  EXPECT_EQ(take(100).get(), address);
  EXPECT_EQ(allocated.size(), 3U);
}

TEST_F(BufferPools, FreesTheBuffersOfAFormerSizeUnlessTheyAreHeld) {
  const BufferPtr held = take(100);
  take(100);
  for (int i = 0; i < 1000; ++i) take(200);
  ASSERT_EQ(allocated.size(), 3U);
  EXPECT_FALSE(allocated[0].expired());
  EXPECT_TRUE(allocated[1].expired());
}

TEST_F(BufferPools, BuffersOutliveThePool) {
  BufferPtr buffer = take(100);
  pool.reset();
  EXPECT_FALSE(allocated[0].expired());
  buffer.reset();
  EXPECT_TRUE(allocated[0].expired());
}

TEST_F(BufferPools, BuffersComeBackFromOtherThreads) {
  for (int round = 0; round < 100; ++round) {
    const std::jthread dropper([buffer = take(100)]() mutable { buffer.reset(); });
    take(100);
  }
  EXPECT_LE(allocated.size(), 2U);
}

TEST(HostBuffers, AreZeroedAndAligned) {
  const BufferPtr buffer = allocate_host(1001);
  const uint8_t* data = buffer->map(Access::read);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % 64, 0U);
  EXPECT_EQ(std::count(data, data + 1001, 0), 1001);
}

TEST(HostBuffers, HoldTheOwnerOfBorrowedMemory) {
  const auto owner = std::make_shared<int>();
  BufferPtr buffer = borrow_host(owner.get(), sizeof(int), owner);
  EXPECT_EQ(owner.use_count(), 2);
  buffer.reset();
  EXPECT_EQ(owner.use_count(), 1);
}

}  // namespace
}  // namespace cameo
