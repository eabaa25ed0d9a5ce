// What backend=auto knows of a GPU: whether it is right, and faster than the CPU.
#pragma once

#include <functional>
#include <string>

#include "kernels/gpu/gpu.h"

namespace cameo::vision {

struct Evidence {
  enum class Verdict { faster, slower, wrong, failing };

  Verdict verdict = Verdict::failing;
  double gpu_seconds = 0;  // For a TrialJob. Both are 0 if it fails.
  double cpu_seconds = 0;
  std::string failure;

  bool is_right() const { return verdict == Verdict::faster || verdict == Verdict::slower; }
  // Returns a clause such as "it is slower than the CPU, with 9.0 ms against 1.5".
  std::string describe() const;
};

// The first call for a device and its driver runs a TrialJob there and on the CPU, and only that
// one calls `open`. The result is kept in the cache folder, and in the process in case that cannot
// be written. A failure is not kept, since it may pass.
Evidence evidence_for(const vulkan::DeviceEntry& device,
                      const std::function<std::shared_ptr<Gpu>()>& open);

}  // namespace cameo::vision
