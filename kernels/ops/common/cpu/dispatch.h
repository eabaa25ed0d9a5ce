// Calls a kernel in the instruction set that Cameo has chosen. Highway's own choice is shared by
// every library in the process, so Cameo neither uses nor changes it.
#pragma once

#include <hwy/targets.h>

namespace cameo::cpu {

// Its index is that of the chosen instruction set in a table of HWY_EXPORT.
hwy::ChosenTarget& chosen_target();

}  // namespace cameo::cpu

// Takes the place of HWY_DYNAMIC_DISPATCH. With one instruction set, the table has one entry.
#define CAMEO_DISPATCH(function) \
  (*HWY_DISPATCH_TABLE(          \
      function)[HWY_TARGETS & (HWY_TARGETS - 1) ? ::cameo::cpu::chosen_target().GetIndex() : 0])
