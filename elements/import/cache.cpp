#include "elements/import/cache.h"

#include <mutex>
#include <string>
#include <vector>

namespace cameo {
namespace {

struct Entry {
  std::weak_ptr<Gpu> gpu;
  ImportKey key;
  std::shared_ptr<void> import;
  std::string refusal;
};

using Entries = std::vector<Entry>;

// Enough for every plane by every way. It bounds a memory that is cut up anew for each frame.
constexpr size_t kMostEntries = 8;

// The branches of a tee may import one memory at once.
std::mutex entries_mutex;

// GStreamer frees an object's data before the object, so no import outlives its pages.
Entries& entries_of(GstMemory* memory) {
  static const GQuark kQuark = g_quark_from_static_string("GstCameoImports");
  GstMiniObject* root = GST_MINI_OBJECT(memory->parent != nullptr ? memory->parent : memory);
  auto* entries = static_cast<Entries*>(gst_mini_object_get_qdata(root, kQuark));
  if (entries == nullptr) {
    entries = new Entries();
    gst_mini_object_set_qdata(root, kQuark, entries,
                              [](gpointer data) { delete static_cast<Entries*>(data); });
  }
  return *entries;
}

}  // namespace

std::shared_ptr<void> cached_import(GstMemory* memory, const std::shared_ptr<Gpu>& gpu,
                                    const ImportKey& key,
                                    const std::function<std::shared_ptr<void>()>& import) {
  const std::lock_guard lock(entries_mutex);
  Entries& entries = entries_of(memory);
  auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
    return entry.key == key && entry.gpu.lock() == gpu;
  });
  if (found == entries.end()) {
    std::erase_if(entries, [](const Entry& entry) {
      const auto former = entry.gpu.lock();
      return !former || vulkan::device_of(*former).lost();
    });
    if (entries.size() == kMostEntries) entries.erase(entries.begin());
    Entry entry{gpu, key, nullptr, {}};
    try {
      entry.import = import();
    } catch (const vulkan::ImportRefused& refusal) {
      entry.refusal = refusal.what();
    }
    found = entries.insert(entries.end(), std::move(entry));
  }
  if (!found->import) throw vulkan::ImportRefused(found->refusal);
  return found->import;
}

}  // namespace cameo
