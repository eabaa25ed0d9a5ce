// One layer with random tensors, in an arena that is NaN everywhere else.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/ops/backend.h"
#include "kernels/ops/layers/plan.h"
#include "tests/support/random.h"
#include "tests/support/variants.h"

namespace cameo::test {

class LayerCase {
 public:
  explicit LayerCase(int seed) : random(seed) {}

  Random random;
  Layer layer;

  // A tensor of random values, spare floats included. A dense one has no spare floats.
  int add_input(Shape shape, bool dense = false);
  // Moves its values out of -1..1, and makes its spare floats 0.
  void keep_from_zero(int index);
  void set_output(Shape shape, bool dense = false);

  // These set the input, the output and the operation. `after` is the padding below and right.
  void set_conv(Shape input, int channels, const Window& window, Size after = {});
  void set_depthwise(Shape input, const Window& window, Size after = {});
  void set_pool(Shape input, const Pool& pool, Size after = {});

  // Consecutive numbers go through every epilogue.
  void set_epilogue(int number);

  Tensor tensor(int index) const { return tensors_[index]; }
  std::span<float> floats_of_input(int index);
  std::string describe() const;

  // Returns the arena after the layer.
  BufferPtr run(Backend& backend) const;
  // Compares the output with the reference's, and the rest of the arena with what it held.
  testing::AssertionResult is_right(const BufferPtr& arena) const;

 private:
  int add_tensor(Shape shape, bool dense);
  void set_windowed(Shape input, int channels, const Window& window, Size after);
  std::vector<float> weights(size_t count, int terms);
  int terms() const;

  std::vector<Tensor> tensors_;
  std::vector<float> arena_;
};

class LayerTest : public BackendTest {
 protected:
  void verify(const LayerCase& test) const;
};

}  // namespace cameo::test
