// Layers of functions that no epilogue has: Map, Softmax and ArgMax.
#include <numeric>

#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/functions.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include <hwy/contrib/math/math-inl.h>

#include "kernels/cpu/vectors-inl.h"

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

// Calls body(pixel) for each pixel, on all threads.
template <class Body>
Step for_each_pixel(const BoundLayer& layer, const Body& body) {
  return [body, in = layer.input](Workspace& workspace) HWY_ATTR {
    workspace.pool.run_ranges(in.pixels(), grain_for(size_t{8} * in.pitch),
                              [&](int begin, int end, int /*thread*/) HWY_ATTR {
                                for (int pixel = begin; pixel < end; ++pixel) body(pixel);
                              });
  };
}

Step prepare_map(const BoundLayer& layer, Map::Function function) {
  const View other = layer.operand.data != nullptr ? layer.operand : layer.input;
  return for_each_pixel(layer, [layer, other, function](int pixel) HWY_ATTR {
    const float* input = layer.input.pixel(pixel);
    const float* operand = other.pixel(other.pixels() == 1 ? 0 : pixel);
    float* output = layer.output.pixel(pixel);
    for_each_vector(layer.output.pitch, [&](auto d, int i) HWY_ATTR {
      hn::StoreU(apply(d, function, hn::LoadU(d, input + i), hn::LoadU(d, operand + i)), d,
                 output + i);
    });
    if (function == Map::Function::divide) {
      std::fill(output + layer.output.channels, output + layer.output.pitch, 0.0F);
    }
  });
}

Step prepare_softmax(const BoundLayer& layer) {
  return for_each_pixel(layer, [in = layer.input, out = layer.output](int pixel) HWY_ATTR {
    const float* input = in.pixel(pixel);
    float* output = out.pixel(pixel);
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

Step prepare_arg_max(const BoundLayer& layer) {
  return for_each_pixel(layer, [in = layer.input, out = layer.output](int pixel) HWY_ATTR {
    const float* input = in.pixel(pixel);
    std::fill_n(out.pixel(pixel), out.pitch, 0.0F);
    *out.pixel(pixel) = static_cast<float>(std::max_element(input, input + in.channels) - input);
  });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_map);
HWY_EXPORT(prepare_softmax);
HWY_EXPORT(prepare_arg_max);

Step prepare(const BoundLayer& layer, const Map& map) {
  return HWY_DYNAMIC_DISPATCH(prepare_map)(layer, map.function);
}

Step prepare(const BoundLayer& layer, const Softmax& /*op*/) {
  return HWY_DYNAMIC_DISPATCH(prepare_softmax)(layer);
}

Step prepare(const BoundLayer& layer, const ArgMax& /*op*/) {
  return HWY_DYNAMIC_DISPATCH(prepare_arg_max)(layer);
}

}  // namespace cameo::cpu
#endif
