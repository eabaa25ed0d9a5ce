#include "tests/elements/support/launch.h"

#include <sys/wait.h>

#include <iostream>
#include <stdexcept>

#include "tests/elements/support/owned.h"

namespace cameo::test {

Launched launch(const std::string& description, const std::vector<std::string>& variables) {
  std::vector<std::string> words{"timeout", "--kill-after=5", "500",
                                 "env",     "LC_ALL=C",       "G_DEBUG=fatal-warnings"};
  words.insert(words.end(), variables.begin(), variables.end());
  // A plugin that is built with a sanitizer needs its libraries.
  if (const char* libraries = g_getenv("CAMEO_TEST_PRELOAD")) {
    words.push_back(std::string("LD_PRELOAD=") + libraries);
  }
  words.insert(words.end(), {"gst-launch-1.0", "--no-fault"});
  std::string command;
  for (const std::string& word : words) command += take_string(g_shell_quote(word.c_str())) + " ";
  command += description;

  gchar* out = nullptr;
  gchar* err = nullptr;
  int status = 0;
  if (!g_spawn_command_line_sync(command.c_str(), &out, &err, &status, nullptr)) {
    throw std::runtime_error("This cannot be run: " + command);
  }
  Launched launched{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                    take_string(out) + take_string(err)};
  // The validation layer's messages are looked for in this program's output.
  std::cout << launched.output;
  return launched;
}

}  // namespace cameo::test
