// Turns Ctrl-C and its kin into a flag, so that a subcommand can clean up.
#pragma once

#include <atomic>
#include <csignal>

namespace cameo::command {

inline std::atomic<bool> interrupted{false};

// A second signal ends the program at once. One that is ignored, as under nohup, stays so.
inline void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction former {};
    sigaction(signal, nullptr, &former);
    if (former.sa_handler != SIG_IGN || signal != SIGHUP) sigaction(signal, &action, nullptr);
  }
}

}  // namespace cameo::command
