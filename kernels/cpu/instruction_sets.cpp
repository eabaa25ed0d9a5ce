#include <hwy/targets.h>

#include "kernels/core/error.h"
#include "kernels/cpu/cpu.h"

namespace cameo::cpu {
namespace {

// Asked once, because asking Highway again also resets its choice, under running kernels.
const std::vector<int64_t>& targets() {
  static const std::vector<int64_t> kTargets = [] {
    std::vector<int64_t> found = hwy::SupportedAndGeneratedTargets();
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    return found;
  }();
  return kTargets;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const int64_t target : targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void force_instruction_set(const std::string& name) {
  int64_t chosen = 0;
  for (const int64_t target : targets()) {
    if (name == hwy::TargetName(target)) chosen = target;
  }
  if (chosen == 0 && !name.empty()) {
    throw Error(Fault::settings, "This CPU or this build has no instruction set named ", name,
                ". Try ", instruction_sets().front(), ".");
  }
  hwy::SetSupportedTargetsForTest(chosen);
}

}  // namespace cameo::cpu
