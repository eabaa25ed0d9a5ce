// gst_vulkan.h, for a build without GStreamer's Vulkan library.
#include "elements/common/memory/gst_vulkan.h"
#include "kernels/core/error.h"
#include "kernels/ops/backends.h"

namespace cameo {
namespace {

[[noreturn]] void refuse_images() {
  throw Error(Fault::settings,
              "This build of Cameo cannot make Vulkan images. Build it with GStreamer's Vulkan "
              "library (-Dgst-vulkan=enabled), or set memory=system.");
}

}  // namespace

bool has_gst_vulkan() { return false; }
void require_vulkan_images() { refuse_images(); }

std::shared_ptr<Gpu> open_shared_gpu(GstElement* /*element*/, const std::string& name) {
  return vulkan::open_gpu(name);
}

VulkanQuery classify(GstQuery* /*query*/) { return VulkanQuery::none; }

bool answer_vulkan_query(GstElement* /*element*/, GstQuery* /*query*/, Gpu& /*gpu*/) {
  return false;
}

Ref<GstBufferPool> create_vulkan_image_pool(Gpu& /*gpu*/, GstCaps* /*caps*/) { refuse_images(); }

void write_vulkan_images(GstElement* /*element*/, Backend& /*backend*/, const Frame& /*from*/,
                         GstBuffer* /*to*/) {
  refuse_images();
}

}  // namespace cameo
