// `cameo devices`: where Cameo can run, and where it would.
#include <algorithm>
#include <iostream>

#include "kernels/core/error.h"
#include "kernels/core/memory.h"
#include "kernels/ops/backends.h"
#include "kernels/vision/device/evidence.h"
#include "tools/command/options.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

constexpr std::string_view kHelp = R"(Usage: cameo devices [--json]

Lists the CPU's instruction sets, and each Vulkan device with its driver, its memory and its ways
of importing frames without a copy. It also says what backend=auto would choose, and why.

      --json  write JSON
  -h, --help  show this text
)";

// The names are those of cameoimport's stats.
std::vector<std::string> import_paths(const vulkan::DeviceFacts& device) {
  std::vector<std::string> paths;
  if (device.has_cached_memory) paths.emplace_back("pool");
  if constexpr (CAMEO_GST_VULKAN) paths.emplace_back("vulkan-image");
  if (device.imports_host_pointers) paths.emplace_back("host-pointer");
  if (device.imports_dma_bufs) paths.emplace_back("dmabuf");
  if (device.imports_modifiers) paths.emplace_back("dmabuf-image");
  return paths;
}

Json trial_on(const vulkan::DeviceEntry& entry) {
  static constexpr std::array kVerdicts{"faster", "slower", "wrong", "failing"};
  const vision::Evidence found =
      vision::evidence_for(entry, [&] { return vulkan::open_gpu(text(entry.index)); });
  return {{"verdict", kVerdicts.at(static_cast<size_t>(found.verdict))},
          {"ms", 1000 * found.gpu_seconds},
          {"cpu-ms", 1000 * found.cpu_seconds},
          {"message", found.describe()}};
}

Json describe(const vulkan::DeviceEntry& entry) {
  Json json{{"index", entry.index}, {"name", entry.name}, {"type", entry.type}};
  try {
    const vulkan::DeviceFacts device = vulkan::facts_of(*vulkan::open_gpu(text(entry.index)));
    json["driver"] = device.driver;
    json["memory"] = {{"total", device.total_memory},
                      {"free", device.free_memory},
                      {"largest-tensor", device.largest_tensor}};
    json["import-paths"] = import_paths(device);
    if (entry.type != "software") json["trial"] = trial_on(entry);
  } catch (const Error& error) {
    json["error"] = error.what();
  }
  return json;
}

// `devices` are the results of describe(), by index.
Json automatic_choice(const Json& devices) {
  const auto usable = [](const Json& device) { return !device.contains("error"); };
  std::string reasons;
  for (const vulkan::DeviceEntry& entry : vulkan::hardware_devices()) {
    if (entry.index >= std::ssize(devices) || !usable(devices[entry.index])) continue;
    const Json& trial = devices[entry.index]["trial"];
    if (trial["verdict"] == "faster")
      return {{"backend", "vulkan"}, {"device", entry.name}, {"reason", trial["message"]}};
    reasons += text(reasons.empty() ? "" : "; ", "of ", entry.name, ", ",
                    trial["message"].get<std::string>());
  }
  if (!reasons.empty())
    return {{"backend", "cpu"}, {"device", cpu::instruction_sets().front()}, {"reason", reasons}};
  return {{"backend", "cpu"},
          {"device", cpu::instruction_sets().front()},
          {"reason", std::any_of(devices.begin(), devices.end(), usable)
                         ? "the only usable Vulkan devices are software drivers, which are slower"
                         : "there is no usable Vulkan device"}};
}

std::string joined(const Json& words) {
  std::string line;
  for (const Json& word : words) line += text(line.empty() ? "" : ", ", word.get<std::string>());
  return line;
}

void print(const Json& all) {
  const auto words = [](const Json& json) { return json.get<std::string>(); };
  std::cout << "CPU\n";
  print_table({{"Instruction set", words(all["cpu"]["instruction-set"])},
               {"Available", joined(all["cpu"]["instruction-sets"])},
               {"Memory", describe_bytes(all["cpu"]["free-memory"]) + " free"}},
              "ll");
  for (const Json& device : all["vulkan"]) {
    std::cout << "\nVulkan device " << device["index"] << ": " << words(device["name"]) << '\n';
    if (device.contains("error")) {
      print_table({{"Unusable", words(device["error"])}}, "ll");
      continue;
    }
    const Json& memory = device["memory"];
    print_table({{"Type", words(device["type"])},
                 {"Driver", words(device["driver"])},
                 {"Memory",
                  text(describe_bytes(memory["free"]), " free of ", describe_bytes(memory["total"]),
                       "; one tensor may have ", describe_bytes(memory["largest-tensor"]))},
                 {"Import paths", joined(device["import-paths"])},
                 {"Trial", device.contains("trial") ? words(device["trial"]["message"])
                                                    : "none, for a software driver"}},
                "ll");
  }
  if (all.contains("vulkan-error")) std::cout << '\n' << words(all["vulkan-error"]) << '\n';
  const Json& choice = all["auto"];
  std::cout << "\nbackend=auto chooses " << words(choice["backend"]) << " ("
            << words(choice["device"]) << "): " << words(choice["reason"])
            << ".\nFrames that are on a GPU already stay there.\n"
            << "Pipeline cache: " << (all["cache"].is_null() ? "none" : words(all["cache"]))
            << '\n';
}

}  // namespace

bool devices(int argc, char** argv) {
  const Arguments arguments(argc, argv, {});
  if (arguments.helps(kHelp)) return true;
  if (!arguments.words.empty()) throw Misuse("devices takes no argument");

  const std::vector<std::string> sets = cpu::instruction_sets();
  Json all{{"cpu",
            {{"instruction-set", sets.front()},
             {"instruction-sets", sets},
             {"free-memory", free_host_memory()}}},
           {"vulkan", Json::array()}};
  std::vector<vulkan::DeviceEntry> entries;
  try {
    entries = vulkan::list_devices();
  } catch (const Error& error) {
    all["vulkan-error"] = error.what();
  }
  for (const vulkan::DeviceEntry& entry : entries) all["vulkan"].push_back(describe(entry));
  all["auto"] = automatic_choice(all["vulkan"]);
  const std::string cache = vulkan::cache_folder();
  all["cache"] = cache.empty() ? Json() : Json(cache);
  arguments.has("json") ? print_json(all) : print(all);
  return true;
}

}  // namespace cameo::command
