#include <gst/gst.h>
#include <gtest/gtest.h>
#include <unistd.h>

namespace {

// A Pipeline gives up on its own waits. This ends a case that hangs in a state change or a query.
class Watchdog : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override { alarm(600); }
  void OnTestEnd(const testing::TestInfo& /*test*/) override { alarm(0); }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new Watchdog);
  gst_init(nullptr, nullptr);
  // Not earlier, since scanning other people's plugins may warn.
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL));
  const int status = RUN_ALL_TESTS();
  // The leak tracer reports here, by a warning.
  if (g_getenv("GST_TRACERS") != nullptr) gst_deinit();
  return status;
}
