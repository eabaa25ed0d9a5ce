// Turns Ctrl-C and its kin into a flag, so that a subcommand can clean up.
#pragma once

#include <atomic>
#include <csignal>

namespace cameo::command {

inline std::atomic<bool> interrupted{false};

// A signal that is ignored, as under nohup, stays so.
inline void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // timeout(1) sends its signal twice, so only a second Ctrl-C ends the program at once.
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    struct sigaction former {};
    sigaction(signal, nullptr, &former);
    if (former.sa_handler != SIG_IGN || signal != SIGHUP) sigaction(signal, &action, nullptr);
  }
}

}  // namespace cameo::command
