// Reads the JSON Lines that cameocheck writes.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "tools/command/report/run.h"

namespace cameo::command {

struct Report {
  std::vector<std::string> files;
  std::vector<Run> runs;
  std::vector<std::string> flaws;  // What could not be read, as sentences.
};

// Adds a file, and a run for each checker in it. Throws an Error if it is some other kind of file.
void read_report(std::istream& stream, const std::string& name, Report& report);

}  // namespace cameo::command
