// Finds the files that tests need and the repository does not hold.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace cameo::test {

// A variable that is not set stands for itself, so that a skipped test's reason names it.
inline std::string path_from(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : std::string(1, '$').append(variable);
}

inline std::string model_path(const std::string& name) {
  return path_from("CAMEO_MODEL_DIR") + "/" + name + ".tflite";
}

inline std::string data_path(const std::string& relative) {
  return path_from("CAMEO_TEST_DATA") + "/" + relative;
}

// Part of the name of a GPU that takes lavapipe's place in the tests, or else nothing.
inline std::string hardware_gpu() {
  const char* value = std::getenv("CAMEO_TEST_GPU");
  return value != nullptr ? value : "";
}

inline std::string astronaut_path() { return path_from("CAMEO_TEST_ASTRONAUT"); }

}  // namespace cameo::test

// Skips the test unless the file exists. Use it in a test's body or in SetUp().
#define CAMEO_NEED_FILE(path)                                                       \
  do {                                                                              \
    const std::string& cameo_needed = (path);                                       \
    if (!std::filesystem::exists(cameo_needed)) {                                   \
      GTEST_SKIP() << "The file " << cameo_needed << " is missing. See tests/run."; \
    }                                                                               \
  } while (false)
