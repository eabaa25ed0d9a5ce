// The scalar definition of the layers.
#pragma once

#include "kernels/ops/layers/commands.h"
#include "kernels/ops/layers/plan.h"

namespace cameo::reference {

// It runs each layer by itself, so the plan must store every tensor as floats.
struct ReferenceProgram final : Program {
  explicit ReferenceProgram(Plan source)
      : Program(allocate_host(source.arena_bytes)), plan(std::move(source)) {}

  Plan plan;
};

void run(const Plan& plan, const Layer& layer, uint8_t* arena);

}  // namespace cameo::reference
