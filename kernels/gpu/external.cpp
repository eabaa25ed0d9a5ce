#include "kernels/gpu/external.h"

#include <unistd.h>

#include <algorithm>

#include "kernels/core/descriptor.h"

namespace cameo::vulkan {
namespace {

constexpr auto kHostHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr auto kDmaBufHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT;

constexpr VkMemoryPropertyFlags kSnooped =
    VK_MEMORY_PROPERTY_HOST_CACHED_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

void need(const Device& device, bool present, const char* extension) {
  if (!present) throw ImportRefused("the device ", device.name(), " lacks ", extension);
}

// Drivers differ in the error with which they turn memory down, so every error counts as that.
void accept(VkResult result, const char* what) {
  if (result < VK_SUCCESS) {
    throw ImportRefused("the driver refused ", what, " with VkResult ", static_cast<int>(result));
  }
}

Memory import_memory(const Device& device, const void* import, VkDeviceSize size, uint32_t type,
                     const char* what) {
  const auto allocate = [what](VkDevice handle, const VkMemoryAllocateInfo* info,
                               const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
    accept(vkAllocateMemory(handle, info, allocator, memory), what);
    return VK_SUCCESS;
  };
  return {device.get(), allocate,
          VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, import, size, type}, what};
}

uint32_t import_type(const Device& device, uint32_t allowed, VkMemoryPropertyFlags needed,
                     VkMemoryPropertyFlags wanted) try {
  return memory_type(device, allowed, needed, wanted);
} catch (const Error&) {
  throw ImportRefused("the driver has no suitable type of memory for it");
}

VkExternalMemoryFeatureFlags dma_buf_features(const Device& device) {
  if (!device.extensions().dma_buf) return 0;
  const VkPhysicalDeviceExternalBufferInfo info{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO, nullptr, 0, Allocation::kUsage,
      kDmaBufHandle};
  VkExternalBufferProperties properties{VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
  vkGetPhysicalDeviceExternalBufferProperties(device.connection().physical, &info, &properties);
  return properties.externalMemoryProperties.externalMemoryFeatures;
}

struct DmaBufMemory {
  Memory memory;
  bool device_local;
};

// `dedicated` names the one buffer or image that will use the memory.
DmaBufMemory import_descriptor(const Device& device, int fd, const VkMemoryRequirements& needs,
                               const VkMemoryDedicatedAllocateInfo& dedicated) {
  if (!device.snoops() && is_filled_by_cpu(fd))
    throw ImportRefused(
        "the camera's driver fills it through the CPU's caches, which this GPU does not see");
  const size_t size = size_of_file(fd);
  if (needs.size > size) {
    throw ImportRefused("the driver needs ", needs.size, " bytes, and the DMA-BUF has ", size);
  }
  VkMemoryFdPropertiesKHR properties{VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR};
  accept(device.extensions().get_fd_properties(device.get(), kDmaBufHandle, fd, &properties),
         "the DMA-BUF");
  const uint32_t type = import_type(device, needs.memoryTypeBits & properties.memoryTypeBits, 0,
                                    VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const int copy = duplicate(fd);
  const VkImportMemoryFdInfoKHR import{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, &dedicated,
                                       kDmaBufHandle, copy};
  try {
    return {import_memory(device, &import, needs.size, type, "the DMA-BUF"),
            (device.memory().memoryTypes[type].propertyFlags &
             VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0};
  } catch (const ImportRefused&) {
    // Only a successful import should consume the descriptor, but lavapipe closes it either way.
    if (is_same_file(copy, fd)) close(copy);
    throw;
  }
}

std::shared_ptr<DeviceBuffer> import_pages(Device& device, const uint8_t* data, size_t size,
                                           std::function<uint8_t*()> read) {
  const Extensions& extensions = device.extensions();
  // Drivers may take a misaligned pointer in silence, and then read other bytes.
  if (reinterpret_cast<uintptr_t>(data) % extensions.host_alignment != 0) {
    throw ImportRefused("it is not aligned to ", extensions.host_alignment, " bytes");
  }
  // The rest of the last page is mapped too.
  const size_t pages = round_up(size, extensions.host_alignment);
  if (pages > round_up<size_t>(size, getpagesize())) {
    throw ImportRefused("its size is not a multiple of ", extensions.host_alignment, " bytes");
  }
  VkMemoryHostPointerPropertiesEXT properties{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  accept(extensions.get_host_properties(device.get(), kHostHandle, data, &properties), "the pages");

  Allocation allocation(device, size, kHostHandle);
  const VkMemoryRequirements needs = allocation.requirements();
  if (needs.size > pages) throw ImportRefused("the driver needs room after its end");
  const uint32_t type = import_type(device, needs.memoryTypeBits & properties.memoryTypeBits,
                                    VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 0);
  const VkImportMemoryHostPointerInfoEXT import{
      VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, kHostHandle,
      const_cast<uint8_t*>(data)};
  allocation.bind(import_memory(device, &import, pages, type, "the pages"));
  return std::make_shared<DeviceBuffer>(
      device.shared_from_this(), size,
      External{std::move(read), std::move(allocation), false, device.discrete()});
}

void need_host_import(const Device& device) {
  need(device, device.extensions().get_host_properties != nullptr,
       VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
}

// Images are only copied from, so any format with texels of the right size will do.
VkFormat format_for(int texel_bytes) {
  return std::array{VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8B8_UNORM,
                    VK_FORMAT_R8G8B8A8_UNORM}
      .at(texel_bytes - 1);
}

bool can_import_image(const Device& device, VkFormat format, uint64_t modifier) {
  const VkPhysicalDeviceImageDrmFormatModifierInfoEXT layout{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_DRM_FORMAT_MODIFIER_INFO_EXT,
      .drmFormatModifier = modifier};
  const VkPhysicalDeviceExternalImageFormatInfo external{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO, &layout, kDmaBufHandle};
  const VkPhysicalDeviceImageFormatInfo2 info{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
                                              &external,
                                              format,
                                              VK_IMAGE_TYPE_2D,
                                              VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
                                              VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  VkExternalImageFormatProperties sharing{VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES};
  VkImageFormatProperties2 properties{VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2, &sharing};
  return vkGetPhysicalDeviceImageFormatProperties2(device.connection().physical, &info,
                                                   &properties) == VK_SUCCESS &&
         (sharing.externalMemoryProperties.externalMemoryFeatures &
          VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) != 0;
}

}  // namespace

std::shared_ptr<DeviceBuffer> import_host(Device& device, const uint8_t* data, size_t size) {
  need_host_import(device);
  return import_pages(device, data, size, [data] { return const_cast<uint8_t*>(data); });
}

std::shared_ptr<DeviceBuffer> import_file(Device& device, int fd, size_t size) {
  need_host_import(device);
  const auto mapping = std::make_shared<FileMapping>(fd, size);
  if (mapping->data() == nullptr) throw ImportRefused("its descriptor cannot be mapped");
  return import_pages(device, mapping->data(), size, [mapping] { return mapping->read(); });
}

std::shared_ptr<DeviceBuffer> import_dma_buf(Device& device, int fd, size_t size) {
  // V3DV wants 64 bytes beyond a buffer's end, and then rounds up. If the DMA-BUF lacks them, all
  // but its end is imported, and the GPU copies that.
  constexpr size_t kSlack = 2 * kBindingAlignment;
  need(device, (dma_buf_features(device) & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) != 0,
       VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
  const auto mapping = std::make_shared<FileMapping>(fd, size);
  const auto import = [&](size_t tail) {
    Allocation allocation(device, size - tail, kDmaBufHandle);
    DmaBufMemory imported = import_descriptor(
        device, fd, allocation.requirements(),
        {.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = allocation.get()});
    allocation.bind(std::move(imported.memory));
    return std::make_shared<DeviceBuffer>(
        device.shared_from_this(), size,
        External{.read = [mapping] { return mapping->read(); },
                 .allocation = std::move(allocation),
                 .dma_buf = true,
                 .across_bus = tail > 0 || (device.discrete() && !imported.device_local),
                 .tail = tail});
  };
  try {
    return import(0);
  } catch (const ImportRefused&) {
    if (size <= 2 * kSlack || size_of_file(fd) >= size + kSlack || mapping->data() == nullptr)
      throw;
  }
  return import(kSlack + size % kBindingAlignment);
}

ImportedImage::ImportedImage(Device& device, int fd, const ImagePlane& plane)
    : device_(device.shared_from_this()) {
  need(device, device.extensions().modifiers, VK_EXT_IMAGE_DRM_FORMAT_MODIFIER_EXTENSION_NAME);
  const std::vector<uint64_t> known = importable_modifiers(device, plane.texel_bytes);
  if (std::find(known.begin(), known.end(), plane.modifier) == known.end()) {
    throw ImportRefused("the driver cannot read the modifier 0x", std::hex, plane.modifier,
                        " in this format");
  }
  const VkSubresourceLayout layout{.offset = plane.offset,
                                   .rowPitch = static_cast<VkDeviceSize>(plane.stride)};
  const VkImageDrmFormatModifierExplicitCreateInfoEXT modifier{
      VK_STRUCTURE_TYPE_IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT, nullptr, plane.modifier,
      1, &layout};
  const VkExternalMemoryImageCreateInfo external{
      VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, &modifier, kDmaBufHandle};
  const auto create = [](VkDevice handle, const VkImageCreateInfo* info,
                         const VkAllocationCallbacks* allocator, VkImage* image) {
    accept(vkCreateImage(handle, info, allocator, image), "the plane's layout");
    return VK_SUCCESS;
  };
  image_ = {device.get(), create,
            VkImageCreateInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .pNext = &external,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = format_for(plane.texel_bytes),
                              .extent = {static_cast<uint32_t>(plane.extent.width),
                                         static_cast<uint32_t>(plane.extent.height), 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .tiling = VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT},
            "create an image"};

  // lavapipe does not keep every layout that it is given, and would read other bytes.
  const VkImageSubresource first_plane{VK_IMAGE_ASPECT_MEMORY_PLANE_0_BIT_EXT};
  VkSubresourceLayout taken;
  vkGetImageSubresourceLayout(device.get(), get(), &first_plane, &taken);
  if (taken.offset != layout.offset || taken.rowPitch != layout.rowPitch) {
    throw ImportRefused("the driver does not keep the plane's offset and stride");
  }
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device.get(), get(), &needs);
  memory_ =
      import_descriptor(device, fd, needs,
                        {.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .image = get()})
          .memory;
  accept(vkBindImageMemory(device.get(), get(), memory_.get(), 0), "the DMA-BUF");
}

// A modifier with more than one plane of memory is compressed, and cannot be split into planes.
std::vector<uint64_t> importable_modifiers(const Device& device, int texel_bytes) {
  if (!device.extensions().modifiers) return {};
  const VkFormat format = format_for(texel_bytes);
  VkDrmFormatModifierPropertiesListEXT list{
      VK_STRUCTURE_TYPE_DRM_FORMAT_MODIFIER_PROPERTIES_LIST_EXT};
  VkFormatProperties2 properties{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &list};
  vkGetPhysicalDeviceFormatProperties2(device.connection().physical, format, &properties);
  std::vector<VkDrmFormatModifierPropertiesEXT> all(list.drmFormatModifierCount);
  list.pDrmFormatModifierProperties = all.data();
  vkGetPhysicalDeviceFormatProperties2(device.connection().physical, format, &properties);

  std::vector<uint64_t> modifiers;
  for (const VkDrmFormatModifierPropertiesEXT& one : all) {
    if (one.drmFormatModifierPlaneCount == 1 &&
        (one.drmFormatModifierTilingFeatures & VK_FORMAT_FEATURE_TRANSFER_SRC_BIT) != 0 &&
        can_import_image(device, format, one.drmFormatModifier)) {
      modifiers.push_back(one.drmFormatModifier);
    }
  }
  return modifiers;
}

bool can_export_dma_buf(const Device& device) {
  return (dma_buf_features(device) & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT) != 0;
}

void require_dma_buf_export(const Device& device) {
  if (!can_export_dma_buf(device)) {
    throw Error(Fault::device, "The Vulkan device ", device.name(),
                " cannot export a DMA-BUF. Use a driver that can, or set memory=system.");
  }
}

ExportedDmaBuf export_dma_buf(Device& device, size_t size) {
  require_dma_buf_export(device);
  // The descriptor gives away all of the memory, so the buffer that is cleared must cover it.
  Allocation allocation(device, Allocation(device, size, kDmaBufHandle).requirements().size,
                        kDmaBufHandle);
  const VkMemoryRequirements needs = allocation.requirements();
  const VkMemoryDedicatedAllocateInfo dedicated{
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = allocation.get()};
  const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                            &dedicated, kDmaBufHandle};
  // Every other device, and the host, can reach memory that the host can map.
  // Cached memory that is not coherent would need a flush from whoever maps the descriptor.
  const uint32_t type =
      memory_type(device, needs.memoryTypeBits, 0,
                  (needs.memoryTypeBits & device.types_with(kSnooped)) != 0
                      ? kSnooped
                      : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT});
  Memory memory(
      device.get(), vkAllocateMemory,
      VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &exported, needs.size, type},
      "allocate a DMA-BUF");
  const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory.get(),
                                  kDmaBufHandle};
  allocation.bind(std::move(memory));
  int fd = -1;
  check(device.extensions().get_fd(device.get(), &info, &fd), "export a DMA-BUF");
  const Descriptor descriptor(fd);
  auto read = [mapping = std::make_shared<FileMapping>(fd, size)] { return mapping->read(); };
  return {std::make_shared<DeviceBuffer>(device.shared_from_this(), size,
                                         External{.read = read,
                                                  .allocation = std::move(allocation),
                                                  .dma_buf = true,
                                                  .exported = true}),
          duplicate(fd)};
}

}  // namespace cameo::vulkan
