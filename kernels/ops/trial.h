// What a kernel's self_test() works with. That function submits fixed work and keeps its results.
// `cameo selftest` calls it for the reference and for each device, and compares what they kept.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/core/matte.h"
#include "kernels/ops/backend.h"
#include "kernels/ops/common/figure.h"

namespace cameo {

// Values by row, column and channel.
struct Result {
  std::string name;
  Shape shape;
  std::vector<float> values;
  float tolerance = 0;
};

class Trial {
 public:
  static constexpr Size kFrame{322, 182};
  static constexpr Size kSmall{85, 48};
  // Bytes in planes, packed bytes, 16-bit words, and three codes to a word.
  static constexpr std::array kFormats{"NV12", "BGRA", "P010_10LE", "v210"};
  // A quarter of a code of 8 bits.
  static constexpr float kTolerance = 1e-3F;

  explicit Trial(Backend& tried) : backend(tried) {}

  void run(const Command& command) const { backend.submit(command); }

  // These return zeroed memory of the back end.
  BufferPtr buffer(size_t size) const;
  Grid grid(Size size, int channels) const { return {buffer(mask_bytes(size) * channels), size}; }
  Frame frame(const FrameInfo& info) const {
    return allocate_frame(info, [this](size_t size) { return buffer(size); });
  }
  Matte matte(const Grid& coarse) const;

  // `name` says which of the kernel's cases it is. A frame's tolerance is in codes of 8 bits.
  void keep(std::string name, const Grid& grid, int channels, float tolerance = kTolerance);
  void keep(std::string name, const Matte& matte, float tolerance);
  void keep(const Frame& frame, float tolerance);
  void keep_exactly(std::string name, Buffer& buffer);

  Backend& backend;
  std::vector<Result> results;
};

struct KernelTest {
  const char* name;
  void (*run)(Trial&);
};

// Has a test for each row of each family's table.
std::span<const KernelTest> kernel_tests();

}  // namespace cameo
