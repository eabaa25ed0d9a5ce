// Finds how much memory is left, and writes sizes for people to read.
#pragma once

#include <cstddef>
#include <string>

namespace cameo {

// Returns the free bytes, within the limits of the process's control groups and address space.
// `root` is where /proc and /sys are.
size_t free_host_memory(const std::string& root = "");

// Returns text such as "3.1 GB". A kilobyte has 1024 bytes.
std::string describe_bytes(size_t bytes);

}  // namespace cameo
