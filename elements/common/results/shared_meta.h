// Metadata that is private to the plugin, and whose copies share one value.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

namespace cameo {

// `Kind` has the type of the `Value`, the meta's `kName`, its one `kTag` or null, and
// follows(value, buffer), which says whether a copy goes onto that buffer. A buffer has one at
// most.
template <class Kind>
class SharedMeta {
 public:
  using Value = typename Kind::Value;

  // Returns null if there is none.
  static const Value* on(GstBuffer* buffer) {
    const Meta* meta = find(buffer);
    return meta != nullptr ? meta->value.get() : nullptr;
  }

  // Null removes it. The buffer is writable.
  static void set(GstBuffer* buffer, std::shared_ptr<const Value> value) {
    if (Meta* meta = find(buffer)) gst_buffer_remove_meta(buffer, &meta->meta);
    if (value) value_of(gst_buffer_add_meta(buffer, info(), nullptr)) = std::move(value);
  }

 private:
  struct Meta {
    GstMeta meta;
    std::shared_ptr<const Value> value;
  };

  static auto& value_of(GstMeta* meta) { return reinterpret_cast<Meta*>(meta)->value; }
  static Meta* find(GstBuffer* buffer) {
    return reinterpret_cast<Meta*>(gst_buffer_get_meta(buffer, info()->api));
  }

  static const GstMetaInfo* info() {
    static const GstMetaInfo* const kInfo = [] {
      const gchar* tags[] = {Kind::kTag, nullptr};
      return gst_meta_register(
          gst_meta_api_type_register((std::string(Kind::kName) + "API").c_str(), tags), Kind::kName,
          sizeof(Meta),
          [](GstMeta* meta, gpointer /*params*/, GstBuffer* /*buffer*/) -> gboolean {
            std::construct_at(&value_of(meta));
            return TRUE;
          },
          [](GstMeta* meta, GstBuffer* /*buffer*/) { std::destroy_at(&value_of(meta)); },
          [](GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark /*type*/,
             gpointer /*data*/) -> gboolean {
            if (Kind::follows(*value_of(meta), to)) set(to, value_of(meta));
            return TRUE;
          });
    }();
    return kInfo;
  }
};

}  // namespace cameo
