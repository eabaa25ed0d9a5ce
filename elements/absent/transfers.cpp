// Import and export, for a build without Vulkan. No element of it ever has a GPU.
#include "elements/export/dma_buf_pool.h"
#include "elements/import/paths.h"
#include "kernels/core/error.h"

namespace cameo {

std::vector<uint64_t> modifiers_for(Gpu& /*gpu*/, const Format& /*format*/) { return {}; }

ImportResult import_without_copy(const ImportRequest& /*request*/, bool /*images_only*/) {
  return {};
}

bool DmaBufPool::is_possible_on(Gpu& /*gpu*/) { return false; }

DmaBufPool::DmaBufPool(const std::shared_ptr<Gpu>& /*gpu*/, const VideoInfo& info, bool /*padded*/)
    : info_(info) {
  require(false, "a build without Vulkan exports a DMA-BUF");
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
Ref<GstBuffer> DmaBufPool::copy(Backend& /*backend*/, const Frame& /*frame*/, bool /*fenced*/) {
  return {};
}

}  // namespace cameo
