// The one list of back ends that every kernel test runs on.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/ops/backend.h"
#include "tests/support/random.h"

namespace cameo::test {

// With neither an instruction set nor a driver, it is the reference.
struct Variant {
  std::string name;
  std::string instruction_set;
  int threads = 0;
  std::string driver;
  bool discrete = false;  // Its bindings are small, too, so frames go through it in bands.

  bool on_gpu() const { return !driver.empty(); }

  friend std::ostream& operator<<(std::ostream& out, const Variant& variant) {
    return out << variant.name;
  }
};

// Every instruction set on one thread and on three, and the GPUs.
std::vector<Variant> fast_variants();
std::vector<Variant> cpu_variants();
std::vector<Variant> gpu_variants();
// Each driver as it is, for work that takes seconds.
std::vector<Variant> driver_variants();
// The fast ones and the reference.
std::vector<Variant> all_variants();

// Opens its variant, or skips the test if the driver is missing.
class BackendTest : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override;
  void TearDown() override;

  // The discrete variant's limit, which each mask, grid, tensor and filter has to fit.
  virtual uint32_t binding_bytes() const { return 64U << 10U; }

  Backend& backend() const { return *backend_; }
  const Counters& counters() const { return *counters_; }
  // Another stream of work on the same device.
  std::unique_ptr<Backend> create_sibling() const;
  // The same kernels on one thread, whose results must be equal. Null unless there are several.
  Backend* single_threaded() const { return single_threaded_.get(); }

  // Runs a case for each seed from 0, until one fails. A GPU, which may compile a shader for each
  // case, gets `count` of them and a CPU several times as many.
  void for_each_seed(int count, const std::function<void(int seed)>& run_case) const;

 private:
  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<Counters> counters_ = std::make_shared<Counters>();
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Backend> single_threaded_;
};

}  // namespace cameo::test

#define CAMEO_RUN_ON(suite, variants) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(variants), testing::PrintToStringParamName())
