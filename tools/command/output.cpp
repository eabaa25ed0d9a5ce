#include "tools/command/output.h"

#include <unistd.h>

#include <cmath>
#include <iostream>

#include "kernels/core/error.h"

namespace cameo::command {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace

void print_json(const Json& members) {
  Json all{{"version", 1}, {"cameo", CAMEO_VERSION}};
  all.update(members);
  std::cout << all.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_table(const std::vector<Row>& rows, std::string_view sides, int indent) {
  std::vector<size_t> widths(sides.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths.at(i), row[i].size());
  }
  for (const Row& row : rows) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - row[i].size(), ' ');
      line += text(sides[i] == 'l' ? row[i] : gap, sides[i] == 'l' ? gap : row[i], "  ");
    }
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

void say(const std::string& line) {
  std::cerr << text(on_terminal() ? kEraseLine : "", "cameo: ", line, "\n");
}

Progress::~Progress() {
  if (on_terminal()) std::cerr << kEraseLine;
}

void Progress::next(const std::string& what) {
  constexpr size_t kLongestOnTerminal = 60;
  line_ = text("[", ++done_, "/", steps_, "] ", what);
  if (on_terminal()) line_ = kEraseLine + line_.substr(0, kLongestOnTerminal);
  begun_ = Clock::now();
  tenths_ = 0;
  std::cerr << line_ + (on_terminal() ? "" : "\n");
}

void Progress::advance(double done) {
  const Clock::time_point now = Clock::now();
  const int tenths = static_cast<int>(10 * done);
  const bool due = on_terminal() ? now - shown_ > std::chrono::milliseconds(200)
                                 : log_ == Log::tenths && tenths > tenths_;
  if (!due || done <= 0) return;
  shown_ = now;
  tenths_ = tenths;
  const auto left =
      std::llround(std::chrono::duration<double>(now - begun_).count() * (1 - done) / done);
  std::cerr << text(line_, ' ', rounded(100 * done, 0), "%, ", left / 60, ':', std::setw(2),
                    std::setfill('0'), left % 60, " left", on_terminal() ? "" : "\n");
}

}  // namespace cameo::command
