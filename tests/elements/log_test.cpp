// What GST_DEBUG shows of each element.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/elements/support/launch.h"
#include "tests/elements/support/pipeline.h"
#include "tests/support/environment.h"

namespace cameo::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::Not;

class Logging : public testing::Test {
 protected:
  void SetUp() override {
    CAMEO_NEED_FILE(model_path("selfie_segmentation"));
    CAMEO_NEED_FILE(model_path("pose_detection"));
    CAMEO_NEED_FILE(astronaut_path());
  }

  // The lines that three frames give.
  static std::vector<std::string> logged(const std::string& categories) {
    const Launched run =
        launch("-q filesrc location=" + in_quotes(astronaut_path()) +
                   " ! pngdec ! imagefreeze num-buffers=3 ! taginject "
                   "tags=image-orientation=flip-rotate-0 ! "
                   "cameoimport backend=cpu ! cameosegment backend=cpu ! cameopose backend=cpu ! "
                   "cameocomposite backend=cpu ! cameooverlay backend=cpu ! cameocheck ! fakesink",
               {"GST_DEBUG=" + categories, "GST_DEBUG_NO_COLOR=1"});
    EXPECT_EQ(run.status, 0) << run.output;
    std::vector<std::string> lines;
    std::istringstream output(run.output);
    for (std::string line; std::getline(output, line);) lines.push_back(line);
    return lines;
  }
};

TEST_F(Logging, IsSilentUnlessAskedFor) { EXPECT_THAT(logged(""), testing::IsEmpty()); }

TEST_F(Logging, InfoHasTheSetUpAndNothingForEachFrame) {
  const auto lines = logged("cameo*:4");
  for (const char* pattern :
       {"cameosegment .*The model .*selfie_segmentation", "cameopose .*Running on ",
        "cameocomposite .*The input is video/x-raw.*512", "cameoimport .*take the path"}) {
    EXPECT_THAT(lines, Contains(ContainsRegex(pattern)));
  }
  EXPECT_THAT(lines, Each(Not(ContainsRegex("The frame at|is found"))));
}

TEST_F(Logging, DebugHasTheDecisionsOfOneElementsKernels) {
  const auto lines = logged("cameopose:5");
  EXPECT_THAT(lines, Contains(ContainsRegex("Person 0 is found")));
  EXPECT_THAT(lines, Contains(ContainsRegex("The orientation is")));
  EXPECT_THAT(lines, Each(ContainsRegex(" cameopose .*<cameopose0>")));
}

TEST_F(Logging, LogHasALineAFrameFromEachElement) {
  const auto lines = logged("cameo:6");
  for (const char* name : {"import", "segment", "pose", "composite", "overlay", "check"}) {
    EXPECT_THAT(lines,
                Contains(ContainsRegex(std::string("<cameo") + name + "0> The frame at")).Times(3));
  }
}

}  // namespace
}  // namespace cameo::test
