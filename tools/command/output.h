// How subcommands show their results and their progress.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace cameo::command {

using Json = nlohmann::ordered_json;

// With the versions of the format and of Cameo before the given members.
void print_json(const Json& members);

// In aligned columns. `sides` has l or r for each.
using Row = std::vector<std::string>;
void print_table(const std::vector<Row>& rows, std::string_view sides, int indent = 2);

std::string fixed(double value, int decimals);

// Says on standard error what is being done. On a terminal, each step replaces the last.
class Progress {
 public:
  explicit Progress(size_t steps) : steps_(steps) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void next(const std::string& what);

 private:
  size_t steps_;
  size_t done_ = 0;
};

}  // namespace cameo::command
