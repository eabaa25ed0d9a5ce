// Reads a subcommand's arguments.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cameo::command {

struct Option {
  const char* name;
  char letter = 0;
  const char* value = nullptr;  // What it needs, as in "a number", if anything.
};

// Every subcommand also has --help and --json.
class Arguments {
 public:
  // Throws a Misuse for an unknown option, or for one that lacks its value.
  Arguments(int argc, char** argv, std::vector<Option> options);

  bool has(const std::string& name) const { return given_.contains(name); }
  std::string text_of(const std::string& name) const { return has(name) ? given_.at(name) : ""; }
  int number_of(const std::string& name, int otherwise, int least, int most) const;

  // Prints the text if --help was given, and says whether it was.
  bool helps(std::string_view help) const;

  std::vector<std::string> words;  // All that is no option.

 private:
  std::map<std::string, std::string> given_;
};

}  // namespace cameo::command
