// Runs gst-launch-1.0, as a user does.
#pragma once

#include <string>
#include <vector>

namespace cameo::test {

// gst-launch-1.0's statuses. It can miss an error that comes between these two stages, and then
// never ends. So a test that expects an error at the first frame needs a live source, which holds
// that frame back until the pipeline plays.
inline constexpr int kFailedToStart = 255;
inline constexpr int kFailedWhilePlaying = 1;

struct Launched {
  int status;
  std::string output;
};

// `variables` are added to the environment, each as NAME=VALUE.
Launched launch(const std::string& description, const std::vector<std::string>& variables = {});

}  // namespace cameo::test
