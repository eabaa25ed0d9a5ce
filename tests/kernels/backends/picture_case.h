// Random frames, masks and cells, and the comparison of picture commands with the reference.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/core/backend.h"
#include "tests/support/checks.h"
#include "tests/support/random.h"
#include "tests/support/variants.h"

namespace cameo::test {

// Makes the arguments of a command. One seed gives the same content for every back end, in that
// back end's own memory. Every buffer ends at its last byte, on the host against a guard page.
class PictureCase {
 public:
  PictureCase(Backend& backend, int seed, bool word_aligned)
      : random(seed), backend_(backend), word_aligned_(word_aligned) {}

  Random random;

  // With a random colorimetry and siting.
  FrameInfo info(const Format& format, Size size);
  Frame source(const FrameInfo& info);
  Frame target(const FrameInfo& info);

  // Patches of 0, of 1, of shares, and of values that are none.
  Grid mask(Size size);
  // As Blur leaves them.
  Grid blurred_cells(Size size);

  // In host memory or on the device, by chance.
  BufferPtr input(const std::vector<float>& values);
  BufferPtr output(const std::vector<float>& values);
  BufferPtr nan_output(size_t bytes);

  const std::string& description() const { return description_; }

 private:
  Frame frame(const FrameInfo& info, int alignment, bool on_device);
  BufferPtr working_memory(size_t size, bool on_device);

  Backend& backend_;
  bool word_aligned_;
  std::string description_;
};

class PictureTest : public BackendTest {
 protected:
  // Runs the command that `make` returns, here and on the reference, and compares all that it may
  // write.
  void verify(int seed, const std::function<Command(PictureCase&)>& make);

  // Blends may be one code off, but not mostly in one direction.
  void expect_no_bias() const;

 private:
  void compare(const Blend& actual, const Blend& expected);

  int64_t blended_bytes_ = 0;
  int64_t blend_error_ = 0;
};

}  // namespace cameo::test
