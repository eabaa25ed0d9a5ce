#include "renderer.h"

#include <mutex>
#include <stdexcept>
#include <tuple>

Renderer::Renderer(const Window& window, Frame first)
    : frame_(std::move(first)),
      physical_device_(frame_.gpu.physical_device),
      device_(frame_.gpu.device),
      queue_(frame_.gpu.queue),
      surface_(vk::Instance(frame_.gpu.instance)
                   .createXcbSurfaceKHRUnique(
                       {.connection = window.connection(), .window = window.id()})),
      pass_(Swapchain::create_render_pass(device_)),
      painter_(device_, *pass_),
      pool_(device_.createCommandPoolUnique({.queueFamilyIndex = frame_.gpu.queue_family})),
      commands_(
          device_.allocateCommandBuffers({.commandPool = *pool_, .commandBufferCount = 1})[0]),
      acquired_(device_.createSemaphoreUnique({})),
      done_(device_.createFenceUnique({})) {
  if (!physical_device_.getSurfaceSupportKHR(frame_.gpu.queue_family, *surface_)) {
    throw std::runtime_error("The pipeline's Vulkan device cannot draw on this display");
  }
}

void Renderer::draw() {
  const auto limits = physical_device_.getSurfaceCapabilitiesKHR(*surface_);
  if (!swapchain_ || swapchain_->extent != limits.currentExtent) {
    drop_swapchain();
    swapchain_.emplace(device_, *surface_, limits, *pass_);
  }
  try {
    const uint32_t index =
        device_.acquireNextImageKHR(*swapchain_->handle, UINT64_MAX, *acquired_).value;
    record(swapchain_->targets[index]);
    submit_and_present(index);
    std::ignore = device_.waitForFences(*done_, VK_TRUE, UINT64_MAX);
  } catch (const vk::OutOfDateKHRError&) {
    drop_swapchain();  // The window changed meanwhile, and its event brings another draw.
  }
}

void Renderer::record(const Swapchain::Target& target) {
  device_.resetCommandPool(*pool_);
  commands_.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  // The mask may not be computed yet. This makes the GPU wait for it.
  frame_.record_acquire(commands_);
  const vk::ClearValue black{vk::ClearColorValue{std::array{0.0F, 0.0F, 0.0F, 1.0F}}};
  commands_.beginRenderPass({.renderPass = *pass_,
                             .framebuffer = *target.framebuffer,
                             .renderArea = {.extent = swapchain_->extent},
                             .clearValueCount = 1,
                             .pClearValues = &black},
                            vk::SubpassContents::eInline);
  painter_.record(commands_, frame_, swapchain_->extent);
  commands_.endRenderPass();
  frame_.record_release(commands_);
  commands_.end();
}

void Renderer::submit_and_present(uint32_t index) {
  const vk::Semaphore drawn = *swapchain_->targets[index].drawn;
  const vk::PipelineStageFlags stage = vk::PipelineStageFlagBits::eColorAttachmentOutput;
  device_.resetFences(*done_);
  const std::lock_guard lock(frame_);
  queue_.submit(vk::SubmitInfo()
                    .setWaitSemaphores(*acquired_)
                    .setWaitDstStageMask(stage)
                    .setCommandBuffers(commands_)
                    .setSignalSemaphores(drawn),
                *done_);
  std::ignore = queue_.presentKHR(vk::PresentInfoKHR()
                                      .setWaitSemaphores(drawn)
                                      .setSwapchains(*swapchain_->handle)
                                      .setImageIndices(index));
}

void Renderer::drop_swapchain() {
  const std::lock_guard lock(frame_);
  vkQueueWaitIdle(queue_);
  swapchain_.reset();
}
