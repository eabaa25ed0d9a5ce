// The CPU's executor: a Plan as a list of prepared steps.
#pragma once

#include <span>
#include <vector>

#include "kernels/ops/layers/commands.h"
#include "kernels/ops/layers/cpu/kernels.h"

namespace cameo::cpu {

class CpuProgram final : public Program {
 public:
  explicit CpuProgram(Plan plan);

  void run(Workspace& workspace) const;
  // Runs the program, and returns the seconds of each layer.
  std::vector<double> time(Workspace& workspace) const;

 private:
  struct Step {
    int layer;  // The last of its layers.
    std::function<void(Workspace&, std::span<double> seconds)> run;
  };

  size_t layers_;
  std::vector<Step> steps_;
};

}  // namespace cameo::cpu
