#include "tests/kernels/ops/layers/layer_case.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/backends.h"
#include "kernels/ops/layers/commands.h"
#include "tests/support/buffers.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

// Values reach past every knee of the activations, and partial sums stay below kLargestSum.
constexpr float kLargestInput = 4;
constexpr float kLargestSum = 16;
constexpr size_t kGapFloats = kBindingAlignment / sizeof(float);

const Window* window_of(const Layer& layer) {
  if (const auto* conv = std::get_if<Conv>(&layer.op)) return &conv->window;
  if (const auto* conv = std::get_if<Depthwise>(&layer.op)) return &conv->window;
  if (const auto* pool = std::get_if<Pool>(&layer.op)) return &pool->window;
  return nullptr;
}

}  // namespace

int LayerCase::add_tensor(Shape shape, bool dense) {
  const size_t first = round_up(arena_.size(), kGapFloats) + kGapFloats;
  tensors_.push_back({shape, round_up(shape.channels, dense ? 1 : kQuad), first * sizeof(float)});
  arena_.resize(round_up(first + tensors_.back().floats(), kGapFloats), kNan);
  return static_cast<int>(tensors_.size()) - 1;
}

int LayerCase::add_input(Shape shape, bool dense) {
  const int index = add_tensor(shape, dense);
  std::ranges::generate(floats_of_input(index),
                        [&] { return random.real(-kLargestInput, kLargestInput); });
  return index;
}

std::span<float> LayerCase::floats_of_input(int index) {
  return std::span(arena_).subspan(tensors_[index].offset / sizeof(float),
                                   tensors_[index].floats());
}

void LayerCase::keep_from_zero(int index) {
  const Tensor& tensor = tensors_[index];
  float* value = floats_of_input(index).data();
  for (size_t i = 0; i < tensor.floats(); ++i, ++value) {
    *value = static_cast<int>(i % tensor.pitch) < tensor.channels
                 ? *value + std::copysign(1, *value)
                 : 0;
  }
}

void LayerCase::set_output(Shape shape, bool dense) {
  layer.output = add_tensor(shape, dense);
  arena_.resize(arena_.size() + kGapFloats, kNan);
}

void LayerCase::set_windowed(Shape input, int channels, const Window& window, Size after) {
  const auto positions = [](int padded, int kernel, int stride) {
    return std::max(padded - kernel, 0) / stride + 1;
  };
  layer.input = add_input(input);
  set_output({positions(window.top + input.height + after.height, window.span_y(), window.stride_y),
              positions(window.left + input.width + after.width, window.span_x(), window.stride_x),
              channels});
}

// Scaled so that a sum of `terms` products is about as large as an input.
std::vector<float> LayerCase::weights(size_t count, int terms) {
  const float largest = std::sqrt(3 / static_cast<float>(terms));
  return random.reals(count, -largest, largest);
}

void LayerCase::set_conv(Shape input, int channels, const Window& window, Size after) {
  set_windowed(input, channels, window, after);
  const int count = window.taps() * input.channels;
  layer.op = Conv{window, weights(static_cast<size_t>(count) * channels, count),
                  random.reals(channels, -2, 2)};
}

void LayerCase::set_depthwise(Shape input, const Window& window, Size after) {
  set_windowed(input, input.channels, window, after);
  layer.op =
      Depthwise{window, weights(static_cast<size_t>(window.taps()) * input.channels, window.taps()),
                random.reals(input.channels, -2, 2)};
}

void LayerCase::set_pool(Shape input, const Pool& pool, Size after) {
  set_windowed(input, input.channels, pool.window, after);
  layer.op = pool;
}

void LayerCase::set_epilogue(int number) {
  constexpr int kActivations = static_cast<int>(Activation::logistic) + 1;
  constexpr int kClamps = static_cast<int>(Activation::clip) + 1;
  layer.before_bounds = {-1.5F, 2.25F};
  layer.after_bounds = {-0.75F, 3};
  layer.before = static_cast<Activation>(number % kActivations);
  const int after = number / kActivations % (kClamps + 1);
  if (after == kClamps) return;
  layer.after = static_cast<Activation>(after);
  if (random.one_in(4)) return;
  const Shape shape = tensor(layer.output);
  const bool may_share = Shape{tensor(layer.input)} == shape;
  layer.residual = may_share && random.one_in(3) ? layer.input : add_input(shape);
}

std::string LayerCase::describe() const {
  std::string words;
  const auto add = [&](const char* role, int index) {
    if (index == kNoTensor) return;
    const Tensor one = tensor(index);
    words += text(role, " ", one.height, "x", one.width, "x", one.channels, ", ");
  };
  add("input", layer.input);
  add("operand", layer.operand);
  add("residual", layer.residual);
  add("output", layer.output);
  if (const Window* window = window_of(layer)) {
    words += text("window ", window->height, "x", window->width, ", stride ", window->stride_y, "x",
                  window->stride_x, ", top ", window->top, ", left ", window->left, ", dilation ",
                  window->dilation_y, "x", window->dilation_x, ", ");
  }
  return words + text("activations ", static_cast<int>(layer.before), " and ",
                      static_cast<int>(layer.after));
}

BufferPtr LayerCase::run(Backend& backend) const {
  const auto program = backend.compile({tensors_, {layer}, bytes_in(arena_)});
  fill(program->arena(), arena_);
  backend.submit(RunProgram{program});
  return program->arena();
}

// A Mean counts as one term, since its division shrinks the error as fast as its sum grows it.
int LayerCase::terms() const {
  const Window* window = window_of(layer);
  const int channels = std::holds_alternative<Conv>(layer.op) ? tensor(layer.input).channels : 1;
  return channels * (window != nullptr ? window->taps() : 1);
}

testing::AssertionResult LayerCase::is_right(const BufferPtr& arena) const {
  const BufferPtr model = run(*reference::create_backend());
  const auto expected = floats_of(model);
  const auto actual = floats_of(arena).first(expected.size());
  if (std::holds_alternative<Copy>(layer.op) || std::holds_alternative<Clear>(layer.op)) {
    return agree(actual, expected);
  }

  // The roundings of a sum add up like a random walk. The epilogue adds a few more.
  const float allowed = kEpsilon * kLargestSum * (std::sqrt(static_cast<float>(terms())) + 4);
  const Tensor out = tensor(layer.output);
  const size_t first = out.offset / sizeof(float);
  for (size_t i = 0; i < out.floats(); ++i) {
    const auto channel = static_cast<int>(i % out.pitch);
    const float value = actual[first + i];
    if (channel < out.channels ? std::abs(value - expected[first + i]) <= allowed
                               : std::isfinite(value)) {
      continue;
    }
    return testing::AssertionFailure()
           << "row " << i / out.pitch / out.width << ", column " << i / out.pitch % out.width
           << ", channel " << channel << " is " << value << ", not within " << allowed << " of "
           << expected[first + i];
  }
  const size_t end = first + out.floats();
  if (auto result = agree(actual.first(first), expected.first(first)); !result) {
    return result << ", before the output";
  }
  return agree(actual.subspan(end), expected.subspan(end)) << ", after the output";
}

void LayerTest::verify(const LayerCase& test) const {
  SCOPED_TRACE(test.describe());
  const BufferPtr arena = test.run(backend());
  EXPECT_TRUE(test.is_right(arena));
  if (single_threaded() != nullptr) {
    EXPECT_TRUE(same_bytes(bytes_of(arena), bytes_of(test.run(*single_threaded()))));
  }
}

}  // namespace cameo::test
