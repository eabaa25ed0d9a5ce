// Every element in one pipeline, between a source that can seek and a sink that counts.
#pragma once

#include <atomic>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"
#include "tests/elements/support/scratch.h"

namespace cameo::test {

// The number in that variable, or else the one for a short run.
int64_t amount(const char* variable, int64_t short_run);

// Besides the usual names, it has the capsfilter "shape", and the checkers "stamp" and "check".
class WholeChain {
 public:
  WholeChain(const Backend& backend, const std::string& pose_properties = "");

  Pipeline& pipeline() { return pipeline_; }
  int64_t frames() const { return frames_; }
  void show_person(bool shown) { shows_person_ = shown; }
  // Waits for that many more. It throws after an error, or if they stop coming.
  void pass(int64_t count);

 private:
  Scratch scratch_;
  std::atomic<int64_t> frames_{0};
  std::atomic<bool> shows_person_{true};
  Pipeline pipeline_;
};

class WholeChainTest : public BackendTest {
  void SetUp() override {
    CAMEO_NEED_BACKEND(backend());
    CAMEO_NEED_MODELS_AND_ASTRONAUT();
    CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT();
  }
};

}  // namespace cameo::test
