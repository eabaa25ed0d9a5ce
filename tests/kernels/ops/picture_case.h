// Random frames and masks, and the comparison of picture commands with the reference.
#pragma once

#include <string>
#include <vector>

#include "kernels/ops/backend.h"
#include "kernels/ops/backends.h"
#include "tests/support/buffers.h"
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
  // The same, and by chance interlaced or with pixels that are not square.
  FrameInfo broadcast_info(const Format& format, Size size);
  // Every bit is random, also those that belong to no code.
  Frame source(const FrameInfo& info);
  Frame target(const FrameInfo& info);

  // Patches of 0, of 1, of alphas, and of values that are none.
  Grid mask(Size size);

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
  // Runs make(test) here and on the reference, and calls compare(actual, expected) with the two
  // commands. Where there are several threads, the buffer result_of(command) must hold the same
  // bytes as with one.
  template <class Make, class Compare, class ResultOf>
  void verify(int seed, const Make& make, const Compare& compare, const ResultOf& result_of) {
    std::string description;
    const auto run = [&](Backend& runner) {
      PictureCase test(runner, seed, GetParam().on_gpu());
      auto command = make(test);
      description = test.description();
      runner.submit(command);
      return command;
    };
    const auto expected = run(*reference::create_backend());
    SCOPED_TRACE(description);
    const auto actual = run(backend());
    compare(actual, expected);
    if (single_threaded() != nullptr) {
      expect_same_bytes(result_of(actual), result_of(run(*single_threaded())));
    }
  }

  // The same, for a command whose result is a buffer of floats.
  template <class Make, class ResultOf>
  void verify_floats(int seed, const Make& make, const ResultOf& result_of, Tolerance allowed) {
    const auto compare = [&](const auto& actual, const auto& expected) {
      EXPECT_TRUE(agree(floats_of(result_of(actual)), floats_of(result_of(expected)), allowed));
    };
    verify(seed, make, compare, result_of);
  }

  struct Differences {
    int64_t compared = 0;  // Codes.
    int64_t unequal = 0;
    int64_t sum = 0;
  };

  // Each code may be off by `allowed`, and all bytes outside the rows must be equal. A GPU may
  // write the rest of a row's last word. It overwrites `expected`.
  void compare_frames(const Frame& actual, const Frame& expected, int allowed);
  // Of all the frames so far.
  const Differences& differences() const { return differences_; }

 private:
  static void expect_same_bytes(const BufferPtr& actual, const BufferPtr& expected);

  Differences differences_;
};

}  // namespace cameo::test
