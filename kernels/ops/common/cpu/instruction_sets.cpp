#include <algorithm>
#include <cstdlib>
#include <map>

#include "kernels/core/error.h"
#include "kernels/ops/backends.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/common/cpu/instruction_sets.cpp"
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
#include "kernels/ops/common/cpu/dispatch.h"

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

// Those that the CPU has and CAMEO_CPU allows, the best first.
const std::vector<int64_t>& usable_targets() {
  static const std::vector<int64_t> kTargets = [] {
    std::vector<int64_t> found = hwy::SupportedAndGeneratedTargets();
    const char* wanted = std::getenv("CAMEO_CPU");
    if (wanted != nullptr && *wanted != '\0' && canonical(wanted) != "AUTO") {
      found.erase(found.begin(),
                  found.begin() + find(found, wanted, "Unset CAMEO_CPU, or set it to"));
    }
    return found;
  }();
  return kTargets;
}

std::optional<bool>& forced_adders() {
  static std::optional<bool> answer;
  return answer;
}

}  // namespace

hwy::ChosenTarget& chosen_target() {
  struct Choice {
    Choice() { target.Update(usable_targets().front()); }
    hwy::ChosenTarget target;
  };
  static Choice choice;
  return choice.target;
}

void choose_instruction_set() { chosen_target(); }

std::vector<std::string> instruction_sets() { return names_of(usable_targets()); }

std::string active_instruction_set() { return hwy::TargetName(CAMEO_DISPATCH(own_target)()); }

void force_instruction_set(const std::string& name) {
  const std::vector<int64_t>& usable = usable_targets();
  chosen_target().Update(usable[name.empty() ? 0 : find(usable, name, "Try")]);
}

bool has_spare_adders() {
#if HWY_ARCH_X86
  return forced_adders().value_or(__builtin_cpu_is("amd") != 0);
#else
  return false;
#endif
}

void force_spare_adders(std::optional<bool> answer) { forced_adders() = answer; }

}  // namespace cameo::cpu
#endif
