// Work that uses every picture kernel, with results that all back ends must agree on.
#pragma once

#include <span>

#include "kernels/core/backend.h"
#include "tools/command/diagnosis/difference.h"

namespace cameo::command {

struct Scene {
  const char* name;
  std::vector<Result> (*run)(Backend&);
};

// The simplest first, since later ones use the kernels of earlier ones.
std::span<const Scene> all_scenes();

}  // namespace cameo::command
