// The Vulkan executor: a Plan, recorded once.
#pragma once

#include "kernels/gpu/stream.h"
#include "kernels/ops/backends.h"
#include "kernels/ops/layers/commands.h"
#include "kernels/ops/layers/vulkan/layers.h"

namespace cameo::vulkan {

class VulkanProgram final : public Program {
 public:
  // Throws before it allocates if the device cannot run one of the layers.
  VulkanProgram(Device& device, const Plan& plan, Precision precision, const Allocator& allocate);

  const Recorder& recorder() const { return recorder_; }
  // Adds a run to a submission.
  void run(Recorder& submission);
  // Runs the program, and returns the seconds of each layer.
  std::vector<double> time(Device& device, Stream& stream) const;

 private:
  void record_steps(Recorder& recorder) const;

  DevicePlan network_;
  Recorder recorder_;
  bool warmed_up_ = false;
};

}  // namespace cameo::vulkan
