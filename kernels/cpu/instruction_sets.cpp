#include "kernels/core/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/instruction_sets.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

int64_t own_target() { return HWY_TARGET; }

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {
namespace {

HWY_EXPORT(own_target);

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

std::string active_instruction_set() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(own_target)()); }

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
#endif
