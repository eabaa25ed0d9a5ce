#include "kernels/gpu/timestamps.h"

#include "kernels/core/stopwatch.h"

namespace cameo::vulkan {

std::vector<double> time_steps(Device& device, Stream& stream, size_t count,
                               const std::function<void(Recorder&, size_t)>& record) {
  std::vector<double> seconds(count);
  const Connection& connection = device.connection();
  const uint32_t bits =
      queue_families(connection.physical).at(connection.family).timestampValidBits;
  stream.drain();
  if (bits == 0) {
    Stopwatch watch;
    for (size_t step = 0; step < count; ++step) {
      stream.submit([&](Recorder& recorder) { record(recorder, step); });
      stream.drain();
      seconds[step] = watch.lap();
    }
    return seconds;
  }

  const auto marks = static_cast<uint32_t>(count + 1);
  const Handle<VkQueryPool, vkDestroyQueryPool> pool(
      device.get(), vkCreateQueryPool,
      VkQueryPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                            .queryType = VK_QUERY_TYPE_TIMESTAMP,
                            .queryCount = marks},
      "create a query pool");
  stream.submit([&](Recorder& recorder) {
    vkCmdResetQueryPool(recorder.get(), pool.get(), 0, marks);
    for (uint32_t mark = 0; mark < marks; ++mark) {
      vkCmdWriteTimestamp(recorder.get(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool.get(), mark);
      if (mark < count) record(recorder, mark);
    }
  });
  stream.drain();
  std::vector<uint64_t> ticks(marks);
  check(vkGetQueryPoolResults(device.get(), pool.get(), 0, marks, marks * sizeof(uint64_t),
                              ticks.data(), sizeof(uint64_t),
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read timestamps");
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(connection.physical, &properties);
  for (size_t step = 0; step < count; ++step) {
    const uint64_t elapsed = (ticks[step + 1] - ticks[step]) & (UINT64_MAX >> (64 - bits));
    seconds[step] = static_cast<double>(elapsed) * properties.limits.timestampPeriod * 1e-9;
  }
  return seconds;
}

}  // namespace cameo::vulkan
