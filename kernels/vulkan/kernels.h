// Records each of Cameo's kernels as dispatches. All buffers are on the recorder's device.
#pragma once

#include "kernels/core/commands.h"
#include "kernels/vulkan/recorder.h"

namespace cameo::vulkan {

// The Vulkan executor: a Plan, recorded once.
class VulkanProgram final : public Program {
 public:
  VulkanProgram(const std::shared_ptr<Device>& device, BufferPtr memory, const Plan& plan);

  const Recorder& recorder() const { return recorder_; }

 private:
  Recorder recorder_;
};

void record(Recorder& recorder, const Sample& sample);
void record(Recorder& recorder, const JoinMask& join);
void record(Recorder& recorder, const Shrink& shrink);
void record(Recorder& recorder, const Blur& blur);
void record(Recorder& recorder, const Blend& blend);

}  // namespace cameo::vulkan
