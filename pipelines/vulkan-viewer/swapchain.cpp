#include "swapchain.h"

vk::UniqueRenderPass Swapchain::create_render_pass(vk::Device device) {
  const vk::AttachmentDescription image{.format = kFormat,
                                        .loadOp = vk::AttachmentLoadOp::eClear,
                                        .finalLayout = vk::ImageLayout::ePresentSrcKHR};
  const vk::AttachmentReference output{.layout = vk::ImageLayout::eColorAttachmentOptimal};
  const vk::SubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &output};
  const vk::SubpassDependency after_acquiring{
      .srcSubpass = VK_SUBPASS_EXTERNAL,
      .srcStageMask = vk::PipelineStageFlagBits::eColorAttachmentOutput,
      .dstStageMask = vk::PipelineStageFlagBits::eColorAttachmentOutput,
      .dstAccessMask = vk::AccessFlagBits::eColorAttachmentWrite};
  return device.createRenderPassUnique(
      vk::RenderPassCreateInfo().setAttachments(image).setSubpasses(subpass).setDependencies(
          after_acquiring));
}

Swapchain::Swapchain(vk::Device device, vk::SurfaceKHR surface,
                     const vk::SurfaceCapabilitiesKHR& limits, vk::RenderPass pass)
    : extent(limits.currentExtent),
      handle(device.createSwapchainKHRUnique({
          .surface = surface,
          .minImageCount = limits.minImageCount,
          .imageFormat = kFormat,
          .imageExtent = extent,
          .imageArrayLayers = 1,
          .imageUsage = vk::ImageUsageFlagBits::eColorAttachment,
          .preTransform = limits.currentTransform,
          .presentMode = vk::PresentModeKHR::eFifo,
      })) {
  for (const vk::Image image : device.getSwapchainImagesKHR(*handle)) {
    Target& target = targets.emplace_back();
    target.view = device.createImageViewUnique({
        .image = image,
        .viewType = vk::ImageViewType::e2D,
        .format = kFormat,
        .subresourceRange = {vk::ImageAspectFlagBits::eColor, 0, 1, 0, 1},
    });
    target.framebuffer = device.createFramebufferUnique({
        .renderPass = pass,
        .attachmentCount = 1,
        .pAttachments = &*target.view,
        .width = extent.width,
        .height = extent.height,
        .layers = 1,
    });
    target.drawn = device.createSemaphoreUnique({});
  }
}
