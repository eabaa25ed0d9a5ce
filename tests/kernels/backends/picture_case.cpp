#include "tests/kernels/backends/picture_case.h"

#include <algorithm>
#include <cmath>

#include "kernels/reference/reference.h"
#include "tests/support/buffers.h"

namespace cameo::test {
namespace {

constexpr int kWord = 4;

// The buffers that a command writes, scratch memory aside.
std::vector<BufferPtr> results_of(const Command& command) {
  if (const auto* copy = std::get_if<CopyBytes>(&command)) return {copy->to};
  if (const auto* sample = std::get_if<Sample>(&command)) return {sample->to};
  if (const auto* join = std::get_if<JoinMask>(&command)) return {join->to.buffer};
  if (const auto* shrink = std::get_if<Shrink>(&command)) return {shrink->to.buffer};
  if (const auto* blur = std::get_if<Blur>(&command)) return {blur->cells.buffer};
  const Frame& frame = std::get<Blend>(command).to;
  std::vector<BufferPtr> buffers;
  buffers.reserve(kMaxPlanes);
  for (int i = 0; i < frame.format->plane_count(); ++i) buffers.push_back(frame.planes[i].buffer);
  return buffers;
}

Tolerance tolerance_of(const Command& command) {
  if (const auto* join = std::get_if<JoinMask>(&command)) {
    // A position is off by a few roundings of its largest term. The mask changes by at most 1 for
    // each of its pixels, and its edge by the slope.
    const Affine& m = join->to_source;
    const Size size = join->to.size;
    const double u = std::abs(m.xx * size.width) + std::abs(m.xy * size.height) + std::abs(m.x0);
    const double v = std::abs(m.yx * size.width) + std::abs(m.yy * size.height) + std::abs(m.y0);
    const auto slopes = join->edge_slopes();
    return {static_cast<float>(2 * kEpsilon * (4 + u * (1 + slopes[0]) + v * (1 + slopes[1])))};
  }
  if (const auto* blur = std::get_if<Blur>(&command)) {
    // Every term is positive. Vulkan lets exp(x) be off by 3 + 2|x| units in the last place, and
    // weights that span e^17 make taps matter down to x = -17.
    return {0, kEpsilon * (40 + 4 * std::sqrt(static_cast<float>(2 * blur->radius() + 1)))};
  }
  // The sums of codes are exact, and an eighth power multiplies a rounding by eight.
  if (std::holds_alternative<Shrink>(command)) return {0, 16 * kEpsilon};
  // Three interpolations of each code, and a matrix whose terms add up to as much as 4.
  return {16 * kEpsilon};
}

// Whether the mask leaves no doubt about a byte, so that no rounding is allowed.
bool is_certain(const Blend& blend, const float* mask, const Tap& x, const Tap& y) {
  float sum = 0;
  bool whole = true;
  for (const int row : {y.first, y.second}) {
    for (const int column : {x.first, x.second}) {
      const float share = clamp_share(mask[row * blend.mask.size.width + column]);
      sum += share;
      whole = whole && share == 1;
    }
  }
  return whole || (sum == 0 && std::holds_alternative<Codes>(blend.background));
}

}  // namespace

FrameInfo PictureCase::info(const Format& format, Size size) {
  const auto shares =
      random.pick<std::array<double, 2>>({{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}});
  const Colorimetry colours{shares[0], shares[1], random.one_in(2), random.one_in(2),
                            random.one_in(2)};
  description_ +=
      text(format.name, " ", size.width, "x", size.height, ", kr ", colours.kr, ", full range ",
           colours.full_range, ", cosited ", colours.cosited_x, " ", colours.cosited_y, "; ");
  return {&format, size, colours};
}

Frame PictureCase::frame(const FrameInfo& info, int alignment, bool on_device) {
  // Wide gaps make even a small frame larger than a small binding.
  const int widest_gap = info.size.height > 256 ? 9 : random.pick({0, 9, 1500, 1500});
  const bool separate = random.one_in(3);
  const int count = info.format->plane_count();
  Frame frame{info};
  size_t end = 0;
  for (int index = 0; index < count; ++index) {
    const PlaneLayout layout = info.format->layout(index);
    const int row_bytes = layout.row_bytes(info.size);
    Plane& plane = frame.planes[index];
    plane.offset = round_up<size_t>(end + random.integer(0, widest_gap), alignment);
    plane.stride = round_up(row_bytes + random.integer(0, widest_gap), alignment);
    end =
        plane.offset + static_cast<size_t>(plane.stride) * (layout.rows(info.size) - 1) + row_bytes;
    description_ += text("plane at ", plane.offset, " by ", plane.stride, ", ");
    if (!separate && index + 1 < count) continue;

    const auto gpu = on_device ? backend_.gpu() : nullptr;
    const BufferPtr buffer =
        fill(gpu ? gpu->allocate(end) : allocate_guarded(end), random.bytes(end));
    for (int held = separate ? index : 0; held <= index; ++held) frame.planes[held].buffer = buffer;
    end = 0;
  }
  description_ += on_device ? "on the device; " : "on the host; ";
  return frame;
}

Frame PictureCase::source(const FrameInfo& info) { return frame(info, 1, random.one_in(3)); }

Frame PictureCase::target(const FrameInfo& info) {
  return frame(info, word_aligned_ ? kWord : 1, true);
}

Grid PictureCase::mask(Size size) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Size patch{random.integer(1, size.width), random.integer(1, divide_up(size.height, 2))};
  const int across = divide_up(size.width, patch.width);
  const auto kinds = random.bytes(static_cast<size_t>(across) * size.height);
  const auto value = [&](int kind) {
    if (kind < 2) return static_cast<float>(kind);
    if (kind == 2) return random.real(0, 1);
    if (kind == 3) return random.real(0, 0.1F);
    return random.pick({kNan, -kInfinity, kInfinity, -0.5F, -0.0F, 1.5F, 0.002F, 0.998F, 0.5F});
  };
  std::vector<float> shares;
  shares.reserve(size.area());
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      shares.push_back(value(kinds[y / patch.height * across + x / patch.width] % 5));
    }
  }
  description_ += text("mask ", size.width, "x", size.height, "; ");
  return {input(shares), size};
}

Grid PictureCase::blurred_cells(Size size) {
  std::vector<float> cells = random.reals(4 * size.area(), 0, 255);
  for (size_t i = 3; i < cells.size(); i += 4) cells[i] = 1;
  description_ += text("cells ", size.width, "x", size.height, "; ");
  return {input(cells), size};
}

BufferPtr PictureCase::working_memory(size_t size, bool on_device) {
  return on_device && backend_.gpu() ? backend_.allocate(size) : allocate_guarded(size);
}

BufferPtr PictureCase::input(const std::vector<float>& values) {
  return fill(working_memory(bytes_in(values), random.one_in(2)), values);
}

BufferPtr PictureCase::output(const std::vector<float>& values) {
  description_ += text(values.size(), " floats of output; ");
  return fill(working_memory(bytes_in(values), true), values);
}

BufferPtr PictureCase::nan_output(size_t bytes) {
  return output(std::vector<float>(bytes / sizeof(float), kNan));
}

void PictureTest::verify(int seed, const std::function<Command(PictureCase&)>& make) {
  std::string description;
  const auto run = [&](Backend& runner) {
    PictureCase test(runner, seed, GetParam().on_gpu());
    Command command = make(test);
    description = test.description();
    runner.submit({&command, 1});
    return command;
  };
  const Command expected = run(*reference::create_backend());
  SCOPED_TRACE(description);
  const Command actual = run(backend());
  const std::vector<BufferPtr> results = results_of(actual);

  if (const auto* blend = std::get_if<Blend>(&actual)) {
    compare(*blend, std::get<Blend>(expected));
  } else if (std::holds_alternative<CopyBytes>(actual)) {
    EXPECT_TRUE(same_bytes(bytes_of(results[0]), bytes_of(results_of(expected)[0])));
  } else {
    EXPECT_TRUE(
        agree(floats_of(results[0]), floats_of(results_of(expected)[0]), tolerance_of(actual)));
  }
  if (single_threaded() == nullptr) return;
  const std::vector<BufferPtr> alone = results_of(run(*single_threaded()));
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(same_bytes(bytes_of(results[i]), bytes_of(alone[i])));
  }
}

// Each byte that may differ and passes is copied to the reference's frame. The buffers must then be
// equal, which covers the padding.
void PictureTest::compare(const Blend& actual, const Blend& expected) {
  const Frame& frame = expected.to;
  const auto got = map_planes(actual.to, Access::read);
  const auto wanted = map_planes(frame, Access::write);
  const float* mask = expected.mask.buffer->read_floats();
  for (int plane = 0; plane < frame.format->plane_count(); ++plane) {
    const PlaneLayout layout = frame.format->layout(plane);
    const int row_bytes = layout.row_bytes(frame.size);
    const int spill = GetParam().on_gpu() ? round_up(row_bytes, kWord) : row_bytes;
    const auto buffer = bytes_of(frame.planes[plane].buffer);
    for (int y = 0; y < layout.rows(frame.size); ++y) {
      for (int i = 0; i < row_bytes; ++i) {
        const int error = got[plane][y][i] - wanted[plane][y][i];
        if (error == 0) continue;
        const Tap across =
            expected.mask_x(layout, i % layout.group_bytes).tap(i / layout.group_bytes);
        const bool certain = is_certain(expected, mask, across, expected.mask_y(layout).tap(y));
        ASSERT_LE(std::abs(error), certain ? 0 : 1)
            << "plane " << plane << ", row " << y << ", byte " << i << " should be "
            << int{wanted[plane][y][i]};
        blend_error_ += error;
      }
      blended_bytes_ += row_bytes;
      const ptrdiff_t left = buffer.data() + buffer.size() - wanted[plane][y];
      std::copy_n(got[plane][y], std::min<ptrdiff_t>(spill, left), wanted[plane][y]);
    }
  }
  for (int plane = 0; plane < frame.format->plane_count(); ++plane) {
    EXPECT_TRUE(
        same_bytes(bytes_of(actual.to.planes[plane].buffer), bytes_of(frame.planes[plane].buffer)))
        << "outside the rows of plane " << plane;
  }
}

// Cutting instead of rounding would cost half a code on each byte that is mixed.
void PictureTest::expect_no_bias() const {
  ASSERT_GT(blended_bytes_, 0);
  EXPECT_NEAR(static_cast<double>(blend_error_) / static_cast<double>(blended_bytes_), 0, 0.05);
}

}  // namespace cameo::test
