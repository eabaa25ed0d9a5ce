// Layers whose sizes pass 16 bits, in rows, columns, channels or work groups.
#include "tests/kernels/ops/layers/layer_case.h"

namespace cameo::test {
namespace {

constexpr int kPast16Bits = 65'536 + 3;
constexpr int kManyInvocations = 64 * kPast16Bits;
constexpr Window kThreeByThree{3, 3, 1, 1, 1, 1};

void set_unary(LayerCase& test, Shape from, Shape to, const decltype(Layer::op)& op) {
  test.layer.input = test.add_input(from);
  test.set_output(to);
  test.layer.op = op;
}

class LargeLayerTest : public LayerTest {
 protected:
  uint32_t binding_bytes() const override { return 16U << 20U; }

  void verify_case(const char* kind, const std::function<void(LayerCase&)>& set_up) const {
    SCOPED_TRACE(kind);
    LayerCase test(1);
    set_up(test);
    verify(test);
  }

  void verify_convolutions(Shape shape, const Window& window, Size after) const {
    verify_case("conv", [&](LayerCase& test) { test.set_conv(shape, 3, window, after); });
    verify_case("depthwise", [&](LayerCase& test) { test.set_depthwise(shape, window, after); });
  }

  void verify_mean(Shape shape) const {
    verify_case("mean", [&](LayerCase& test) {
      set_unary(test, shape, {1, 1, shape.channels}, Mean{});
    });
  }

  // The kinds in which a shader's invocation makes one quad or less.
  void verify_untiled_kinds(Shape shape) const {
    const Shape half{divide_up(shape.height, 2), divide_up(shape.width, 2), shape.channels};
    const int pitch = round_up(shape.channels, kQuad);
    const std::array strides{0, 0, shape.width * pitch, pitch, 1};
    verify_case("pool", [&](LayerCase& test) { test.set_pool(shape, {{2, 2}, true}, {1, 1}); });
    verify_case("elementwise", [&](LayerCase& test) {
      set_unary(test, shape, shape, Elementwise{});
      test.layer.operand = test.add_input({1, 1, shape.channels});
    });
    verify_case("resize", [&](LayerCase& test) {
      set_unary(
          test, half, shape,
          Resize{Axis::stretch(half.width, shape.width), Axis::stretch(half.height, shape.height)});
    });
    verify_case("copy", [&](LayerCase& test) {
      set_unary(test, shape, shape,
                Copy{{1, 1, shape.height, shape.width, shape.channels}, strides, strides});
    });
    verify_case("clear", [&](LayerCase& test) {
      test.set_output(shape);
      test.layer.op = Clear{};
    });
  }

  void verify_every_kind(Shape shape, const Window& window) const {
    verify_convolutions(shape, window, {window.left, window.top});
    verify_mean(shape);
    verify_untiled_kinds(shape);
  }
};

using LongLayers = LargeLayerTest;

TEST_P(LongLayers, ManyRows) { verify_every_kind({kPast16Bits, 2, 3}, kThreeByThree); }
TEST_P(LongLayers, ManyColumns) { verify_every_kind({2, kPast16Bits, 3}, kThreeByThree); }
TEST_P(LongLayers, EnoughWorkForEveryThread) { verify_every_kind({67, 45, 37}, kThreeByThree); }

// The window is 1x1 because lavapipe ends an invocation's loops after 65,535 iterations, and a
// convolution takes one for each tap of each quad.
TEST_P(LongLayers, ManyChannels) { verify_every_kind({2, 1, kPast16Bits}, {}); }

// The last layer of BlazePose's mask.
TEST_P(LongLayers, ProductOf65536By8) {
  for (const Shape input : {Shape{256, 256, 8}, Shape{65'536, 1, 8}, Shape{1, 65'536, 8}}) {
    for (const int channels : {1, 8}) {
      verify_case("conv", [&](LayerCase& test) { test.set_conv(input, channels, {}); });
    }
  }
}

CAMEO_RUN_ON(LongLayers, fast_variants());

using ManyWorkGroups = LargeLayerTest;

TEST_P(ManyWorkGroups, UntiledKinds) { verify_untiled_kinds({kManyInvocations, 1, 1}); }

// A whole group averages each quad.
TEST_P(ManyWorkGroups, Mean) { verify_mean({2, 1, kQuad * kPast16Bits}); }

CAMEO_RUN_ON(ManyWorkGroups, driver_variants());

// With four pixels an invocation the output takes 256 MB, which lavapipe cannot bind.
std::vector<Variant> large_binding_variants() {
  std::vector<Variant> variants = driver_variants();
  std::erase_if(variants, [](const Variant& variant) { return variant.driver == "llvmpipe"; });
  return variants;
}

using ManyTiledWorkGroups = LargeLayerTest;

// Padding makes most of the rows, so the input is small and falls to the last groups.
TEST_P(ManyTiledWorkGroups, Convolutions) {
  constexpr int kRows = 10'000;
  verify_convolutions({kRows, 1, 1}, {.top = 4 * kManyInvocations - kRows}, {});
}

CAMEO_RUN_ON(ManyTiledWorkGroups, large_binding_variants());

}  // namespace
}  // namespace cameo::test
