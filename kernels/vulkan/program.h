// The Vulkan executor: a Plan, recorded once.
#pragma once

#include <vector>

#include "kernels/vulkan/kernels.h"

namespace cameo::vulkan {

// Throws if the device cannot run one of the layers.
void check_fits(const Device& device, const Plan& plan);

class VulkanProgram final : public Program {
 public:
  VulkanProgram(const std::shared_ptr<Device>& device, BufferPtr memory, const Plan& plan);

  const Recorder& recorder() const { return recorder_; }

  // For a rehearsal or a measurement, which cannot use the recording.
  size_t layers() const { return plan_.layers.size(); }
  void record_layer(Recorder& recorder, size_t index) const;

 private:
  Plan plan_;  // Without its weights.
  std::vector<Range> constants_;
  Recorder recorder_;
};

}  // namespace cameo::vulkan
