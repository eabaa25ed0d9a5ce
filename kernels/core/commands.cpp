#include "kernels/core/commands.h"

namespace cameo {

void check(const Command& command) {
  std::visit([](const auto& one) { one.check(); }, command);
}

}  // namespace cameo
