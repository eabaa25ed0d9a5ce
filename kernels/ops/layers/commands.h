// The command that runs a network. plan.h defines the layers that a network is made of.
#pragma once

#include "kernels/core/error.h"
#include "kernels/ops/command.h"

namespace cameo {

// A compiled Plan. It runs only on the back end that compiled it.
class Program : Pinned {
 public:
  explicit Program(BufferPtr arena) : arena_(std::move(arena)) {}
  virtual ~Program() = default;

  // Holds all of the plan's tensors.
  const BufferPtr& arena() const { return arena_; }

 private:
  BufferPtr arena_;
};

struct RunProgram {
  std::shared_ptr<Program> program;

  void check() const { require(program != nullptr, "there is no program"); }
  void inputs(const InputVisitor& /*visit*/) {}
};

#define CAMEO_LAYERS_KERNELS(ROW) ROW(RunProgram)
CAMEO_LAYERS_KERNELS(CAMEO_DECLARE_KERNEL)

}  // namespace cameo
