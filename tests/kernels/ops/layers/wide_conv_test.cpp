// 1x1 convolutions of many channels. Winograd's inner product must meet the usual sum's bound.
#include <algorithm>
#include <cmath>

#include "kernels/ops/backends.h"
#include "tests/kernels/ops/layers/layer_case.h"
#include "tests/support/buffers.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

struct WideCase : LayerCase {
  explicit WideCase(int seed)
      : LayerCase(seed),
        inputs(seed % 4 == 3 ? random.integer(500, 1000) : random.integer(100, 200)),
        outputs(random.integer(110, 160)) {
    set_conv({random.integer(4, 11), random.integer(8, 13), inputs}, outputs, {});
  }

  int pixels() const { return static_cast<int>(tensor(layer.input).pixels()); }
  float& input(int pixel, int channel) {
    return floats_of_input(layer.input)[pixel * tensor(layer.input).pitch + channel];
  }
  float& weight(int output, int channel) {
    return std::get<Conv>(layer.op).weights[output * inputs + channel];
  }
  void scale_input(int channel, float factor) {
    for (int pixel = 0; pixel < pixels(); ++pixel) input(pixel, channel) *= factor;
  }
  void scale_weights(int channel, float factor) {
    for (int output = 0; output < outputs; ++output) weight(output, channel) *= factor;
  }

  int inputs;
  int outputs;
};

class WideConv : public LayerTest {
 protected:
  void TearDown() override {
    cpu::force_spare_adders({});
    LayerTest::TearDown();
  }

  void verify_cases(int count, const std::function<void(WideCase&, int seed)>& set_up) const {
    for (int seed = 0; seed < count; ++seed) {
      WideCase test(seed);
      set_up(test, seed);
      for (const bool adders : {false, true}) {
        SCOPED_TRACE(text("seed ", seed, adders ? " with" : " without", " spare adders"));
        cpu::force_spare_adders(adders);
        verify(test);
      }
    }
  }
};

TEST_P(WideConv, AnySizeAndEpilogue) {
  verify_cases(24, [](WideCase& test, int seed) { test.set_epilogue(seed); });
}

TEST_P(WideConv, InputsInAnyUnit) {
  verify_cases(6, [](WideCase& test, int seed) {
    for (int channel = 0; channel < test.inputs; ++channel) {
      const int exponent = 20 * (seed % 3 - 1) + (seed < 3 ? 0 : test.random.integer(-12, 12));
      test.scale_input(channel, std::ldexp(1.0F, exponent));
      test.scale_weights(channel, std::ldexp(1.0F, -exponent));
    }
  });
}

// The products of positive inputs would pile up in the sums, and cost them bits.
TEST_P(WideConv, LosesUnderOneBitToTheUsualSumAfterARelu) {
  for (int seed = 0; seed < 4; ++seed) {
    WideCase test(seed);
    for (float& value : test.floats_of_input(test.layer.input)) value = std::abs(value);
    const BufferPtr exact = test.run(*reference::create_backend());
    const Tensor out = test.tensor(test.layer.output);
    const auto error = [&](bool adders) {
      cpu::force_spare_adders(adders);
      const BufferPtr arena = test.run(backend());
      double squares = 0;
      for (size_t i = 0; i < out.floats(); ++i) {
        const size_t place = out.offset / sizeof(float) + i;
        if (static_cast<int>(i % out.pitch) < out.channels)
          squares += std::pow(floats_of(arena)[place] - floats_of(exact)[place], 2);
      }
      return std::sqrt(squares);
    };
    EXPECT_LT(error(true), 2 * error(false)) << seed;
  }
}

TEST_P(WideConv, PixelsAndChannelsOfZeros) {
  verify_cases(2, [](WideCase& test, int /*seed*/) {
    test.scale_weights(5, 0);
    test.scale_input(5, 1e9F);
    for (int channel = 0; channel < test.inputs; ++channel)
      test.input(3, channel) = test.weight(7, channel) = 0;
  });
}

// The clamp hides the other outputs, whose errors are rightly large.
TEST_P(WideConv, AnOutputIsNotDisturbedByLargeInputsThatItDoesNotRead) {
  verify_cases(2, [](WideCase& test, int /*seed*/) {
    test.layer.before = Activation::relu6;
    for (int channel = 0; channel < test.inputs / 2; ++channel) {
      test.scale_input(channel, 1e9F);
      test.weight(0, channel) = 0;
    }
  });
}

TEST_P(WideConv, AnInfiniteInputSpoilsOnlyItsPixel) {
  cpu::force_spare_adders(true);
  for (int seed = 0; seed < 8; ++seed) {
    WideCase test(seed);
    test.input(1, 0) = std::numeric_limits<float>::infinity();
    const BufferPtr arena = test.run(backend());
    const Tensor out = test.tensor(test.layer.output);
    for (const size_t pixel : {0, 2, 3}) {
      const auto values =
          floats_of(arena).subspan(out.offset / sizeof(float) + pixel * out.pitch, out.pitch);
      EXPECT_TRUE(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
          << seed << ", " << pixel;
    }
  }
}

CAMEO_RUN_ON(WideConv, cpu_variants());

}  // namespace
}  // namespace cameo::test
