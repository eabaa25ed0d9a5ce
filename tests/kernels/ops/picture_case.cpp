#include "tests/kernels/ops/picture_case.h"

#include <algorithm>

namespace cameo::test {
namespace {

constexpr int kWord = 4;

}  // namespace

FrameInfo PictureCase::info(const Format& format, Size size) {
  const auto weights =
      random.pick<std::array<double, 2>>({{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}});
  const Colorimetry colours{weights[0], weights[1], random.one_in(2), random.one_in(2),
                            random.one_in(2)};
  description_ +=
      text(format.name, " ", size.width, "x", size.height, ", kr ", colours.kr, ", full range ",
           colours.full_range, ", cosited ", colours.cosited_x, " ", colours.cosited_y, "; ");
  return {&format, size, colours};
}

FrameInfo PictureCase::broadcast_info(const Format& format, Size size) {
  FrameInfo result = info(format, size);
  result.interlaced = random.one_in(2) && size.height > 1;
  result.pixel_aspect = random.pick({1.0, 1.0, 10.0 / 11, 4.0 / 3, 0.5, 2.0});
  description_ += text("interlaced ", result.interlaced, ", aspect ", result.pixel_aspect, "; ");
  return result;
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
    end = plane.offset + static_cast<size_t>(plane.stride) * (info.rows(index) - 1) + row_bytes;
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

Frame PictureCase::source(const FrameInfo& info) {
  return frame(info, unit_bytes(info.format->packing), random.one_in(3));
}

Frame PictureCase::target(const FrameInfo& info) {
  return frame(info, word_aligned_ ? kWord : unit_bytes(info.format->packing), true);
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
  std::vector<float> alphas;
  alphas.reserve(size.area());
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      alphas.push_back(value(kinds[y / patch.height * across + x / patch.width] % 5));
    }
  }
  description_ += text("mask ", size.width, "x", size.height, "; ");
  return {input(alphas), size};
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

// The rows that pass are copied to `expected`. The buffers must then be equal.
void PictureTest::compare_frames(const Frame& actual, const Frame& expected, int allowed) {
  const auto got = map_planes(actual, Access::read);
  const auto wanted = map_planes(expected, Access::write);
  for (int plane = 0; plane < actual.format->plane_count(); ++plane) {
    const PlaneLayout layout = actual.format->layout(plane);
    const int samples = layout.row_samples(actual.size);
    const int spill = round_up(layout.row_bytes(actual.size), GetParam().on_gpu() ? kWord : 1);
    const auto buffer = bytes_of(expected.planes[plane].buffer);
    for (int y = 0; y < actual.rows(plane); ++y) {
      for (int i = 0; i < samples; ++i) {
        const int code = load_sample(layout.packing, got[plane][y], i);
        const int right = load_sample(layout.packing, wanted[plane][y], i);
        if (code == right) continue;
        ASSERT_NEAR(code, right, allowed) << "plane " << plane << ", row " << y << ", slot " << i;
        ++differences_.unequal;
        differences_.sum += code - right;
      }
      differences_.compared += samples;
      const ptrdiff_t left = buffer.data() + buffer.size() - wanted[plane][y];
      std::copy_n(got[plane][y], std::min<ptrdiff_t>(spill, left), wanted[plane][y]);
    }
  }
  for (int plane = 0; plane < actual.format->plane_count(); ++plane) {
    SCOPED_TRACE(text("outside the rows of plane ", plane));
    expect_same_bytes(actual.planes[plane].buffer, expected.planes[plane].buffer);
  }
}

void PictureTest::expect_same_bytes(const BufferPtr& actual, const BufferPtr& expected) {
  EXPECT_TRUE(same_bytes(bytes_of(actual), bytes_of(expected)));
}

}  // namespace cameo::test
