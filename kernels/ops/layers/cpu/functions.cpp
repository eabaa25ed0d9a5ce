// Layers of functions that no epilogue has: Map, Softmax and ArgMax.
#include <numeric>

#include "kernels/ops/layers/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/functions.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include <hwy/contrib/math/math-inl.h>

#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// Beyond this, the result is as good as 0, and further out lie the slow subnormals.
template <class D>
HWY_INLINE hn::Vec<D> exp_of_negative(D d, hn::Vec<D> x) {
  return hn::Exp(d, hn::Min(hn::Zero(d), hn::Max(hn::Set(d, -60.0F), x)));
}

template <class D>
HWY_INLINE hn::Vec<D> apply(D d, Map::Function function, hn::Vec<D> x, hn::Vec<D> operand) {
  switch (function) {
    case Map::Function::tanh: {
      const auto one = hn::Set(d, 1.0F);
      const auto power = exp_of_negative(d, hn::Mul(hn::Set(d, -2.0F), hn::Abs(x)));
      return hn::CopySign(hn::Div(hn::Sub(one, power), hn::Add(one, power)), x);
    }
    case Map::Function::prelu:
      return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Mul(x, operand), x);
    case Map::Function::divide:
      return hn::Div(x, operand);
    case Map::Function::truncate:
      break;
  }
  return hn::Trunc(x);
}

// Calls body(input, operand, output) with the floats of each pixel.
template <class Body>
RowKernel for_each_pixel(const BoundLayer& shape, const Body& body) {
  const auto run = [body](const BoundLayer& layer, const Band& band) HWY_ATTR {
    const View& other = layer.operand.exists() ? layer.operand : layer.input;
    const int step = other.pixels() == 1 ? 0 : other.pitch;
    const float* input = layer.input.row(band.begin);
    const float* operand = step == 0 ? other.data : other.row(band.begin);
    float* output = layer.output.row(band.begin);
    for (int left = (band.end - band.begin) * layer.output.width; left > 0; --left) {
      body(input, operand, output);
      input += layer.input.pitch;
      operand += step;
      output += layer.output.pitch;
    }
  };
  return {run, size_t{8} * shape.input.pitch};
}

RowKernel prepare_map(const BoundLayer& shape, const Map& map) {
  const Tensor out = shape.output;
  return for_each_pixel(
      shape, [out, function = map.function](const float* input, const float* operand,
                                            float* output) HWY_ATTR {
        for_each_vector(out.pitch, [&](auto d, int i) HWY_ATTR {
          hn::StoreU(apply(d, function, hn::LoadU(d, input + i), hn::LoadU(d, operand + i)), d,
                     output + i);
        });
        if (function == Map::Function::divide)
          std::fill(output + out.channels, output + out.pitch, 0.0F);
      });
}

RowKernel prepare_softmax(const BoundLayer& shape, const Softmax& /*op*/) {
  const Tensor in = shape.input;
  return for_each_pixel(shape, [in](const float* input, const float* /*operand*/,
                                    float* output) HWY_ATTR {
    const float largest = *std::max_element(input, input + in.channels);
    for_each_vector(in.pitch, [&](auto d, int i) HWY_ATTR {
      hn::StoreU(exp_of_negative(d, hn::Sub(hn::LoadU(d, input + i), hn::Set(d, largest))), d,
                 output + i);
    });
    const auto scale = static_cast<float>(1 / std::accumulate(output, output + in.channels, 0.0));
    for_each_vector(in.pitch, [&](auto d, int i) HWY_ATTR {
      hn::StoreU(hn::Mul(hn::LoadU(d, output + i), hn::Set(d, scale)), d, output + i);
    });
  });
}

RowKernel prepare_arg_max(const BoundLayer& shape, const ArgMax& /*op*/) {
  const int channels = shape.input.channels;
  return for_each_pixel(
      shape, [channels](const float* input, const float* /*operand*/, float* output) HWY_ATTR {
        std::fill_n(output, kQuad, 0.0F);
        *output = static_cast<float>(std::max_element(input, input + channels) - input);
      });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_LAYER(Map, prepare_map)
CAMEO_EXPORT_LAYER(Softmax, prepare_softmax)
CAMEO_EXPORT_LAYER(ArgMax, prepare_arg_max)
