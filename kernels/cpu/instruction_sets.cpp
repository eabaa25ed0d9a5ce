#include <algorithm>
#include <cstdlib>
#include <map>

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

// Highway's name for what people call an instruction set, as in "avx-512".
std::string canonical(std::string name) {
  static const std::map<std::string, std::string> kOthers{{"AVX512", "AVX3"}, {"AVX512F", "AVX3"},
                                                          {"SSE41", "SSE4"},  {"SSE42", "SSE4"},
                                                          {"ASIMD", "NEON"},  {"SCALAR", "EMU128"}};
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '.'; });
  for (char& letter : name) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  const auto other = kOthers.find(name);
  return other != kOthers.end() ? other->second : name;
}

std::vector<std::string> names_of(const std::vector<int64_t>& targets) {
  std::vector<std::string> names(targets.size());
  std::transform(targets.begin(), targets.end(), names.begin(), hwy::TargetName);
  return names;
}

// The position of the one with that name. `cure` begins the error's last sentence.
ptrdiff_t find(const std::vector<int64_t>& targets, const std::string& name, const char* cure) {
  const std::vector<std::string> names = names_of(targets);
  const auto found = std::find(names.begin(), names.end(), canonical(name));
  if (found != names.end()) return found - names.begin();
  std::string list;
  for (const std::string& each : names) list += (list.empty() ? "" : ", ") + each;
  throw Error(Fault::settings, "This CPU or this build has no instruction set named ", name, ". ",
              cure, " one of ", list, ".");
}

struct Targets {
  std::vector<int64_t> usable;  // The best first.
  int64_t held = 0;             // By CAMEO_CPU.
};

// Asked once, because asking Highway again also resets its choice, under running kernels.
const Targets& targets() {
  static const Targets kTargets = [] {
    Targets found{hwy::SupportedAndGeneratedTargets()};
    const char* wanted = std::getenv("CAMEO_CPU");
    if (wanted != nullptr && *wanted != '\0' && canonical(wanted) != "AUTO") {
      const ptrdiff_t better = find(found.usable, wanted, "Unset CAMEO_CPU, or set it to");
      found.usable.erase(found.usable.begin(), found.usable.begin() + better);
      found.held = found.usable.front();
      hwy::SetSupportedTargetsForTest(found.held);
    }
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    return found;
  }();
  return kTargets;
}

}  // namespace

void choose_instruction_set() { targets(); }

std::vector<std::string> instruction_sets() { return names_of(targets().usable); }

std::string active_instruction_set() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(own_target)()); }

void force_instruction_set(const std::string& name) {
  const auto& [usable, held] = targets();
  hwy::SetSupportedTargetsForTest(name.empty() ? held : usable[find(usable, name, "Try")]);
}

}  // namespace cameo::cpu
#endif
