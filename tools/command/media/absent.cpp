// Stands in for the subcommands that need GStreamer, in cameo-portable.
#include "tools/command/subcommand.h"

namespace cameo::command {

int check(int /*argc*/, char** /*argv*/) {
  throw std::runtime_error("this program has no GStreamer. Use cameo, and not cameo-portable.");
}

int live(int argc, char** argv) { return check(argc, argv); }

}  // namespace cameo::command
