#include "elements/common/memory/gst_vulkan_device.h"

#include <mutex>

#include "elements/common/memory/gst_vulkan.h"
#include "elements/common/shell/log.h"
#include "kernels/gpu/device.h"

namespace cameo {
namespace {

constexpr const char* kSearchField = "cameo-search";

// The submit lock belongs to the GstVulkanQueue object, so all users must share that object.
class StockConnection final : public vulkan::Connection {
 public:
  StockConnection(Ref<GstVulkanQueue> shared, bool ours)
      : stock_queue(std::move(shared)), own_instance(ours) {
    GstVulkanDevice* stock = stock_queue->device;
    instance = stock->instance->instance;
    physical = gst_vulkan_device_get_physical_device(stock);
    device = stock->device;
    queue = stock_queue->queue;
    family = stock_queue->family;
  }

  void lock() override { gst_vulkan_queue_submit_lock(stock_queue.get()); }
  void unlock() override { gst_vulkan_queue_submit_unlock(stock_queue.get()); }
  bool claims_extension(const char* name) const override {
    return gst_vulkan_device_is_extension_enabled(stock_queue->device, name);
  }

  Ref<GstVulkanQueue> stock_queue;
  bool own_instance;  // No application or neighbour chose it, so any pipeline may use it.
};

// Every device that is in use in this process. Nothing is queried or posted under its lock.
class Registry {
 public:
  static Registry& get() {
    static auto* const kRegistry = new Registry();
    return *kRegistry;
  }

  std::mutex mutex;

  template <class Test>
  std::shared_ptr<Gpu> find(const Test& test) {
    std::erase_if(devices_, [](const auto& known) { return known.expired(); });
    for (const auto& known : devices_) {
      auto device = known.lock();
      if (device && !device->lost() && test(dynamic_cast<StockConnection&>(device->connection()))) {
        return device;
      }
    }
    return nullptr;
  }

  std::shared_ptr<Gpu> find_device(GstVulkanDevice* device) {
    return find([&](const StockConnection& one) { return one.stock_queue->device == device; });
  }

  std::shared_ptr<Gpu> add(Ref<GstVulkanQueue> queue, bool own_instance) {
    auto device = std::make_shared<vulkan::Device>(
        std::make_unique<StockConnection>(std::move(queue), own_instance),
        vulkan::CapabilityOverride{});
    devices_.push_back(device);
    return device;
  }

 private:
  std::vector<std::weak_ptr<vulkan::Device>> devices_;
};

// Asks the application's contexts, the neighbours, and then the application itself.
template <class Object>
Ref<Object> search(GstElement* element, const char* type,
                   gboolean (*extract)(GstContext*, Object**)) {
  Object* found = nullptr;
  const auto from_element = [&] {
    const auto context = own(gst_element_get_context(element, type));
    return context && extract(context.get(), &found);
  };
  if (from_element()) return own(found);

  const auto query = own(gst_query_new_context(type));
  gst_structure_set(gst_query_writable_structure(query.get()), kSearchField, G_TYPE_BOOLEAN, TRUE,
                    nullptr);
  GstContext* context = nullptr;
  if (gst_vulkan_run_query(element, query.get(), GST_PAD_SRC) ||
      gst_vulkan_run_query(element, query.get(), GST_PAD_SINK)) {
    gst_query_parse_context(query.get(), &context);
  }
  if (context == nullptr || !extract(context, &found)) {
    gst_element_post_message(element, gst_message_new_need_context(GST_OBJECT(element), type));
    from_element();
  }
  return own(found);
}

bool can_compute(const GstVulkanQueue& queue) {
  return (queue.device->physical_device->queue_family_props[queue.family].queueFlags &
          VK_QUEUE_COMPUTE_BIT) != 0;
}

Ref<GstVulkanQueue> first_compute_queue(GstVulkanDevice* device) {
  Ref<GstVulkanQueue> found;
  gst_vulkan_device_foreach_queue(
      device,
      [](GstVulkanDevice* /*device*/, GstVulkanQueue* queue, gpointer result) -> gboolean {
        if (!can_compute(*queue)) return TRUE;
        *static_cast<Ref<GstVulkanQueue>*>(result) = own(GST_VULKAN_QUEUE(gst_object_ref(queue)));
        return FALSE;
      },
      &found);
  return found;
}

bool matches(GstVulkanDevice* device, const std::string& name) {
  return vulkan::device_matches(device->instance->instance,
                                gst_vulkan_device_get_physical_device(device), name);
}

// Reports a failure of GStreamer's library, after which Cameo opens the device by itself.
bool opened(gboolean success, GError*& error) {
  if (!success) GST_INFO("No shared Vulkan device: %s", error != nullptr ? error->message : "");
  g_clear_error(&error);
  return success;
}

std::shared_ptr<Gpu> open_on(Ref<GstVulkanInstance> instance, const std::string& name) {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  bool own_instance = !instance;
  if (const auto user = registry.find([&](const StockConnection& one) {
        return one.own_instance &&
               (!instance || one.stock_queue->device->instance == instance.get());
      })) {
    instance = own(gst_vulkan_device_get_instance(queue_of(*user)->device));
    own_instance = true;
  }
  if (!instance) instance = own(gst_vulkan_instance_new());
  GError* error = nullptr;
  if (!opened(gst_vulkan_instance_open(instance.get(), &error), error)) return nullptr;

  VkPhysicalDevice physical = vulkan::choose_device(instance->instance, name);
  if (auto known = registry.find([&](const StockConnection& one) {
        return one.instance == instance->instance && one.physical == physical;
      })) {
    return known;
  }
  for (guint index = 0; index < instance->n_physical_devices; ++index) {
    if (instance->physical_devices[index] != physical) continue;
    const auto device = own(gst_vulkan_device_new_with_index(instance.get(), index));
    if (!device) break;
    for (const char* extension : vulkan::wanted_extensions(physical)) {
      gst_vulkan_device_enable_extension(device.get(), extension);
    }
    if (!opened(gst_vulkan_device_open(device.get(), &error), error)) break;
    if (auto queue = first_compute_queue(device.get()))
      return registry.add(std::move(queue), own_instance);
  }
  return nullptr;
}

}  // namespace

bool has_gst_vulkan() { return true; }
void require_vulkan_images() {}

std::shared_ptr<Gpu> adopt_device(GstElement* element, GstVulkanDevice* device) {
  Registry& registry = Registry::get();
  std::unique_lock lock(registry.mutex);
  if (auto known = registry.find_device(device)) return known;
  lock.unlock();

  if (!matches(device, "")) return nullptr;
  auto queue = search(element, GST_VULKAN_QUEUE_CONTEXT_TYPE_STR, gst_context_get_vulkan_queue);
  if (!queue || queue->device != device || !can_compute(*queue))
    queue = first_compute_queue(device);
  lock.lock();
  if (auto known = registry.find_device(device)) return known;
  return queue ? registry.add(std::move(queue), false) : nullptr;
}

GstVulkanQueue* queue_of(Gpu& gpu) {
  auto* stock = dynamic_cast<StockConnection*>(&vulkan::device_of(gpu).connection());
  return stock != nullptr ? stock->stock_queue.get() : nullptr;
}

std::shared_ptr<Gpu> open_shared_gpu(GstElement* element, const std::string& name) {
  const auto device =
      search(element, GST_VULKAN_DEVICE_CONTEXT_TYPE_STR, gst_context_get_vulkan_device);
  std::shared_ptr<Gpu> gpu;
  GError* error = nullptr;
  if (device && matches(device.get(), name) &&
      opened(gst_vulkan_device_open(device.get(), &error), error)) {
    gpu = adopt_device(element, device.get());
  }
  if (!gpu) {
    gpu = open_on(
        search(element, GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR, gst_context_get_vulkan_instance),
        name);
  }
  // GStreamer's library needs a graphics queue, and does not say what to do about a missing driver.
  return gpu ? gpu : vulkan::open_gpu(name);
}

VulkanQuery classify(GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT) return VulkanQuery::none;
  const gchar* name = "";
  gst_query_parse_context_type(query, &name);
  const std::string_view type = name;
  if (type != GST_VULKAN_INSTANCE_CONTEXT_TYPE_STR && type != GST_VULKAN_DEVICE_CONTEXT_TYPE_STR &&
      type != GST_VULKAN_QUEUE_CONTEXT_TYPE_STR) {
    return VulkanQuery::none;
  }
  return gst_structure_has_field(gst_query_get_structure(query), kSearchField)
             ? VulkanQuery::search
             : VulkanQuery::demand;
}

bool answer_vulkan_query(GstElement* element, GstQuery* query, Gpu& gpu) {
  GstVulkanQueue* queue = queue_of(gpu);
  return queue != nullptr && !vulkan::device_of(gpu).lost() &&
         (gst_vulkan_handle_context_query(element, query, nullptr, queue->device->instance,
                                          queue->device) ||
          gst_vulkan_queue_handle_context_query(element, query, queue));
}

}  // namespace cameo
