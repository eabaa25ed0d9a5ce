#include "kernels/gpu/recorder.h"

#include <algorithm>

#include "kernels/core/error.h"

namespace cameo::vulkan {

Recorder::Recorder(Device& device, BufferPool& scratch)
    : device_(device),
      scratch_(&scratch),
      commands_(device.connection(), VK_COMMAND_BUFFER_LEVEL_PRIMARY) {}

Recorder::Recorder(Device& device)
    : device_(device), commands_(device.connection(), VK_COMMAND_BUFFER_LEVEL_SECONDARY) {}

void Recorder::release() {
  uses_.clear();
  held_.clear();
}

void Recorder::begin(bool dry) {
  dry_ = dry;
  commands_.begin();
  release();
  since_barrier_.clear();
  sets_used_ = 0;
  work_ = {};
  awaited = signalled = VK_NULL_HANDLE;
}

DeviceBuffer& Recorder::use(const BufferPtr& buffer, Access access) {
  for (Use& known : uses_) {
    if (known.holder != buffer) continue;
    if (access == Access::write) known.access = access;
    return *known.buffer;
  }
  auto* own = dynamic_cast<DeviceBuffer*>(buffer.get());
  require(own != nullptr && &own->device() == &device_, "a buffer is not on the device");
  uses_.push_back({buffer, own, access});
  return *own;
}

Recorder::Touch Recorder::touch(const Range& range, Access access) {
  return {{use(range.buffer, access).get(), range.offset - range.lead(), range.bound_size()},
          access};
}

// Unlike a binding, a transfer touches nothing before its range.
Recorder::Touch Recorder::transfer(const Range& range, Access access) {
  work_.bytes += range.size;
  return {{use(range.buffer, access).get(), range.offset, range.size}, access};
}

void Recorder::order(std::span<const Touch> touches) {
  const auto conflicts = [&](const Touch& a) {
    return std::any_of(since_barrier_.begin(), since_barrier_.end(), [&](const Touch& b) {
      return a.bytes.buffer == b.bytes.buffer &&
             (a.access == Access::write || b.access == Access::write) &&
             a.bytes.offset < b.bytes.offset + b.bytes.range &&
             b.bytes.offset < a.bytes.offset + a.bytes.range;
    });
  };
  if (std::any_of(touches.begin(), touches.end(), conflicts)) {
    commands_.barrier();
    ++work_.barriers;
    since_barrier_.clear();
  }
  since_barrier_.insert(since_barrier_.end(), touches.begin(), touches.end());
}

VkDescriptorSet Recorder::next_set() {
  if (sets_used_ == sets_.size()) {
    constexpr uint32_t kSets = 32;
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kSets * kBindings};
    pools_.emplace_back(device_.get(), vkCreateDescriptorPool,
                        VkDescriptorPoolCreateInfo{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                   nullptr, 0, kSets, 1, &size},
                        "create a descriptor pool");
    std::array<VkDescriptorSetLayout, kSets> layouts{};
    layouts.fill(device_.pipelines().set_layout());
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                           pools_.back().get(), kSets, layouts.data()};
    std::array<VkDescriptorSet, kSets> sets{};
    check(vkAllocateDescriptorSets(device_.get(), &info, sets.data()), "allocate descriptors");
    sets_.insert(sets_.end(), sets.begin(), sets.end());
  }
  return sets_[sets_used_++];
}

void Recorder::dispatch(const Variant& variant, const std::array<const Range*, kBindings>& ranges,
                        uint32_t written, std::span<const std::byte> push, size_t invocations) {
  const auto is_given = [&](size_t i) { return ranges[i] != nullptr && ranges[i]->buffer; };
  // Every binding must be valid, so one that is not given repeats the first input, or the output.
  size_t spare = 1;
  while (spare < kBindings && !is_given(spare)) ++spare;
  std::array<Touch, kBindings> touches{};
  std::array<VkDescriptorBufferInfo, kBindings> bindings{};
  for (size_t i = 0; i < kBindings; ++i) {
    const Range& range = *ranges[is_given(i) ? i : spare % kBindings];
    if (!can_bind(range)) {
      throw Error(Fault::memory, "A shader needs ", range.size, " bytes at once, and ",
                  device_.name(), " can bind only ", device_.binding_limit(),
                  ". Use a smaller model or mask, a larger blur-sigma, or backend=cpu.");
    }
    touches[i] = touch(range, (written >> i & 1U) != 0 ? Access::write : Access::read);
    bindings[i] = touches[i].bytes;
    const auto repeats = [&](const VkDescriptorBufferInfo& earlier) {
      return earlier.buffer == bindings[i].buffer && earlier.offset == bindings[i].offset;
    };
    if (std::ranges::none_of(std::span(bindings).first(i), repeats)) work_.bytes += range.size;
  }
  order(touches);

  VkDescriptorSet set = next_set();
  std::array<VkWriteDescriptorSet, kBindings> writes{};
  for (uint32_t i = 0; i < kBindings; ++i) {
    writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                 .dstSet = set,
                 .dstBinding = i,
                 .descriptorCount = 1,
                 .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                 .pBufferInfo = &bindings[i]};
  }
  vkUpdateDescriptorSets(device_.get(), kBindings, writes.data(), 0, nullptr);
  Pipelines& pipelines = device_.pipelines();
  vkCmdBindPipeline(get(), VK_PIPELINE_BIND_POINT_COMPUTE, pipelines.get(variant));
  vkCmdBindDescriptorSets(get(), VK_PIPELINE_BIND_POINT_COMPUTE, pipelines.layout(), 0, 1, &set, 0,
                          nullptr);
  vkCmdPushConstants(get(), pipelines.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, push.size(),
                     push.data());

  // Vulkan promises only this many groups along an axis, so long runs fold into a second one.
  constexpr size_t kMostGroups = 65535;
  const auto groups = divide_up<size_t>(invocations, kGroupSize);
  const size_t rows = divide_up(groups, kMostGroups);
  vkCmdDispatch(get(), dry_ ? 0 : divide_up(groups, rows), rows, 1);
  ++work_.dispatches;
  ++work_.recorded;
}

void Recorder::copy(const Range& from, const Range& to) {
  const std::array touches{transfer(from, Access::read), transfer(to, Access::write)};
  order(touches);
  const VkBufferCopy region{from.offset, to.offset, from.size};
  vkCmdCopyBuffer(get(), touches[0].bytes.buffer, touches[1].bytes.buffer, 1, &region);
}

void Recorder::clear(const Range& range) {
  VkBuffer buffer = access(range, Access::write);
  vkCmdFillBuffer(get(), buffer, range.offset, range.size, 0);
}

VkBuffer Recorder::access(const Range& range, Access access) {
  const std::array touches{transfer(range, access)};
  order(touches);
  return touches[0].bytes.buffer;
}

void Recorder::include(const Recorder& secondary) {
  std::vector<Touch> touches;
  touches.reserve(secondary.uses_.size());
  for (const Use& inner : secondary.uses_) {
    touches.push_back(touch({inner.holder, 0, inner.buffer->size()}, inner.access));
  }
  order(touches);
  VkCommandBuffer commands = secondary.get();
  vkCmdExecuteCommands(get(), 1, &commands);
  const WorkCounters& inner = secondary.work_;
  work_ += {.dispatches = inner.dispatches, .barriers = inner.barriers, .bytes = inner.bytes};
}

}  // namespace cameo::vulkan
