#include "tests/support/variants.h"

#include <map>

#include "kernels/core/error.h"
#include "kernels/ops/backends.h"
#include "tests/support/environment.h"

namespace cameo::test {
namespace {

constexpr int kSeveralThreads = 3;

// Keeps each device, and so its compiled shaders, from one test to the next. They close before
// main() returns, while their drivers and the validation layer still work.
class OpenGpus final : public testing::Environment {
 public:
  std::shared_ptr<Gpu> get(const Variant& variant, uint32_t binding_bytes) {
    auto& gpu = gpus_[{variant.driver, variant.discrete ? binding_bytes : 0}];
    if (!gpu) {
      gpu = variant.discrete ? vulkan::open_gpu(variant.driver, {true, binding_bytes})
                             : vulkan::open_gpu(variant.driver);
    }
    return gpu;
  }

  void TearDown() override { gpus_.clear(); }

 private:
  std::map<std::pair<std::string, uint32_t>, std::shared_ptr<Gpu>> gpus_;
};

auto* const open_gpus = static_cast<OpenGpus*>(testing::AddGlobalTestEnvironment(new OpenGpus));

Variant cpu_variant(const std::string& instruction_set, int threads) {
  return {text(instruction_set, "_threads", threads), instruction_set, threads};
}

}  // namespace

std::vector<Variant> gpu_variants() {
  if (const std::string gpu = hardware_gpu(); !gpu.empty()) {
    return {{.name = "gpu", .driver = gpu}, {.name = "discrete", .driver = gpu, .discrete = true}};
  }
  return {{.name = "lavapipe", .driver = "llvmpipe"},
          {.name = "swiftshader", .driver = "SwiftShader"},
          {.name = "discrete", .driver = "llvmpipe", .discrete = true}};
}

std::vector<Variant> cpu_variants() {
  std::vector<Variant> variants;
  for (const std::string& instruction_set : cpu::instruction_sets()) {
    variants.push_back(cpu_variant(instruction_set, 1));
    variants.push_back(cpu_variant(instruction_set, kSeveralThreads));
  }
  return variants;
}

std::vector<Variant> fast_variants() {
  std::vector<Variant> variants = cpu_variants();
  for (const Variant& variant : gpu_variants()) variants.push_back(variant);
  return variants;
}

std::vector<Variant> driver_variants() {
  std::vector<Variant> variants = gpu_variants();
  std::erase_if(variants, [](const Variant& variant) { return variant.discrete; });
  return variants;
}

std::vector<Variant> all_variants() {
  std::vector<Variant> variants = fast_variants();
  variants.insert(variants.begin(), {.name = "reference"});
  return variants;
}

void BackendTest::SetUp() {
  const Variant& variant = GetParam();
  if (variant.on_gpu()) {
    try {
      gpu_ = open_gpus->get(variant, binding_bytes());
    } catch (const Error& error) {
      if (error.fault() != Fault::not_found) throw;
      GTEST_SKIP() << "The Vulkan driver " << variant.driver << " is missing: " << error.what();
    }
    backend_ = vulkan::create_backend(*gpu_, counters_);
    return;
  }
  cpu::force_instruction_set(variant.instruction_set);
  backend_ = create_sibling();
  if (variant.threads > 1) single_threaded_ = cpu::create_backend(1);
}

void BackendTest::TearDown() {
  backend_.reset();
  single_threaded_.reset();
  cpu::force_instruction_set("");
}

std::unique_ptr<Backend> BackendTest::create_sibling() const {
  if (gpu_) return vulkan::create_backend(*gpu_, std::make_shared<Counters>());
  if (GetParam().instruction_set.empty()) return reference::create_backend();
  return cpu::create_backend(GetParam().threads);
}

void BackendTest::for_each_seed(int count, const std::function<void(int)>& run_case) const {
  constexpr int kCpuFactor = 8;
  const int total = GetParam().on_gpu() ? count : kCpuFactor * count;
  for (int seed = 0; seed < total && !HasFailure(); ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    EXPECT_NO_THROW(run_case(seed));
  }
}

}  // namespace cameo::test
