// Stretches a frame into a model's input, converting only the pixels that the model sees.
#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sample.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// One component's taps along a row, with positions in bytes.
struct Columns {
  int* first;
  int* second;
  float* weight;
};

Columns columns_of(const Sample& sample, int index, Workspace& workspace) {
  const int width = sample.size.width;
  const Component& component = sample.frame.format->components[index];
  const Columns columns{workspace.take<int>(width), workspace.take<int>(width),
                        workspace.take<float>(width)};
  const Axis axis = sample.axis_x(index);
  for (int x = 0; x < width; ++x) {
    const Tap tap = axis.tap(x);
    columns.first[x] = component.offset + tap.first * component.step;
    columns.second[x] = component.offset + tap.second * component.step;
    columns.weight[x] = tap.weight;
  }
  std::fill_n(columns.weight + width, kLanes, 0.0F);
  return columns;
}

// A vector gather would read whole words, and so past the end of a frame. Single loads put the
// four codes of each output into one word instead.
void interpolate_row(const Columns columns, const uint8_t* upper, const uint8_t* lower, float down,
                     int width, uint32_t* HWY_RESTRICT corners, float* HWY_RESTRICT codes) {
  for (int x = 0; x < width; ++x) {
    const int left = columns.first[x];
    const int right = columns.second[x];
    corners[x] = upper[left] | uint32_t{upper[right]} << 8U | uint32_t{lower[left]} << 16U |
                 uint32_t{lower[right]} << 24U;
  }
  const Floats d;
  const hn::RebindToUnsigned<Floats> du;
  const auto code = [&](auto word) HWY_ATTR {
    return hn::ConvertTo(
        d, hn::BitCast(hn::RebindToSigned<Floats>(), hn::And(word, hn::Set(du, 0xff))));
  };
  for (int x = 0; x < width; x += kLanes) {
    const auto word = hn::LoadU(du, corners + x);
    const auto across = hn::LoadU(d, columns.weight + x);
    const auto top = mix(code(word), code(hn::ShiftRight<8>(word)), across);
    const auto bottom = mix(code(hn::ShiftRight<16>(word)), code(hn::ShiftRight<24>(word)), across);
    hn::StoreU(mix(top, bottom, hn::Set(d, down)), d, codes + x);
  }
}

// `codes` holds a row for each component, `pitch` apart.
void convert_row(const ColourMatrix& matrix, const float* codes, size_t pitch, int width,
                 float* to) {
  const Floats d;
  for (int x = 0; x < width; x += kLanes) {
    const auto primary = [&](const std::array<float, 4>& row) HWY_ATTR {
      auto sum = hn::Set(d, row[3]);
      for (int c = 0; c < 3; ++c) {
        sum = hn::MulAdd(hn::Set(d, row[c]), hn::LoadU(d, codes + c * pitch + x), sum);
      }
      return clamp_shares(d, sum);
    };
    float tail[kQuad * kLanes];
    const bool whole = x + kLanes <= width;
    float* pixels = to + ptrdiff_t{x} * kQuad;
    hn::StoreInterleaved4(primary(matrix[0]), primary(matrix[1]), primary(matrix[2]), hn::Zero(d),
                          d, whole ? pixels : tail);
    if (!whole) std::copy_n(tail, (width - x) * kQuad, pixels);
  }
}

void run_sample(const Sample& sample, Workspace& workspace) {
  const Format& format = *sample.frame.format;
  const int width = sample.size.width;
  const size_t pitch = round_up(width, kLanes);
  const auto planes = map_planes(sample.frame, Access::read);
  const ColourMatrix matrix = rgb_from_codes(format.family, sample.frame.colorimetry);
  const std::array columns{columns_of(sample, 0, workspace), columns_of(sample, 1, workspace),
                           columns_of(sample, 2, workspace)};
  const auto corners = workspace.take_per_thread<uint32_t>(pitch);
  const auto codes = workspace.take_per_thread<float>(3 * pitch);
  float* to = sample.to->write_floats() + sample.to_offset / sizeof(float);

  const auto rows = [&](int begin, int end, int thread) HWY_ATTR {
    for (int y = begin; y < end; ++y) {
      for (int c = 0; c < 3; ++c) {
        const Rows& plane = planes[format.components[c].plane];
        const Tap down = sample.axis_y(c).tap(y);
        interpolate_row(columns[c], plane[down.first], plane[down.second], down.weight, width,
                        corners[thread], codes[thread] + c * pitch);
      }
      convert_row(matrix, codes[thread], pitch, width, to + ptrdiff_t{y} * width * kQuad);
    }
  };
  workspace.pool.run_ranges(sample.size.height, grain_for(64 * pitch), rows);
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_sample);

void run(const Sample& sample, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_sample)(sample, workspace);
}

}  // namespace cameo::cpu
#endif
