#include "painter.h"

#include <algorithm>
#include <array>

namespace {

constexpr uint32_t kVertexCode[] =
#include "viewer.vert.inc"
    ;
constexpr uint32_t kFragmentCode[] =
#include "viewer.frag.inc"
    ;

constexpr auto kFragment = vk::ShaderStageFlagBits::eFragment;
constexpr auto kStorage = vk::DescriptorType::eStorageBuffer;

// The push constants of viewer.frag.
struct Layout {
  float mask_to_picture[4];  // By columns.
  float mask_origin[2];
  uint32_t picture_size[2];
  uint32_t mask_size[2];
  uint32_t picture_offset;
  uint32_t picture_stride;
  uint32_t mask_stride;
};

Layout layout_of(const Frame& frame) {
  const auto f = [](double value) { return static_cast<float>(value); };
  const GstCameoTransform& t = frame.mask_to_picture;
  return {.mask_to_picture = {f(t.xx), f(t.yx), f(t.xy), f(t.yy)},
          .mask_origin = {f(t.x0), f(t.y0)},
          .picture_size = {frame.picture.width, frame.picture.height},
          .mask_size = {frame.mask.width, frame.mask.height},
          .picture_offset = static_cast<uint32_t>(frame.picture.offset),
          .picture_stride = frame.picture.stride,
          .mask_stride = frame.mask.stride};
}

vk::UniquePipeline create_pipeline(vk::Device device, vk::RenderPass pass,
                                   vk::PipelineLayout layout) {
  const auto vertex =
      device.createShaderModuleUnique({.codeSize = sizeof kVertexCode, .pCode = kVertexCode});
  const auto fragment =
      device.createShaderModuleUnique({.codeSize = sizeof kFragmentCode, .pCode = kFragmentCode});
  const std::array<vk::PipelineShaderStageCreateInfo, 2> stages{{
      {.stage = vk::ShaderStageFlagBits::eVertex, .module = *vertex, .pName = "main"},
      {.stage = kFragment, .module = *fragment, .pName = "main"},
  }};
  const vk::PipelineVertexInputStateCreateInfo no_vertices;
  const vk::PipelineInputAssemblyStateCreateInfo triangles{
      .topology = vk::PrimitiveTopology::eTriangleList};
  const vk::PipelineViewportStateCreateInfo viewport{.viewportCount = 1, .scissorCount = 1};
  const vk::PipelineRasterizationStateCreateInfo raster{.lineWidth = 1};
  const vk::PipelineMultisampleStateCreateInfo one_sample;
  using enum vk::ColorComponentFlagBits;
  const vk::PipelineColorBlendAttachmentState opaque{.colorWriteMask = eR | eG | eB | eA};
  const auto blend = vk::PipelineColorBlendStateCreateInfo().setAttachments(opaque);
  const std::array changing{vk::DynamicState::eViewport, vk::DynamicState::eScissor};
  const auto dynamic = vk::PipelineDynamicStateCreateInfo().setDynamicStates(changing);
  const vk::GraphicsPipelineCreateInfo info{.stageCount = stages.size(),
                                            .pStages = stages.data(),
                                            .pVertexInputState = &no_vertices,
                                            .pInputAssemblyState = &triangles,
                                            .pViewportState = &viewport,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &one_sample,
                                            .pColorBlendState = &blend,
                                            .pDynamicState = &dynamic,
                                            .layout = layout,
                                            .renderPass = pass};
  return device.createGraphicsPipelineUnique({}, info).value;
}

}  // namespace

Painter::Painter(vk::Device device, vk::RenderPass pass) : device_(device) {
  const std::array<vk::DescriptorSetLayoutBinding, 2> bindings{
      {{0, kStorage, 1, kFragment}, {1, kStorage, 1, kFragment}}};
  set_layout_ = device.createDescriptorSetLayoutUnique(
      vk::DescriptorSetLayoutCreateInfo().setBindings(bindings));
  const vk::DescriptorPoolSize size{kStorage, bindings.size()};
  pool_ =
      device.createDescriptorPoolUnique({.maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size});
  set_ = device.allocateDescriptorSets(
      {.descriptorPool = *pool_, .descriptorSetCount = 1, .pSetLayouts = &*set_layout_})[0];
  const vk::PushConstantRange constants{kFragment, 0, sizeof(Layout)};
  layout_ = device.createPipelineLayoutUnique(
      vk::PipelineLayoutCreateInfo().setSetLayouts(*set_layout_).setPushConstantRanges(constants));
  pipeline_ = create_pipeline(device, pass, *layout_);
}

void Painter::record(vk::CommandBuffer commands, const Frame& frame, vk::Extent2D extent) const {
  // A binding's offset must be aligned and a frame's is not, so the shader adds it.
  const std::array<vk::DescriptorBufferInfo, 2> buffers{
      {{frame.picture.buffer, 0, VK_WHOLE_SIZE}, {frame.mask.buffer, 0, VK_WHOLE_SIZE}}};
  device_.updateDescriptorSets(
      vk::WriteDescriptorSet{.dstSet = set_, .descriptorType = kStorage}.setBufferInfo(buffers),
      {});

  const float width = std::min<float>(extent.width, extent.height * frame.aspect);
  const float height = width / frame.aspect;
  commands.setViewport(
      0, vk::Viewport{(extent.width - width) / 2, (extent.height - height) / 2, width, height});
  commands.setScissor(0, vk::Rect2D{.extent = extent});
  commands.bindPipeline(vk::PipelineBindPoint::eGraphics, *pipeline_);
  commands.bindDescriptorSets(vk::PipelineBindPoint::eGraphics, *layout_, 0, set_, {});
  commands.pushConstants<Layout>(*layout_, kFragment, 0, layout_of(frame));
  commands.draw(3, 1, 0, 0);
}
