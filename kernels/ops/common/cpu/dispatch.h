// Calls a kernel in the instruction set that Cameo has chosen. Highway's own choice is shared by
// every library in the process, so Cameo neither uses nor changes it.
// This header has no guard, because Highway compiles a source once for each instruction set.
#include <hwy/targets.h>

namespace cameo::cpu {

// The result's index is that of the chosen instruction set in a table of HWY_EXPORT.
// NOLINTNEXTLINE(readability-redundant-declaration): each pass declares it.
hwy::ChosenTarget& chosen_target();

}  // namespace cameo::cpu

// Takes the place of HWY_DYNAMIC_DISPATCH. With one instruction set, the table has one entry.
#define CAMEO_DISPATCH(function) \
  (*HWY_DISPATCH_TABLE(          \
      function)[HWY_TARGETS & (HWY_TARGETS - 1) ? ::cameo::cpu::chosen_target().GetIndex() : 0])

// Only the last of those passes defines the entry points.
#undef CAMEO_ENTRY_POINT
#if HWY_ONCE
#define CAMEO_ENTRY_POINT(function, ...) \
  namespace cameo::cpu {                 \
  HWY_EXPORT(function);                  \
  __VA_ARGS__                            \
  }
#else
#define CAMEO_ENTRY_POINT(function, ...)
#endif

// Defines cpu::run() for a command, as a call of `function`.
#define CAMEO_EXPORT_KERNEL(Op, function)               \
  CAMEO_ENTRY_POINT(                                    \
      function, void run(const Op& op, Workspace& on) { \
        CAMEO_DISPATCH(function)                        \
        (op, on);                                       \
      })
