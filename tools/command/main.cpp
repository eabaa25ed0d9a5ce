// The `cameo` command: finds the subcommand, and turns its exceptions into exit statuses.
#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>

#include "kernels/core/error.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

template <bool (*kRun)(int, char**)>
int status_of(int argc, char** argv) {
  return kRun(argc, argv) ? 0 : 1;
}

constexpr std::array kSubcommands{
    Subcommand{"apply", "Blur, replace or hide in a video or a picture", apply},
    Subcommand{"live", "Do the same from a camera to a window or a virtual camera", live},
    Subcommand{"check", "Check video files, and give each a verdict", check},
    Subcommand{"inspect", "Explain a model, and say whether Cameo can run it", status_of<inspect>},
    Subcommand{"devices", "List the CPU and the Vulkan devices", status_of<devices>},
    Subcommand{"selftest", "Check every kernel and model on each device", status_of<selftest>},
    Subcommand{"bench", "Time each model, stage and layer", status_of<bench>},
    Subcommand{"report", "Turn the file that cameocheck wrote into a web page", status_of<report>},
};

void print_help() {
  std::cout << "Usage: cameo COMMAND [--json] [ARGUMENT...]\n"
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

void print_error(const char* message) noexcept try {
  print_json({{"error", message}});
} catch (const std::exception&) {
  return;  // Standard error has it too.
}

void run_option(std::string_view word, bool json) {
  if (word == "--help" || word == "-h") {
    print_help();
  } else if (word == "--version" && json) {
    print_json(Json::object());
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
  const std::string_view option = "--json";
  const bool json = std::find(argv + 1, argv + argc, option) != argv + argc;
  if (argc > 2 && argv[1] == option) std::swap(argv[1], argv[2]);
  const char* word = argc > 1 && argv[1] != option ? argv[1] : "";
  const Subcommand* subcommand = find_subcommand(word);
  try {
    int status = 0;
    if (subcommand != nullptr) {
      status = subcommand->run(argc - 1, argv + 1);
    } else {
      run_option(word, json);
    }
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const Misuse& misuse) {
    std::cerr << "cameo: " << misuse.what() << "\nTry 'cameo ";
    if (subcommand != nullptr) std::cerr << word << ' ';
    std::cerr << "--help'.\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "cameo: " << error.what() << '\n';
    if (json) print_error(error.what());
    return 1;
  }
}
