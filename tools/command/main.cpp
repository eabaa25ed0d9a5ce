// The `cameo` command: finds the subcommand, and turns its exceptions into exit statuses.
#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>

#include "kernels/core/error.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

constexpr std::array kSubcommands{
    Subcommand{"report", "Turn the file that cameocheck wrote into a web page", report},
};

void print_help() {
  std::cout << "Usage: cameo COMMAND [ARGUMENT...]\n"
               "       cameo --help | --version\n\nCommands:\n";
  for (const Subcommand& each : kSubcommands) {
    std::cout << "  " << std::left << std::setw(10) << each.name << each.purpose << '\n';
  }
  std::cout << "\n'cameo COMMAND --help' describes a command.\n";
}

const Subcommand* find_subcommand(std::string_view name) {
  const auto* found = std::ranges::find(kSubcommands, name, &Subcommand::name);
  return found == kSubcommands.end() ? nullptr : found;
}

void run_option(std::string_view word) {
  if (word == "--help" || word == "-h") {
    print_help();
  } else if (word == "--version") {
    std::cout << "cameo " CAMEO_VERSION "\n";
  } else if (word.empty()) {
    throw Misuse("name a command");
  } else {
    throw Misuse(text("there is no ", word.starts_with('-') ? "option " : "command ", word));
  }
}

}  // namespace
}  // namespace cameo::command

int main(int argc, char** argv) {
  using namespace cameo::command;
  const char* word = argc > 1 ? argv[1] : "";
  const Subcommand* subcommand = find_subcommand(word);
  try {
    if (subcommand != nullptr) {
      subcommand->run(argc - 1, argv + 1);
    } else {
      run_option(word);
    }
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return 0;
  } catch (const Misuse& misuse) {
    std::cerr << "cameo: " << misuse.what() << "\nTry 'cameo ";
    if (subcommand != nullptr) std::cerr << word << ' ';
    std::cerr << "--help'.\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "cameo: " << error.what() << '\n';
    return 1;
  }
}
