// Reads a model from a file in any format that Cameo knows. Files are not trusted: every index,
// size and shape is checked. Each function throws an Error that names the file.
#pragma once

#include <span>
#include <string>

#include "kernels/core/buffer.h"
#include "kernels/nn/graph.h"

namespace cameo::nn {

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

Graph load_model(const std::string& path, const Limits& limits = {});

// A larger file is mapped into memory.
inline constexpr size_t kLargestCopiedFile = size_t{64} << 20U;

// These are its steps, for a caller that looks at one file in several ways.
BufferPtr read_model_file(const std::string& path, const Limits& limits = {});
Graph parse_model(std::span<const uint8_t> bytes, const std::string& origin,
                  const Limits& limits = {});
Contents parse_contents(std::span<const uint8_t> bytes, const std::string& origin);

}  // namespace cameo::nn
