// Reads TFLite files, which are not trusted: every index, size and shape is checked.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kernels/infer/graph.h"

namespace cameo::infer {

// What a file holds, whether or not Cameo can run it.
struct Contents {
  struct Operators {
    std::string name;
    size_t count = 0;
    bool supported = false;
  };

  std::vector<Port> inputs, outputs;
  std::vector<Operators> operators;  // By name.
};

// All throw an Error that names the file.
Contents read_contents(const std::string& path);
Graph read_model(const std::string& path, const Limits& limits = {});
Graph parse_model(std::span<const uint8_t> bytes, const std::string& origin,
                  const Limits& limits = {});
Contents parse_contents(std::span<const uint8_t> bytes, const std::string& origin);

}  // namespace cameo::infer
