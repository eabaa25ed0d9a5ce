#include "tools/command/options.h"

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <iostream>

#include "kernels/core/error.h"
#include "tools/command/subcommand.h"

namespace cameo::command {

Arguments::Arguments(int argc, char** argv, std::vector<Option> options) {
  constexpr int kBeyondLetters = 256;
  options.insert(options.end(), {{"help", 'h'}, {"json"}});
  std::string letters = ":";
  std::vector<option> table;
  for (const Option& each : options) {
    const int code =
        each.letter != 0 ? each.letter : kBeyondLetters + static_cast<int>(table.size());
    table.push_back(
        {each.name, each.value != nullptr ? required_argument : no_argument, nullptr, code});
    if (each.letter != 0) letters += text(each.letter, each.value != nullptr ? ":" : "");
  }
  table.emplace_back();
  for (int code = 0;
       (code = getopt_long(argc, argv, letters.c_str(), table.data(), nullptr)) > 0;) {
    if (code == '?') {
      const bool is_letter = optopt > 0 && optopt < kBeyondLetters;
      throw Misuse("there is no option " +
                   (is_letter ? text("-", static_cast<char>(optopt)) : argv[optind - 1]));
    }
    const auto row = std::ranges::find(table, code == ':' ? optopt : code, &option::val);
    const Option& found = options.at(row - table.begin());
    if (code == ':' || (found.value != nullptr && *optarg == '\0')) {
      throw Misuse(text("--", found.name, " needs ", found.value));
    }
    given_[found.name] = found.value != nullptr ? optarg : "";
    if (code == 'h') return;
  }
  words.assign(argv + optind, argv + argc);
}

int Arguments::number_of(const std::string& name, int otherwise, int least, int most) const {
  if (!has(name)) return otherwise;
  const std::string& digits = given_.at(name);
  int number = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (result.ec != std::errc() || *result.ptr != '\0' || number < least || number > most) {
    throw Misuse(text("--", name, " needs a number from ", least, " to ", most, ", not ", digits));
  }
  return number;
}

bool Arguments::helps(std::string_view help) const {
  if (has("help")) std::cout << help;
  return has("help");
}

}  // namespace cameo::command
