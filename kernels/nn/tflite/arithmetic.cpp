// Reads the operators that compute on single values, or on the channels of a pixel.
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/nn/tflite/operators.h"

namespace cameo::nn {
namespace {

int channels_of(const Operand& operand) { return operand.shape().channels; }

template <class Options>
void finish_fused(const Importer& in, const Operand& result, const Options* options) {
  in.finish(options != nullptr ? in.activate(result, options->activation()) : result);
}

// Returns from * factor + addend.
Operand scale(const Importer& in, const Operand& from, float factor, int addend = kNoTensor) {
  return in.add({from.value, in.uniform(factor, channels_of(from)), addend}, from.dimensions,
                Elementwise{});
}

Operand commutative(const Importer& in, int Wiring::*second) {
  const Broadcast pair(in, in.input(0), in.input(1));
  const Operand first = pair.full(pair.larger());
  Wiring wiring{first.value};
  wiring.*second = pair.full_or_pixel(1 - pair.larger());
  return in.add(wiring, first.dimensions, Elementwise{});
}

void add(const Importer& in) {
  finish_fused(in, commutative(in, &Wiring::residual), in.op.options_as_AddOptions());
}

void multiply(const Importer& in) {
  finish_fused(in, commutative(in, &Wiring::operand), in.op.options_as_MulOptions());
}

void subtract(const Importer& in) {
  const Broadcast pair(in, in.input(0), in.input(1));
  const auto* options = in.op.options_as_SubOptions();
  if (in.input(1).shape().pixels() != 1) {
    finish_fused(in, scale(in, pair.full(1), -1, pair.full_or_pixel(0)), options);
    return;
  }
  const Operand first = pair.full(0);
  const Operand negated = scale(in, {pair.full_or_pixel(1), {channels_of(first)}}, -1);
  finish_fused(
      in,
      in.add({.input = first.value, .residual = negated.value}, first.dimensions, Elementwise{}),
      options);
}

Operand map_pair(const Importer& in, Map::Function function) {
  const Broadcast pair(in, in.input(0), in.input(1));
  const Operand first = pair.full(0);
  return in.add({first.value, pair.full_or_pixel(1)}, first.dimensions, Map{function});
}

Operand map(const Importer& in, const Operand& from, Map::Function function) {
  return in.add({from.value}, from.dimensions, Map{function});
}

// A GPU's quotient may be a little too small, so truncating it would not be safe.
void divide(const Importer& in) {
  expect(!in.tensors.is_whole(in.result()), "dividing integers is not supported");
  finish_fused(in, map_pair(in, Map::Function::divide), in.op.options_as_DivOptions());
}

void prelu(const Importer& in) { in.finish(map_pair(in, Map::Function::prelu)); }

void leaky_relu(const Importer& in) {
  const float slope = required(in.op.options_as_LeakyReluOptions()).slope();
  expect(std::isfinite(slope), "its slope is not finite");
  const Operand from = in.input();
  in.finish(in.add({from.value, in.uniform(slope, channels_of(from))}, from.dimensions,
                   Map{Map::Function::prelu}));
}

template <bool kMaximum>
void limit(const Importer& in) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const unsigned fixed = in.tensors.is_constant(in.argument(0)) ? 0 : 1;
  expect(in.tensors.is_constant(in.argument(fixed)) &&
             product_of(in.tensors.dimensions(in.argument(fixed))) == 1,
         "it is supported only with one constant number");
  const float bound = in.tensors.floats(in.argument(fixed))[0];
  in.finish(in.activate(in.input(1 - fixed), Activation::clip,
                        kMaximum ? Bounds{bound, kLargest} : Bounds{-kLargest, bound}));
}

template <Activation kActivation, int kLow = 0, int kHigh = 0>
void activation(const Importer& in) {
  in.finish(in.activate(in.input(), kActivation, {kLow, kHigh}));
}

// The codes of these three end one step short of 1, which is no limit worth keeping.
void logistic(const Importer& in) {
  in.finish_as_it_is(in.activate(in.input(), Activation::logistic));
}

void tanh(const Importer& in) { in.finish_as_it_is(map(in, in.input(), Map::Function::tanh)); }

void softmax(const Importer& in) {
  const float beta = required(in.op.options_as_SoftmaxOptions()).beta();
  expect(std::isfinite(beta), "its beta is not finite");
  const Operand from = beta == 1 ? in.input() : scale(in, in.input(), beta);
  in.finish_as_it_is(in.add({from.value}, from.dimensions, Softmax{}));
}

void arg_max(const Importer& in) {
  constexpr int kLargestExact = 1 << 24;
  const Operand given = in.input();
  std::vector<int> order(given.rank());
  std::iota(order.begin(), order.end(), 0);
  const auto axis = order.begin() + given.axis(in.integers(1)[0]);
  std::rotate(axis, axis + 1, order.end());
  const Operand from = in.transpose(given, order);
  Dimensions to = from.dimensions;
  expect(std::exchange(to.back(), 1) <= kLargestExact, "its axis is too long");
  const Operand places = in.add({from.value}, to, ArgMax{});
  to.pop_back();
  in.finish(in.reshape(places, to));
}

// It converts codes, not the values that they stand for.
void cast(const Importer& in) {
  Operand value = in.input();
  const bool quantised = in.tensors.bounds(in.argument(0)).has_value();
  if (quantised) {
    const Port port = in.tensors.port(in.argument(0));
    value = scale(in, value, 1 / port.scale,
                  in.uniform(static_cast<float>(port.zero_point), channels_of(value)));
  }
  expect(!in.tensors.bounds(in.result()), "casting to a quantised type is not supported");
  if (in.tensors.is_whole(in.result()) && !in.tensors.is_whole(in.argument(0))) {
    if (!quantised) value = map(in, value, Map::Function::truncate);
    const Type type = in.tensors.type(in.result());
    if (type == Type::uint8) value = in.activate(value, Activation::clip, {0, UINT8_MAX});
    if (type == Type::int8) value = in.activate(value, Activation::clip, {INT8_MIN, INT8_MAX});
  }
  in.finish(value);
}

void densify(const Importer& in) { in.tensors.alias(in.result(), in.argument(0)); }

void requantise(const Importer& in) {
  if (in.tensors.is_constant(in.argument(0))) {
    densify(in);
  } else {
    in.finish_within_range(in.input());
  }
}

constexpr OperatorReader kReaders[] = {
    {"ADD", add},
    {"ARG_MAX", arg_max},
    {"CAST", cast},
    {"DENSIFY", densify},
    {"DEQUANTIZE", requantise},
    {"DIV", divide},
    {"HARD_SWISH", activation<Activation::hard_swish>},
    {"LEAKY_RELU", leaky_relu},
    {"LOGISTIC", logistic},
    {"MAXIMUM", limit<true>},
    {"MINIMUM", limit<false>},
    {"MUL", multiply},
    {"PRELU", prelu},
    {"QUANTIZE", requantise},
    {"RELU", activation<Activation::relu>},
    {"RELU6", activation<Activation::relu6>},
    {"RELU_0_TO_1", activation<Activation::clip, 0, 1>},
    {"RELU_N1_TO_1", activation<Activation::clip, -1, 1>},
    {"SOFTMAX", softmax},
    {"SUB", subtract},
    {"TANH", tanh},
};

}  // namespace

std::span<const OperatorReader> arithmetic_readers() { return kReaders; }

}  // namespace cameo::nn
