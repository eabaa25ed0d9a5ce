// Finds, chooses and opens devices.
#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/gpu/device.h"

namespace cameo::vulkan {
namespace {

constexpr const char* kNoDriverCure =
    " Install the GPU's Vulkan driver (mesa-vulkan-drivers for AMD, Intel and software), or set "
    "backend=cpu.";

struct Candidate {
  VkPhysicalDevice physical;
  int index;
  std::string name;
  VkPhysicalDeviceType type;
  uint32_t family;
  std::string defect;  // Why Cameo cannot use it, if so.

  int merit() const {
    if (!defect.empty()) return 0;
    if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return 1;
    return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 3 : 2;
  }
};

Candidate describe(VkPhysicalDevice physical, int index) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  const std::vector<VkQueueFamilyProperties> families = queue_families(physical);

  Candidate candidate{physical, index, properties.deviceName, properties.deviceType, 0, {}};
  while (candidate.family < families.size() &&
         (families[candidate.family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    ++candidate.family;
  }
  if (properties.apiVersion < VK_API_VERSION_1_1) {
    candidate.defect = "does not support Vulkan 1.1";
  } else if (candidate.family == families.size()) {
    candidate.defect = "has no compute queue";
  } else if (properties.limits.maxPerStageDescriptorStorageBuffers < kBindings) {
    candidate.defect = text("cannot bind ", kBindings, " storage buffers");
  }
  return candidate;
}

std::vector<Candidate> candidates_of(VkInstance instance) {
  std::array<VkPhysicalDevice, 64> found{};
  auto count = static_cast<uint32_t>(found.size());
  if (vkEnumeratePhysicalDevices(instance, &count, found.data()) < VK_SUCCESS) count = 0;
  std::vector<Candidate> all;
  all.reserve(count);
  for (uint32_t i = 0; i < count; ++i) all.push_back(describe(found[i], static_cast<int>(i)));
  return all;
}

// An instance, and later a device, that Cameo makes for itself.
class OwnConnection final : public Connection {
 public:
  OwnConnection() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "Cameo",
                                        .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application};
    const VkResult result = vkCreateInstance(&info, nullptr, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
      throw Error(Fault::not_found, "No Vulkan driver was found.", kNoDriverCure);
    }
    check(result, "start");
  }

  ~OwnConnection() override {
    if (device != VK_NULL_HANDLE) vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
  }

  void lock() override { mutex_.lock(); }
  void unlock() override { mutex_.unlock(); }

  bool claims_extension(const char* name) const override {
    return std::find(extensions_.begin(), extensions_.end(), std::string_view(name)) !=
           extensions_.end();
  }

  void open(const Candidate& candidate) {
    physical = candidate.physical;
    family = candidate.family;
    extensions_ = wanted_extensions(physical);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queues{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    const VkDeviceCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queues,
        .enabledExtensionCount = static_cast<uint32_t>(extensions_.size()),
        .ppEnabledExtensionNames = extensions_.data()};
    check(vkCreateDevice(physical, &info, nullptr, &device), "open the device");
    vkGetDeviceQueue(device, family, 0, &queue);
  }

 private:
  std::mutex mutex_;
  std::vector<const char*> extensions_;
};

std::string lower_case(std::string words) {
  for (char& c : words) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return words;
}

// One or two digits are an index. More are part of a name, as in "4090".
bool is_named(const Candidate& candidate, const std::string& name) {
  if (!name.empty() && name.size() <= 2 &&
      name.find_first_not_of("0123456789") == std::string::npos) {
    return std::stoi(name) == candidate.index;
  }
  return lower_case(candidate.name).find(lower_case(name)) != std::string::npos;
}

const char* name_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return "discrete";
  if (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return "integrated";
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? "software" : "other";
}

DeviceEntry entry_of(const Candidate& each) {
  return {each.index, each.name, name_of(each.type), each.defect,
          each.defect.empty() ? driver_of(each.physical) : ""};
}

void require_any(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) {
    throw Error(Fault::not_found, "No Vulkan driver offers a device.", kNoDriverCure);
  }
}

Candidate choose(const std::vector<Candidate>& candidates, const std::string& name) {
  require_any(candidates);
  const Candidate* best = nullptr;
  std::string list;
  for (const Candidate& candidate : candidates) {
    list += text(list.empty() ? "" : "; ", candidate.index, ": ", candidate.name);
    if (!is_named(candidate, name)) continue;
    if (best == nullptr || candidate.merit() > best->merit()) best = &candidate;
  }
  if (best == nullptr) {
    throw Error(Fault::not_found, "No Vulkan device matches \"", name,
                "\". Set the device property to an index or part of a name: ", list, ".");
  }
  if (!best->defect.empty()) {
    throw Error(Fault::device, "The Vulkan device ", best->name, " ", best->defect,
                ". Update its driver, choose another device, or set backend=cpu.");
  }
  return *best;
}

// The loader and some drivers are not safe when two threads start instances at once.
std::mutex opening_mutex;

}  // namespace

VkPhysicalDevice choose_device(VkInstance instance, const std::string& name) {
  return choose(candidates_of(instance), name).physical;
}

bool device_matches(VkInstance instance, VkPhysicalDevice physical, const std::string& name) {
  const std::vector<Candidate> all = candidates_of(instance);
  return std::any_of(all.begin(), all.end(), [&](const Candidate& candidate) {
    return candidate.physical == physical && candidate.defect.empty() && is_named(candidate, name);
  });
}

std::vector<const char*> offered_extensions(VkPhysicalDevice physical,
                                            std::vector<const char*> names) {
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data());
  std::erase_if(names, [&](std::string_view name) {
    return std::none_of(offered.begin(), offered.end(), [&](const VkExtensionProperties& one) {
      return name == one.extensionName;
    });
  });
  return names;
}

std::vector<VkQueueFamilyProperties> queue_families(VkPhysicalDevice physical) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  return families;
}

std::vector<const char*> wanted_extensions(VkPhysicalDevice physical) {
  // A driver that offers one of these also offers those that it depends on.
  return offered_extensions(
      physical,
      {VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
       VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME, VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME,
       VK_KHR_IMAGE_FORMAT_LIST_EXTENSION_NAME, VK_EXT_IMAGE_DRM_FORMAT_MODIFIER_EXTENSION_NAME,
       VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME});
}

std::shared_ptr<Gpu> open_gpu(const std::string& name) {
  static std::map<int, std::weak_ptr<Device>> by_index;
  static std::map<std::string, std::weak_ptr<Device>> by_name;
  const auto alive = [](const std::weak_ptr<Device>& known) {
    auto device = known.lock();
    return device && !device->lost() ? device : nullptr;
  };

  const std::lock_guard lock(opening_mutex);
  if (auto device = alive(by_name[name])) return device;
  auto connection = std::make_unique<OwnConnection>();
  const Candidate candidate = choose(candidates_of(connection->instance), name);
  auto device = alive(by_index[candidate.index]);
  if (!device) {
    connection->open(candidate);
    device = std::make_shared<Device>(std::move(connection), CapabilityOverride{});
  }
  by_name[name] = by_index[candidate.index] = device;
  return device;
}

std::shared_ptr<Gpu> open_gpu(const std::string& name, const CapabilityOverride& capabilities) {
  const std::lock_guard lock(opening_mutex);
  auto connection = std::make_unique<OwnConnection>();
  connection->open(choose(candidates_of(connection->instance), name));
  return std::make_shared<Device>(std::move(connection), capabilities);
}

std::vector<DeviceEntry> list_devices() {
  const std::lock_guard lock(opening_mutex);
  const OwnConnection connection;
  const std::vector<Candidate> all = candidates_of(connection.instance);
  require_any(all);
  std::vector<DeviceEntry> entries(all.size());
  std::ranges::transform(all, entries.begin(), entry_of);
  return entries;
}

DeviceFacts facts_of(Gpu& gpu) {
  const Device& device = device_of(gpu);
  const Extensions& extensions = device.extensions();
  return {.driver = device.driver(),
          .total_memory = device.total_memory(),
          .free_memory = device.free_memory(),
          .largest_tensor = device.binding_limit(),
          .has_cached_memory = device.has_cached_memory(),
          .imports_host_pointers = extensions.get_host_properties != nullptr,
          .imports_dma_bufs = extensions.dma_buf,
          .imports_modifiers = extensions.modifiers};
}

std::vector<DeviceEntry> hardware_devices() {
  static const std::vector<DeviceEntry> kFound = []() -> std::vector<DeviceEntry> {
    try {
      std::vector<DeviceEntry> all = list_devices();
      std::erase_if(all, [](const DeviceEntry& each) {
        return !each.defect.empty() || each.type == "software";
      });
      std::ranges::stable_partition(
          all, [](const DeviceEntry& each) { return each.type == "discrete"; });
      return all;
    } catch (const Error&) {
      return {};
    }
  }();
  return kFound;
}

}  // namespace cameo::vulkan
