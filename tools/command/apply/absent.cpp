// Stands in for `cameo apply` in a build without FFmpeg.
#include "tools/command/subcommand.h"

namespace cameo::command {

int apply(int /*argc*/, char** /*argv*/) {
  throw std::runtime_error(
      "this program was built without FFmpeg. Use a cameo that was built with -Dffmpeg=enabled.");
}

}  // namespace cameo::command
