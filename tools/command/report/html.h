// Formats text and numbers for the page.
#pragma once

#include <cmath>
#include <cstdint>
#include <iomanip>
#include <string>
#include <string_view>

#include "kernels/core/error.h"

namespace cameo::command {

// Makes text safe between tags and in a quoted attribute. All of a report's text goes through it.
inline std::string escaped(std::string_view words) {
  std::string safe;
  for (const char c : words) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : text("&#", int{c}, ";");
    } else {
      safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return safe;
}

inline std::string decimal(double value, int places) {
  if (std::abs(value) < 0.5 * std::pow(10, -places)) value = 0;  // No "-0.0".
  return rounded(value, places);
}

// 1,234,567
inline std::string grouped(int64_t count) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

inline std::string counted(int64_t count, std::string_view noun) {
  return text(grouped(count), " ", noun, count == 1 ? "" : "s");
}

// H:MM:SS, with that many decimal places.
inline std::string clock_time(double seconds, int places = 3) {
  const auto unit = static_cast<int64_t>(std::pow(10, places));
  const int64_t ticks = std::llround(std::abs(seconds) * unit), whole = ticks / unit;
  std::string time = text(seconds < 0 ? "-" : "", whole / 3600, ":", std::setfill('0'),
                          std::setw(2), whole / 60 % 60, ":", std::setw(2), whole % 60);
  if (places > 0) time += text(".", std::setfill('0'), std::setw(places), ticks % unit);
  return time;
}

}  // namespace cameo::command
