// Runs gst-launch-1.0, as a user does.
#pragma once

#include <string>
#include <vector>

namespace cameo::test {

struct Launched {
  int status;
  std::string output;
};

// `variables` are added to the environment, each as NAME=VALUE.
Launched launch(const std::string& description, const std::vector<std::string>& variables = {});

}  // namespace cameo::test
