#include "elements/common/memory/memory_caps.h"

#include <gst/allocators/gstdmabuf.h>

#include <algorithm>
#include <iomanip>
#include <string_view>

#include "elements/common/memory/gst_vulkan.h"
#include "elements/common/stream/caps.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

// GStreamer 1.22 has no functions for these caps, and they are simple enough to read everywhere.
constexpr const char* kDrmFormat = "DMA_DRM";
constexpr const char* kDrmField = "drm-format";

struct DrmName {
  std::string_view format;
  std::string_view fourcc;
};

// DRM names the bits of a little-endian word, and GStreamer the bytes in memory.
constexpr DrmName kDrmNames[] = {
    {"NV12", "NV12"},      {"I420", "YU12"}, {"YUY2", "YUYV"}, {"UYVY", "UYVY"}, {"BGRA", "AR24"},
    {"RGBA", "AB24"},      {"ARGB", "BA24"}, {"ABGR", "RA24"}, {"BGRx", "XR24"}, {"RGBx", "XB24"},
    {"xRGB", "BX24"},      {"xBGR", "RX24"}, {"RGB", "BG24"},  {"BGR", "RG24"},  {"GRAY8", "R8  "},
    {"YV12", "YV12"},      {"NV21", "NV21"}, {"Y42B", "YU16"}, {"NV16", "NV16"}, {"Y444", "YU24"},
    {"P010_10LE", "P010"},
};

std::string_view trimmed(std::string_view fourcc) {
  return fourcc.substr(0, fourcc.find_first_of(" :"));
}

// A field that is one string or a list of them.
std::vector<std::string> strings_of(const GstStructure* structure, const char* field) {
  std::vector<std::string> strings;
  const GValue* value = gst_structure_get_value(structure, field);
  const bool list = value != nullptr && GST_VALUE_HOLDS_LIST(value);
  for (guint i = 0; value != nullptr && i < (list ? gst_value_list_get_size(value) : 1); ++i) {
    const GValue* item = list ? gst_value_list_get_value(value, i) : value;
    if (G_VALUE_HOLDS_STRING(item) && g_value_get_string(item) != nullptr) {
      strings.emplace_back(g_value_get_string(item));
    }
  }
  return strings;
}

// Returns whether there are any.
bool set_strings(GstStructure* structure, const char* field,
                 const std::vector<std::string>& strings) {
  GValue list = G_VALUE_INIT;
  gst_value_list_init(&list, strings.size());
  for (auto string = strings.begin(); string != strings.end(); ++string) {
    if (std::find(strings.begin(), string, *string) != string) continue;
    GValue item = G_VALUE_INIT;
    g_value_set_string(g_value_init(&item, G_TYPE_STRING), string->c_str());
    gst_value_list_append_and_take_value(&list, &item);
  }
  gst_structure_set_value(
      structure, field,
      gst_value_list_get_size(&list) == 1 ? gst_value_list_get_value(&list, 0) : &list);
  g_value_unset(&list);
  return !strings.empty();
}

bool from_drm(GstStructure* structure) {
  gst_structure_remove_field(structure, "format");
  if (!gst_structure_has_field(structure, kDrmField)) return true;
  std::vector<std::string> formats;
  for (const std::string& name : strings_of(structure, kDrmField)) {
    for (const DrmName& known : kDrmNames) {
      if (trimmed(known.fourcc) == trimmed(name)) formats.emplace_back(known.format);
    }
  }
  gst_structure_remove_field(structure, kDrmField);
  return set_strings(structure, "format", formats);
}

bool to_drm(GstStructure* structure, const Modifiers& modifiers) {
  std::vector<std::string> names;
  for (const std::string& format : strings_of(structure, "format")) {
    for (const DrmName& known : kDrmNames) {
      if (known.format != format) continue;
      names.emplace_back(known.fourcc);
      if (!modifiers) continue;
      for (const uint64_t modifier : modifiers(*find_format(format))) {
        if (modifier == kLinearModifier) continue;
        names.push_back(
            text(known.fourcc, ":0x", std::hex, std::setfill('0'), std::setw(16), modifier));
      }
    }
  }
  gst_structure_set(structure, "format", G_TYPE_STRING, kDrmFormat, nullptr);
  return set_strings(structure, kDrmField, names);
}

// GStreamer 1.22's library aborts on a format that it has no images for. That includes those of
// three bytes a texel on most devices.
bool to_vulkan_image(GstStructure* structure) {
  std::vector<std::string> formats = strings_of(structure, "format");
  std::erase_if(formats, [](const std::string& name) {
    const Format& format = *find_format(name);
    return format.depth > 8 || format.texels(0).step == 3 || name == "NV16" || name == "A420";
  });
  return has_gst_vulkan() && set_strings(structure, "format", formats);
}

}  // namespace

MemoryKind memory_kind(const GstCaps* caps, guint index) {
  const GstCapsFeatures* features = gst_caps_get_features(caps, index);
  if (gst_caps_features_is_any(features)) return MemoryKind::system;
  if (gst_caps_features_contains(features, kVulkanImageFeature)) return MemoryKind::vulkan_image;
  if (!gst_caps_features_contains(features, GST_CAPS_FEATURE_MEMORY_DMABUF))
    return MemoryKind::system;
  const bool drm = strings_of(gst_caps_get_structure(caps, index), "format") ==
                   std::vector<std::string>{kDrmFormat};
  return drm ? MemoryKind::dma_drm : MemoryKind::dma_buf;
}

uint64_t drm_modifier(const GstCaps* caps) {
  const gchar* name = gst_structure_get_string(gst_caps_get_structure(caps, 0), kDrmField);
  const gchar* colon = name != nullptr ? g_strrstr(name, ":") : nullptr;
  if (colon == nullptr) return kLinearModifier;
  gchar* end = nullptr;
  const uint64_t modifier = g_ascii_strtoull(colon + 1, &end, 16);
  if (end == colon + 1 || *end != '\0') {
    throw Error(Fault::frame, "The modifier in drm-format=", name,
                " is not a hexadecimal number. Correct the caps of the source.");
  }
  return modifier;
}

uint64_t unnamed_modifier(GstBuffer* buffer) {
  static const GQuark kNotedByVa = g_quark_from_static_string("DRMModifier");
  const auto maps_of = [](const GstAllocator* allocator) {
    return std::pair{allocator->mem_map, allocator->mem_map_full};
  };
  for (guint index = 0; index < gst_buffer_n_memory(buffer); ++index) {
    GstMemory* memory = gst_buffer_peek_memory(buffer, index);
    if (!gst_is_dmabuf_memory(memory)) continue;
    GstMemory* whole = memory->parent != nullptr ? memory->parent : memory;
    if (const void* noted = gst_mini_object_get_qdata(GST_MINI_OBJECT(whole), kNotedByVa)) {
      return *static_cast<const guint64*>(noted);
    }
    // An allocator that has its own way of mapping refuses a layout that the CPU would misread.
    static const auto kPlainMaps = maps_of(own(gst_dmabuf_allocator_new()).get());
    if (maps_of(memory->allocator) == kPlainMaps) continue;
    GstMapInfo mapped;
    if (!gst_memory_map(memory, &mapped, GST_MAP_READ)) return kUnknownModifier;
    gst_memory_unmap(memory, &mapped);
  }
  return kLinearModifier;
}

Ref<GstCaps> to_plain_caps(const GstCaps* caps) {
  auto known = own(picture_caps());
  if (gst_caps_is_any(caps)) return known;
  auto plain = own(gst_caps_new_empty());
  for (guint index = 0; index < gst_caps_get_size(caps); ++index) {
    auto structure = own(gst_structure_copy(gst_caps_get_structure(caps, index)));
    if (memory_kind(caps, index) == MemoryKind::dma_drm && !from_drm(structure.get())) continue;
    plain = own(gst_caps_merge_structure(plain.release(), structure.release()));
  }
  return own(gst_caps_intersect_full(plain.get(), known.get(), GST_CAPS_INTERSECT_FIRST));
}

Ref<GstCaps> to_memory_caps(const GstCaps* plain, std::span<const MemoryKind> kinds,
                            const Modifiers& modifiers) {
  auto result = own(gst_caps_new_empty());
  const auto known = to_plain_caps(plain);
  for (const MemoryKind kind : kinds) {
    for (guint index = 0; index < gst_caps_get_size(known.get()); ++index) {
      auto structure = own(gst_structure_copy(gst_caps_get_structure(known.get(), index)));
      if (kind == MemoryKind::dma_drm && !to_drm(structure.get(), modifiers)) continue;
      if (kind == MemoryKind::vulkan_image && !to_vulkan_image(structure.get())) continue;
      const char* feature = kind == MemoryKind::system ? GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY
                            : kind == MemoryKind::vulkan_image ? kVulkanImageFeature
                                                               : GST_CAPS_FEATURE_MEMORY_DMABUF;
      gst_caps_append_structure_full(result.get(), structure.release(),
                                     gst_caps_features_from_string(feature));
    }
  }
  return result;
}

GstCaps* memory_template_caps() {
  auto caps = to_memory_caps(own(picture_caps()).get(),
                             std::array{MemoryKind::system, MemoryKind::dma_buf,
                                        MemoryKind::dma_drm, MemoryKind::vulkan_image});
  // The modifiers depend on the device.
  for (guint index = 0; index < gst_caps_get_size(caps.get()); ++index) {
    gst_structure_remove_field(gst_caps_get_structure(caps.get(), index), kDrmField);
  }
  return caps.release();
}

}  // namespace cameo
