// Every kernel of every family. Only the back ends and the self-test include this.
#pragma once

#include "kernels/core/error.h"
#include "kernels/ops/composite/commands.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/layers/commands.h"
#include "kernels/ops/matte/commands.h"
#include "kernels/ops/measure/commands.h"

// The self-test goes in this order, so a kernel comes after those that its test relies on.
#define CAMEO_KERNELS(ROW)     \
  CAMEO_LAYERS_KERNELS(ROW)    \
  CAMEO_FRAMES_KERNELS(ROW)    \
  CAMEO_MATTE_KERNELS(ROW)     \
  CAMEO_COMPOSITE_KERNELS(ROW) \
  CAMEO_MEASURE_KERNELS(ROW)

namespace cameo {

// Calls visit(op) with the command as its own type.
template <class Visit>
void visit_kernel(const Command& command, const Visit& visit) {
#define CAMEO_TRY(Op) \
  if (const auto* op = command.get_if<Op>()) return visit(*op);
  CAMEO_KERNELS(CAMEO_TRY)
#undef CAMEO_TRY
  require(false, "a command is in no family's table");
}

}  // namespace cameo
