#include "kernels/gpu/sync_file.h"

#include <unistd.h>

#include "kernels/core/descriptor.h"
#include "kernels/core/log.h"

namespace cameo::vulkan {
namespace {

using Semaphore = Handle<VkSemaphore, vkDestroySemaphore>;
constexpr auto kSyncFile = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT;

std::shared_ptr<Semaphore> create_semaphore(const Device& device, const void* next) {
  return std::make_shared<Semaphore>(
      device.get(), vkCreateSemaphore,
      VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, next}, "create a semaphore");
}

}  // namespace

void await_dma_buf(Device& device, Stream& stream, int fd, Access access) {
  const auto import = device.extensions().import_semaphore;
  if (import == nullptr) return wait_for_fences(fd, access);
  const std::unique_ptr<Descriptor> fences = take_fences(fd, access);
  if (!fences) return;
  const auto semaphore = create_semaphore(device, nullptr);
  const VkImportSemaphoreFdInfoKHR info{VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR,
                                        nullptr,
                                        semaphore->get(),
                                        VK_SEMAPHORE_IMPORT_TEMPORARY_BIT,
                                        kSyncFile,
                                        duplicate(fences->get())};
  if (import(device.get(), &info) != VK_SUCCESS) {
    close(info.fd);
    return wait_for_fences(fd, access);
  }
  stream.submit([&](Recorder& recorder) {
    recorder.hold(semaphore);
    recorder.awaited = semaphore->get();
  });
}

void signal_dma_buf(Device& device, Stream& stream, int fd) {
  const auto get_file = device.extensions().export_semaphore;
  if (get_file == nullptr) return stream.drain();
  const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                             nullptr, kSyncFile};
  const auto semaphore = create_semaphore(device, &exported);
  stream.submit([&](Recorder& recorder) {
    recorder.hold(semaphore);
    recorder.signalled = semaphore->get();
  });
  const VkSemaphoreGetFdInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr,
                                     semaphore->get(), kSyncFile};
  int file = -1;  // That stands for work which is done.
  if (get_file(device.get(), &info, &file) != VK_SUCCESS || file < 0 ||
      !attach_fence(fd, Descriptor(file).get()))
    return stream.drain();
  CAMEO_LOG(debug, "A DMA-BUF has got a fence");
}

}  // namespace cameo::vulkan
