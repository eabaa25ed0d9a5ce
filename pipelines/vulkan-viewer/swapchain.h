// The images of a window at one size. Nothing here is special to Cameo.
#pragma once

#include <vector>
#include <vulkan/vulkan.hpp>

struct Swapchain {
  // Video is gamma-encoded already, so this is not an sRGB format.
  static constexpr vk::Format kFormat = vk::Format::eB8G8R8A8Unorm;

  // Clears an image, lets one subpass draw, and leaves the image ready to present.
  static vk::UniqueRenderPass create_render_pass(vk::Device device);

  Swapchain(vk::Device device, vk::SurfaceKHR surface, const vk::SurfaceCapabilitiesKHR& limits,
            vk::RenderPass pass);

  struct Target {
    vk::UniqueImageView view;
    vk::UniqueFramebuffer framebuffer;
    vk::UniqueSemaphore drawn;
  };

  vk::Extent2D extent;
  vk::UniqueSwapchainKHR handle;
  std::vector<Target> targets;
};
