// What `cameo` knows about each of its subcommands.
#pragma once

#include <stdexcept>
#include <string_view>

namespace cameo::command {

// The arguments are wrong. It ends the program with status 2, and any other exception with 1.
class Misuse : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Subcommand {
  std::string_view name;
  std::string_view purpose;
  // argv[0] is the subcommand's name. It returns the exit status.
  int (*run)(int argc, char** argv);
};

// These return false if their output tells of a failure.
bool inspect(int argc, char** argv);
bool devices(int argc, char** argv);
bool selftest(int argc, char** argv);
bool bench(int argc, char** argv);
bool report(int argc, char** argv);

// These need GStreamer, which cameo-portable lacks.
int apply(int argc, char** argv);
int live(int argc, char** argv);
int check(int argc, char** argv);

}  // namespace cameo::command
