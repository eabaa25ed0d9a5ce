#include "tools/command/selection.h"

#include "kernels/core/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/vision/model_path.h"
#include "kernels/vulkan/vulkan.h"

namespace cameo::command {
namespace {

Target open_gpu(const std::string& name) {
  auto counters = std::make_shared<Counters>();
  auto backend = vulkan::open_gpu(name)->create_backend(counters);
  std::string device = backend->device_name();
  std::string driver = backend->driver_name();
  return {std::move(device), std::move(driver), std::move(counters), std::move(backend)};
}

void add_all_gpus(Selection& selection) {
  std::vector<vulkan::DeviceEntry> entries;
  try {
    entries = vulkan::list_devices();
  } catch (const Error& error) {
    selection.notes.emplace_back(error.what());
  }
  for (const vulkan::DeviceEntry& entry : entries) {
    try {
      selection.targets.push_back(open_gpu(text(entry.index)));
    } catch (const Error& error) {
      selection.notes.push_back(text(entry.name, " is left out. ", error.what()));
    }
  }
}

void add_standard_models(Selection& selection) {
  std::string missing;
  for (const vision::StandardModel& model : vision::kStandardModels) {
    try {
      selection.models.push_back({model.name, vision::find_model(model.file)});
    } catch (const Error&) {
      missing += text(missing.empty() ? "" : ", ", model.name);
    }
  }
  if (missing.empty()) return;
  selection.notes.push_back(
      text("These models were not found: ", missing,
           ". Run tools/fetch-models, and set CAMEO_MODEL_DIR to the folder that it fills."));
}

}  // namespace

Selection::Selection(const Arguments& arguments, int usual_threads) {
  const int threads = arguments.number_of("threads", usual_threads, 0, 256);
  const std::string device = arguments.text_of("device");
  if (device.empty() || device == "cpu") {
    auto backend = cpu::create_backend(threads);
    std::string name = "CPU with " + backend->device_name();
    targets.push_back({std::move(name), "", std::make_shared<Counters>(), std::move(backend)});
  } else {
    targets.push_back(open_gpu(device));
  }
  if (device.empty()) add_all_gpus(*this);

  for (const std::string& word : arguments.words)
    models.push_back({word, vision::model_file(word)});
  if (models.empty() && !arguments.has("no-models")) add_standard_models(*this);
}

}  // namespace cameo::command
