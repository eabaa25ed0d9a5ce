#include "kernels/vulkan/program.h"

#include <algorithm>

#include "kernels/core/error.h"
#include "kernels/core/memory.h"

namespace cameo::vulkan {
namespace {

// The rounds that all loops of one invocation make together, at most.
size_t loop_rounds(const Plan& plan, const Layer& layer) {
  if (layer.input == kNoTensor) return 0;
  const Tensor& in = plan.tensors[layer.input];
  const size_t quads = in.pitch / kQuad;
  const auto slide = [](const Window& window) { return size_t{1} * window.taps() + window.height; };
  if (const auto* conv = std::get_if<Conv>(&layer.op)) return conv->window.taps() * (quads + 2);
  if (const auto* conv = std::get_if<Depthwise>(&layer.op)) return 2 * slide(conv->window);
  if (const auto* pool = std::get_if<Pool>(&layer.op)) return 2 * slide(pool->window);
  if (std::holds_alternative<Mean>(layer.op)) {
    const size_t others = layer.operand != kNoTensor ? plan.tensors[layer.operand].pixels() : 0;
    return (in.pixels() + others) / kGroupSize + kGroupSize;
  }
  if (std::holds_alternative<Softmax>(layer.op)) return 3 * (quads + 1);
  return std::holds_alternative<ArgMax>(layer.op) ? quads + 1 : 0;
}

}  // namespace

size_t memory_for(const Plan& plan) {
  return Schedule(plan, Precision::fp32).plan.arena_bytes + plan.weight_bytes(true);
}

void check_fits(const Device& device, const Plan& plan) {
  // llvmpipe leaves a shader's loops after this many, and says nothing.
  constexpr size_t kMostRounds = 65535;
  const bool cuts_loops = device.name().starts_with("llvmpipe");
  for (const Layer& layer : plan.layers) {
    size_t largest = std::max(plan.tensors[layer.output].bytes(), plan.weight_bytes(layer, true));
    for (const int index : layer.reads()) {
      if (index != kNoTensor) largest = std::max(largest, plan.tensors[index].bytes());
    }
    if (largest > device.binding_limit()) {
      throw Error(Fault::memory, "One of its layers needs ", describe_bytes(largest),
                  " at once, and ", device.name(), " can bind only ",
                  describe_bytes(device.binding_limit()),
                  ". Use a smaller model, another device, or backend=cpu.");
    }
    if (cuts_loops && loop_rounds(plan, layer) >= kMostRounds) {
      throw Error(Fault::device, "One of its ", kind_of(layer),
                  " layers reads more values for each result than ", device.name(),
                  " lets a shader read. Use another device, or backend=cpu.");
    }
  }
}

VulkanProgram::VulkanProgram(Device& device, Network network)
    : Program(network.arena),
      network_(std::move(network)),
      recorder_(device, VK_COMMAND_BUFFER_LEVEL_SECONDARY) {
  recorder_.begin();
  record_steps(recorder_);
  recorder_.end();
}

void VulkanProgram::rehearse(Recorder& recorder) {
  if (!rehearsed_) record_steps(recorder);
  rehearsed_ = true;
}

void VulkanProgram::record_steps(Recorder& recorder) const {
  for (const Step& step : network_.schedule.steps) record(recorder, network_, step);
  recorder.count_network();
}

}  // namespace cameo::vulkan
