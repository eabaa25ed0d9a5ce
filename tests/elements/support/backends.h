// Runs a test of the elements on the CPU and on each software Vulkan driver.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "tests/support/environment.h"

namespace cameo::test {

struct Backend {
  std::string name;
  std::string device;  // Part of the Vulkan device's name. Empty for the CPU.

  bool is_vulkan() const { return !device.empty(); }
  // Asks the Vulkan loader, so that a fault in the plugin cannot pass for a missing driver.
  bool is_installed() const;

  // Parts of a pipeline's description. The elements are called "segment" and "composite".
  std::string properties() const;
  std::string segment(const std::string& more = "") const;
  std::string composite(const std::string& more = "") const;
  // Both, with `more` for the compositor.
  std::string chain(const std::string& more = "") const;
};

std::ostream& operator<<(std::ostream& stream, const Backend& backend);

inline const Backend kCpu{"cpu", ""};
// The driver that most tests run on.
inline const Backend kMainGpu =
    hardware_gpu().empty() ? Backend{"lavapipe", "llvmpipe"} : Backend{"gpu", hardware_gpu()};
inline const Backend kSwiftShader{"swiftshader", "SwiftShader"};

bool has_hardware_gpu();

inline constexpr const char* kGray = " ! video/x-raw,format=GRAY8";

}  // namespace cameo::test

#define CAMEO_NEED_BACKEND(backend)                                                       \
  do {                                                                                    \
    if (!(backend).is_installed()) {                                                      \
      GTEST_SKIP() << "The Vulkan driver " << (backend) << " is missing. See tests/run."; \
    }                                                                                     \
  } while (false)

// For tests that run cameosegment.
#define CAMEO_NEED_MODELS_AND_ASTRONAUT()                                        \
  do {                                                                           \
    CAMEO_NEED_FILE(::cameo::test::model_path("selfie_segmentation"));           \
    CAMEO_NEED_FILE(::cameo::test::model_path("selfie_segmentation_landscape")); \
    CAMEO_NEED_FILE(::cameo::test::astronaut_path());                            \
  } while (false)

#define CAMEO_ON_EVERY_BACKEND(suite)                                              \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(kCpu, kMainGpu, kSwiftShader), \
                           testing::PrintToStringParamName())

#define CAMEO_ON_EVERY_DRIVER(suite)                                         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(kMainGpu, kSwiftShader), \
                           testing::PrintToStringParamName())

namespace cameo::test {

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override { CAMEO_NEED_BACKEND(backend()); }
  static const Backend& backend() { return GetParam(); }
};

class BackendTestWithModels : public BackendTest {
 protected:
  void SetUp() override {
    CAMEO_NEED_BACKEND(backend());
    CAMEO_NEED_MODELS_AND_ASTRONAUT();
  }
};

}  // namespace cameo::test
