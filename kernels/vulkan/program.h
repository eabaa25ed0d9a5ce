// The Vulkan executor: a Plan, recorded once.
#pragma once

#include "kernels/vulkan/layers.h"

namespace cameo::vulkan {

// Throws if the device cannot run one of the layers.
void check_fits(const Device& device, const Plan& plan);

class VulkanProgram final : public Program {
 public:
  VulkanProgram(Device& device, Network network);

  const Recorder& recorder() const { return recorder_; }

  // A dry recorder cannot use the recording. It gets the dispatches, unless one has had them.
  void rehearse(Recorder& recorder);

  // For a measurement: a layer by itself, even one that is otherwise fused.
  size_t layers() const { return network_.schedule.plan.layers.size(); }
  void record_layer(Recorder& recorder, size_t index) const { record(recorder, network_, {index}); }

 private:
  void record_steps(Recorder& recorder) const;

  Network network_;
  Recorder recorder_;
  bool rehearsed_ = false;
};

}  // namespace cameo::vulkan
