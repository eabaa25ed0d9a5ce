// A folder for a test's own files, which goes when the test ends.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "tests/elements/support/owned.h"

namespace cameo::test {

class Scratch {
 public:
  Scratch() : folder_(take_string(g_dir_make_tmp("cameo-XXXXXX", nullptr))) {
    if (folder_.empty()) throw std::runtime_error("No temporary folder can be made");
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::string& folder() const { return folder_; }
  std::string path(const std::string& name) const { return folder_ + "/" + name; }

 private:
  std::string folder_;
};

}  // namespace cameo::test
