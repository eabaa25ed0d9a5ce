// How subcommands show their results and their progress.
#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>
#include "kernels/core/buffer.h"

namespace cameo::command {

using Json = nlohmann::ordered_json;

// Prints these members, after the versions of the format and of Cameo.
void print_json(const Json& members);

// Prints rows in aligned columns. `sides` has l or r for each.
using Row = std::vector<std::string>;
void print_table(const std::vector<Row>& rows, std::string_view sides, int indent = 2);

// Writes a line to standard error, in the place of any progress.
void say(const std::string& line);

// Says on standard error what is being done. On a terminal, each step replaces the last.
class Progress : Pinned {
 public:
  // What gets a line where standard error is no terminal.
  enum class Log { steps, tenths };

  explicit Progress(size_t steps, Log log = Log::steps) : steps_(steps), log_(log) {}
  ~Progress();

  void next(const std::string& what);
  // Shows which fraction of the step is done, and how long the rest will take.
  void advance(double done);

 private:
  using Clock = std::chrono::steady_clock;

  size_t steps_;
  Log log_;
  Clock::time_point begun_, shown_;
  int tenths_ = 0;
  size_t done_ = 0;
  std::string line_;
};

}  // namespace cameo::command
