// Puts frames on a window, with the device and the queue that made them.
#pragma once

#include <optional>
#include <vulkan/vulkan.hpp>

#include "frame.h"
#include "painter.h"
#include "swapchain.h"
#include "window.h"

class Renderer {
 public:
  Renderer(const Window& window, Frame first);
  ~Renderer() { drop_swapchain(); }

  // Lets the previous frame go back to the pipeline.
  void replace(Frame frame) { frame_ = std::move(frame); }
  // Returns when the GPU has finished reading the frame.
  void draw();

 private:
  void record(const Swapchain::Target& target);
  void submit_and_present(uint32_t index);
  void drop_swapchain();

  Frame frame_;  // It keeps the device alive, so it is the last to go.
  vk::PhysicalDevice physical_device_;
  vk::Device device_;
  vk::Queue queue_;
  vk::UniqueSurfaceKHR surface_;
  vk::UniqueRenderPass pass_;
  Painter painter_;
  std::optional<Swapchain> swapchain_;
  vk::UniqueCommandPool pool_;
  vk::CommandBuffer commands_;
  vk::UniqueSemaphore acquired_;
  vk::UniqueFence done_;
};
