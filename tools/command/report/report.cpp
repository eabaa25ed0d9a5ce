// `cameo report`: its arguments and its files.
#include <getopt.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "kernels/core/error.h"
#include "tools/command/report/page.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHelp = R"(Usage: cameo report [-o FILE] FILE.jsonl...

Turns what `cameocheck location=FILE.jsonl` wrote into one self-contained HTML page, with totals,
a timeline of findings and plots of drift. Name all the parts of a rotated file, in any order.
A file of - is standard input or output.

  -o, --output FILE  where the page goes; by default beside the first file, as FILE.html
  -h, --help         show this text

The exit status is 0 if the page was written, whatever it says, 1 if not, and 2 for wrong arguments.
)";

struct Arguments {
  std::vector<std::string> inputs;
  std::string output;
  bool wants_help = false;
};

bool same_file(const std::string& a, const std::string& b) {
  std::error_code absent;
  return fs::equivalent(a == "-" ? "/dev/stdin" : a, b == "-" ? "/dev/stdin" : b, absent);
}

std::string default_output(const std::string& input) {
  if (input == "-") return input;
  return input.ends_with(".jsonl") ? fs::path(input).replace_extension(".html").string()
                                   : input + ".html";
}

Arguments parse_arguments(int argc, char** argv) {
  static constexpr std::array<option, 3> kOptions{
      {{"output", required_argument, nullptr, 'o'}, {"help", no_argument, nullptr, 'h'}, {}}};
  Arguments arguments;
  for (int letter = 0; (letter = getopt_long(argc, argv, ":o:h", kOptions.data(), nullptr)) > 0;) {
    if (letter == 'h') return {.wants_help = true};
    if (letter == '?') {
      throw Misuse("there is no option " +
                   (optopt != 0 ? text("-", static_cast<char>(optopt)) : argv[optind - 1]));
    }
    if (letter == ':' || *optarg == '\0') throw Misuse("--output needs the name of a file");
    arguments.output = optarg;
  }
  for (int i = optind; i < argc; ++i) {
    const auto is_it = [&](const std::string& input) { return same_file(input, argv[i]); };
    if (std::ranges::none_of(arguments.inputs, is_it)) arguments.inputs.emplace_back(argv[i]);
  }
  if (arguments.inputs.empty()) throw Misuse("name the file that cameocheck wrote");
  if (arguments.output.empty()) arguments.output = default_output(arguments.inputs.front());
  return arguments;
}

void protect_reports(const Arguments& arguments) {
  const std::string& output = arguments.output;
  if (output == "-") return;
  const auto is_it = [&](const std::string& input) { return same_file(input, output); };
  if (std::ranges::any_of(arguments.inputs, is_it)) {
    throw Misuse(text(output, " is an input. Name another file with --output."));
  }
  // As in `cameo report -o *.jsonl`.
  if (output.ends_with(".jsonl") && fs::exists(output)) {
    throw Misuse(text("the page would replace ", output, ". Name an HTML file with --output."));
  }
}

void read_file(const std::string& path, Report& report) {
  if (path == "-") return read_report(std::cin, "standard input", report);
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw Error(Fault::not_found, "cannot read ", path, ": ", std::strerror(errno));
  if (fs::is_directory(path)) {
    throw Error(Fault::not_found, path, " is a folder. Name the files in it.");
  }
  read_report(stream, path, report);
}

void write_file(const std::string& path, const std::string& html) {
  std::ofstream stream(path, std::ios::binary);
  if (!(stream << html << std::flush)) {
    throw Error(Fault::output, "cannot write ", path, ": ", std::strerror(errno),
                ". Name another file with --output.");
  }
}

}  // namespace

void report(int argc, char** argv) {
  const Arguments arguments = parse_arguments(argc, argv);
  if (arguments.wants_help) {
    std::cout << kHelp;
    return;
  }
  protect_reports(arguments);

  Report whole;
  for (const std::string& input : arguments.inputs) read_file(input, whole);
  whole.runs = join(std::move(whole.runs));
  for (const std::string& caveat : caveats(whole)) std::cerr << "cameo: " << caveat << '\n';

  if (arguments.output == "-") {
    std::cout << page(whole);
  } else {
    write_file(arguments.output, page(whole));
    std::cout << "Wrote " << arguments.output << '\n';
  }
}

}  // namespace cameo::command
