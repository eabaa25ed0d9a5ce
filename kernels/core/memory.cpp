#include "kernels/core/memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <iomanip>
#include <limits>
#include <optional>

#include "kernels/core/error.h"

namespace cameo {
namespace {

constexpr size_t kKilobyte = 1024;

// What follows `key` in the first line that starts with it.
std::optional<std::string> value_in(const std::string& path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return std::nullopt;
}

std::optional<size_t> number_in(const std::string& path, const std::string& key = "") {
  const std::string value = value_in(path, key).value_or("");
  const size_t first = std::min(value.find_first_not_of(" \t"), value.size());
  size_t number = 0;
  if (std::from_chars(value.data() + first, value.data() + value.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

size_t left_of(size_t limit, size_t used) { return limit - std::min(limit, used); }

// Version 2 of control groups. The kernel drops cached files before it refuses memory.
size_t free_in_groups(const std::string& root) {
  size_t least = std::numeric_limits<size_t>::max();
  std::string group = value_in(root + "/proc/self/cgroup", "0::").value_or("") + "/";
  for (size_t end = 0; (end = group.rfind('/')) != std::string::npos;) {
    group.resize(end);
    const std::string prefix = text(root, "/sys/fs/cgroup", group, "/memory.");
    const std::optional<size_t> limit = number_in(prefix + "max");
    if (!limit) continue;
    const size_t cached = number_in(prefix + "stat", "active_file ").value_or(0) +
                          number_in(prefix + "stat", "inactive_file ").value_or(0);
    const size_t used = left_of(number_in(prefix + "current").value_or(0), cached);
    least = std::min(least, left_of(*limit, used));
  }
  return least;
}

}  // namespace

size_t free_host_memory(const std::string& root) {
  size_t least = free_in_groups(root);
  if (const auto available = number_in(root + "/proc/meminfo", "MemAvailable:")) {
    least = std::min(least, *available * kKilobyte);
  }
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    const size_t used = number_in(root + "/proc/self/status", "VmSize:").value_or(0) * kKilobyte;
    least = std::min(least, left_of(space.rlim_cur, used));
  }
  return least;
}

std::string describe_bytes(size_t bytes) {
  if (bytes < kKilobyte) return text(bytes, " bytes");
  constexpr std::array kUnits{"kB", "MB", "GB", "TB"};
  double amount = static_cast<double>(bytes) / kKilobyte;
  size_t unit = 0;
  for (; amount >= kKilobyte && unit + 1 < kUnits.size(); ++unit) amount /= kKilobyte;
  return text(std::fixed, std::setprecision(amount < 100 ? 1 : 0), amount, " ", kUnits[unit]);
}

}  // namespace cameo
