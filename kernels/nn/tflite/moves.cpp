// Reads the operators that only rearrange values.
#include <numeric>

#include "kernels/nn/tflite/operators.h"

namespace cameo::nn {
namespace {

// A size that is too large stays so.
int narrow(int64_t size) { return static_cast<int>(std::clamp<int64_t>(size, 0, INT32_MAX)); }

// Whether the axis is that of the rows, the columns or the channels: 0, 1 or 2.
int plain_axis(const Operand& operand, int axis, const char* problem) {
  const int place = axis - operand.rank() + 3;
  expect(place >= 0 && (place > 0 || operand.dimensions[axis] == operand.shape().height), problem);
  return place;
}

void pad(const Importer& in) {
  const Operand from = in.input();
  const std::vector<int> amounts = in.integers(1);  // Before and after each axis.
  expect(amounts.size() == 2 * from.dimensions.size());
  Dimensions to = from.dimensions;
  std::array<int, 3> corner{};
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const int before = amounts[2 * axis];
    const int after = amounts[2 * axis + 1];
    expect(before >= 0 && after >= 0);
    if (before == 0 && after == 0) continue;
    corner[plain_axis(from, static_cast<int>(axis), "padding batches is not supported")] = before;
    to[axis] = narrow(int64_t{to[axis]} + before + after);
  }
  in.finish_within_range(in.add({from.value}, to, Pad{corner[0], corner[1], corner[2]}));
}

void reshape_as_declared(const Importer& in) {
  in.finish_within_range(in.reshape(in.input(), in.tensors.dimensions(in.result())));
}

void reshape(const Importer& in) {
  const Operand from = in.input();
  const int elements = product_of(from.dimensions);
  if (!in.has_argument(1) || product_of(in.tensors.dimensions(in.result())) == elements) {
    reshape_as_declared(in);
    return;
  }
  Dimensions to = in.integers(1);
  if (const auto open = std::find(to.begin(), to.end(), -1); open != to.end()) {
    *open = 1;
    *open = elements / product_of(to);
  }
  in.finish_within_range(in.reshape(from, to));
}

void expand(const Importer& in) {
  const Operand from = in.input();
  Operand target = from;
  target.dimensions.push_back(1);
  const auto place = target.dimensions.begin() + target.axis(in.integers(1)[0]);
  std::rotate(place, target.dimensions.end() - 1, target.dimensions.end());
  in.finish_within_range(in.reshape(from, target.dimensions));
}

void depth_to_space(const Importer& in) {
  const int block = required(in.op.options_as_DepthToSpaceOptions()).block();
  const Operand from = in.input();
  const Shape shape = from.shape();
  expect(block >= 1 && shape.channels % (int64_t{block} * block) == 0);
  in.finish_within_range(in.add(
      {from.value}, {shape.height * block, shape.width * block, shape.channels / block / block},
      DepthToSpace{block}));
}

// Converters put these two around a plain convolution to make a dilated one. Each place in a block
// of pixels becomes a picture of the batch.
struct Batching {
  explicit Batching(const Importer& in)
      : from(in.input()), block(in.integers(1)), margins(in.integers(2)) {
    expect(from.rank() == 4 && block.size() == 2 && margins.size() == 4 &&
           *std::ranges::min_element(margins) >= 0);
    pictures = product_of(block);
  }

  // From the whole picture to the batch, whose pictures have this shape.
  Move walk(Shape part) const {
    const int width = part.width * block[1];
    return {{{block[0], {width, 0}, {block[1] * part.pixels(), 0}},
             {block[1], {1, 0}, {part.pixels(), 0}},
             {part.height, {block[0] * width, 0}, {part.width, 0}},
             {part.width, {block[1], 0}, {1, 0}},
             {part.channels, {0, 1}, {0, 1}}}};
  }

  Operand from;
  std::vector<int> block, margins;
  int pictures;
};

void space_to_batch(const Importer& in) {
  const Batching batching(in);
  const auto& [from, block, margins, pictures] = batching;
  const Shape shape = from.shape();
  const int rows = narrow(int64_t{shape.height} + margins[0] + margins[1]);
  const int columns = narrow(int64_t{shape.width} + margins[2] + margins[3]);
  expect(from.dimensions[0] == 1 && rows % block[0] == 0 && columns % block[1] == 0);
  const Operand padded =
      in.add({from.value}, {rows, columns, shape.channels}, Pad{margins[0], margins[2]});
  const Shape part{rows / block[0], columns / block[1], shape.channels};
  in.finish_within_range(
      in.move(padded, {pictures, part.height, part.width, part.channels}, batching.walk(part)));
}

void batch_to_space(const Importer& in) {
  const Batching batching(in);
  const auto& [from, block, margins, pictures] = batching;
  expect(from.dimensions[0] == pictures);
  const Shape part{from.dimensions[1], from.dimensions[2], from.dimensions[3]};
  Move walk = batching.walk(part);
  for (Move::Loop& loop : walk.loops) std::swap(loop.from, loop.to);
  const Dimensions whole{part.height * block[0], part.width * block[1], part.channels};
  const Dimensions to{narrow(int64_t{whole[0]} - margins[0] - margins[1]),
                      narrow(int64_t{whole[1]} - margins[2] - margins[3]), part.channels};
  product_of(to);
  in.finish_within_range(
      in.slice(in.move(from, whole, std::move(walk)), to, {margins[0], margins[2], 0}));
}

void concat(const Importer& in) {
  const auto& options = required(in.op.options_as_ConcatOptions());
  const Operand first = in.input();
  const int axis = first.axis(options.axis());
  Concat joined{plain_axis(first, axis, "joining batches is not supported"), {}};
  Dimensions to = first.dimensions;
  int64_t total = 0;
  for (unsigned position = 0; position < in.op.inputs()->size(); ++position) {
    Operand part = in.input(position);
    expect(part.rank() == first.rank());
    total += std::exchange(part.dimensions[axis], to[axis]);
    expect(part.dimensions == to);
    joined.parts.push_back(part.value);
  }
  to[axis] = narrow(total);
  in.finish_within_range(in.activate(in.add({}, to, std::move(joined)), options.activation()));
}

void strided_slice(const Importer& in) {
  const Operand from = in.input();
  const Slicing slicing = slicing_of(in, from.dimensions);
  in.finish_within_range(
      in.reshape(in.slice(from, slicing.counts, slicing.begin, slicing.steps), slicing.result));
}

void slice(const Importer& in) {
  const Operand from = in.input();
  const std::vector<int> begin = in.integers(1);
  Dimensions to = in.integers(2);
  expect(begin.size() == from.dimensions.size() && to.size() == begin.size());
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == -1) to[axis] = narrow(int64_t{from.dimensions[axis]} - begin[axis]);
  }
  product_of(to);
  in.finish_within_range(in.slice(from, to, begin));
}

void transpose(const Importer& in) {
  const Operand from = in.input();
  std::vector<int> order = in.integers(1);
  for (int& axis : order) axis = from.axis(axis);
  std::vector<int> axes(from.rank());
  std::iota(axes.begin(), axes.end(), 0);
  expect(std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()),
         "it does not name each axis once");
  in.finish_within_range(in.transpose(from, order));
}

void tile(const Importer& in) {
  const Operand from = in.input();
  const std::vector<int> copies = in.integers(1);
  expect(copies.size() == from.dimensions.size());
  Operand target = from;
  for (int axis = 0; axis < from.rank(); ++axis) {
    target.dimensions[axis] = narrow(int64_t{from.dimensions[axis]} * copies[axis]);
  }
  product_of(target.dimensions);
  Move walk;
  for (int axis = 0; axis < from.rank(); ++axis) {
    const int size = from.dimensions[axis];
    const Move::Distance step = target.step(axis);
    walk.loops.push_back({copies[axis], {}, {size * step.pixels, size * step.channels}});
    walk.loops.push_back({size, from.step(axis), step});
  }
  in.finish_within_range(in.move(from, target.dimensions, std::move(walk)));
}

constexpr OperatorReader kReaders[] = {
    {"BATCH_TO_SPACE_ND", batch_to_space},
    {"CONCATENATION", concat},
    {"DEPTH_TO_SPACE", depth_to_space},
    {"EXPAND_DIMS", expand},
    {"PAD", pad},
    {"RESHAPE", reshape},
    {"SLICE", slice},
    {"SPACE_TO_BATCH_ND", space_to_batch},
    {"SQUEEZE", reshape_as_declared},
    {"STRIDED_SLICE", strided_slice},
    {"TILE", tile},
    {"TRANSPOSE", transpose},
};

}  // namespace

std::span<const OperatorReader> move_readers() { return kReaders; }

// As in Python, a negative index counts from the end, and one that is out of range is clamped.
Slicing slicing_of(const Importer& in, const Dimensions& from) {
  const auto& options = required(in.op.options_as_SliceOptions());
  expect(options.ellipsis_mask() == 0 && options.new_axis_mask() == 0 && !options.end_is_length(),
         "an ellipsis, a new axis or a relative end is not supported");
  const std::vector<int> begins = in.integers(1);
  const std::vector<int> ends = in.integers(2);
  Slicing slicing{std::vector<int>(from.size()), in.integers(3), from, {}};
  expect(begins.size() <= from.size() && ends.size() == begins.size() &&
         slicing.steps.size() == begins.size());
  slicing.steps.resize(from.size(), 1);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const auto has = [&](int mask) { return axis < begins.size() && (mask >> axis & 1) != 0; };
    const int64_t size = from[axis];
    const int64_t step = slicing.steps[axis];
    const int64_t lowest = step < 0 ? -1 : 0;
    const auto place = [&](const std::vector<int>& given, int mask, bool low) {
      if (axis >= given.size() || has(mask)) return low ? lowest : size + lowest;
      return std::clamp(given[axis] + (given[axis] < 0 ? size : 0), lowest, size + lowest);
    };
    expect(step != 0, "a stride is 0");
    const int64_t begin = place(begins, options.begin_mask(), step > 0);
    const int64_t length =
        (place(ends, options.end_mask(), step < 0) - begin) * (step < 0 ? -1 : 1);
    const bool dropped = has(options.shrink_mask());
    expect((dropped || length > 0) && begin >= 0 && begin < size, "its result is empty");
    slicing.begin[axis] = static_cast<int>(begin);
    slicing.counts[axis] = dropped ? 1 : static_cast<int>(divide_up(length, std::abs(step)));
    if (!dropped) slicing.result.push_back(slicing.counts[axis]);
  }
  return slicing;
}

}  // namespace cameo::nn
