// How much memory is left, and how to say so.
#pragma once

#include <cstddef>
#include <string>

namespace cameo {

// The least that the machine, the process's control groups and its address space limit leave.
// `root` is where /proc and /sys are.
size_t free_host_memory(const std::string& root = "");

// Such as "3.1 GB". A kilobyte has 1024 bytes.
std::string describe_bytes(size_t bytes);

}  // namespace cameo
