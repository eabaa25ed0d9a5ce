#include "tools/command/selection.h"

#include "kernels/core/error.h"
#include "kernels/ops/backends.h"
#include "kernels/vision/common/model_path.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

using vulkan::Precision;

Precision precision_of(const Arguments& arguments) {
  const std::string name = arguments.text_of("precision");
  if (name.empty() || name == "fp32") return Precision::fp32;
  if (name != "fp16") throw Misuse("--precision needs fp32 or fp16, not " + name);
  if (arguments.text_of("device") == "cpu") {
    throw Misuse("the CPU has no fp16: name a Vulkan device, or use --precision fp32");
  }
  return Precision::fp16;
}

Target open_gpu(const std::string& name, Precision precision) {
  auto counters = std::make_shared<Counters>();
  auto backend = vulkan::create_backend(*vulkan::open_gpu(name), counters, precision);
  std::string device = backend->device_name();
  std::string driver = backend->driver_name();
  return {std::move(device), std::move(driver), std::move(counters), std::move(backend), precision};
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
      selection.targets.push_back(open_gpu(text(entry.index), selection.precision));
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
      text("These models were not found: ", missing, ". ", vision::kHowToGetModels));
}

}  // namespace

Selection::Selection(const Arguments& arguments, int usual_threads)
    : precision(precision_of(arguments)) {
  const int threads = arguments.number_of("threads", usual_threads, 0, 256);
  const std::string device = arguments.text_of("device");
  if (!device.empty() && device != "cpu") {
    targets.push_back(open_gpu(device, precision));
  } else if (precision == Precision::fp16) {
    notes.emplace_back("The CPU is left out, because it has no fp16.");
  } else {
    auto backend = cpu::create_backend(threads);
    std::string name = "CPU with " + backend->device_name();
    targets.push_back({std::move(name), "", std::make_shared<Counters>(), std::move(backend)});
  }
  if (device.empty()) add_all_gpus(*this);
  if (targets.empty()) {
    throw Error(Fault::not_found,
                "fp16 needs a Vulkan device, and none is usable. 'cameo devices' "
                "says why. Use --precision fp32 to run on the CPU.");
  }

  for (const std::string& word : arguments.words)
    models.push_back({word, vision::model_file(word)});
  if (models.empty() && !arguments.has("no-models")) add_standard_models(*this);
}

}  // namespace cameo::command
