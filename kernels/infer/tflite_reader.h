// Reads TFLite files, which are not trusted: every index, size and shape is checked.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kernels/infer/graph.h"

namespace cameo::infer {

// Both throw an Error that names the file.
Graph read_model(const std::string& path, const Limits& limits = {});
Graph parse_model(std::span<const uint8_t> bytes, const std::string& origin,
                  const Limits& limits = {});

}  // namespace cameo::infer
