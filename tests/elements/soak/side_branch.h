// A branch on a request pad, which joins a playing pipeline and leaves it again.
#pragma once

#include "tests/elements/support/pipeline.h"

namespace cameo::test {

class SideBranch {
 public:
  // An input gets a test pattern, and an output a sink.
  SideBranch(Pipeline& pipeline, const char* element, const char* pad);
  SideBranch(const SideBranch&) = delete;
  SideBranch& operator=(const SideBranch&) = delete;
  ~SideBranch();

 private:
  GstBin* pipeline_;
  GstElement* element_;
  Owned<GstPad> pad_;
  GstElement* branch_;
};

}  // namespace cameo::test
