// Keeps SwiftShader's device open from the first case that uses it. That driver has no cache, and
// would compile every shader again for each pipeline. lavapipe still covers opening and closing.
#include "tests/elements/support/backends.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {
namespace {

class WarmDriver : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    const bool uses_it = test.value_param() != nullptr &&
                         std::string_view(test.value_param()).starts_with(kSwiftShader.name);
    if (keeper_ || !uses_it || !kSwiftShader.is_installed()) return;
    keeper_.emplace(fed("cameoimport " + kSwiftShader.properties())).play();
  }
  void OnEnvironmentsTearDownStart(const testing::UnitTest& /*all*/) override { keeper_.reset(); }

  std::optional<Pipeline> keeper_;
};

const bool kRegistered =
    (testing::UnitTest::GetInstance()->listeners().Append(new WarmDriver), true);

}  // namespace
}  // namespace cameo::test
