// Samples a region of a frame into a model's input, converting only the pixels that the model sees.
#include <cstring>
#include <limits>

#include "kernels/core/workspace.h"
#include "kernels/ops/frames/commands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/frames/cpu/sample_region.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/common/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

constexpr int kWordBytes = sizeof(uint32_t);

// Interpolates one component along any line. Its codes are read in words that end within their
// rows.
class LineSampler {
 public:
  LineSampler(const Frame& frame, int index, size_t pitch, Workspace& workspace)
      : component_(frame.format->components[index]),
        packing_(frame.format->packing),
        size_(component_.samples(frame.size)),
        last_word_(frame.format->layout(component_.plane).row_bytes(frame.size) - kWordBytes),
        largest_(frame.format->max_code()),
        plane_(map_planes(frame, Access::read)[component_.plane]),
        sides_(packing_ != Packing::v210 && size_.width > 1 &&
                       bytes_of_samples(packing_, component_.step + 1) <= kWordBytes
                   ? 1
                   : 2),
        pitch_(pitch),
        words_(workspace.take_per_thread<int32_t>(6 * pitch)),
        weights_(workspace.take_per_thread<float>(2 * pitch)) {}

  // `inside` may be null, and else gets each output's coverage of the picture.
  void sample(Point start, Point step, int thread, float* codes, float* inside) const {
    const Side left{words_[thread], words_[thread] + pitch_, words_[thread] + 2 * pitch_};
    Side right{left.upper + 3 * pitch_, left.lower + 3 * pitch_, left.shifts + 3 * pitch_};
    float* across = weights_[thread];
    float* down = across + pitch_;
    for (size_t x = 0; x < pitch_; x += kLanes) {
      auto coverage = hn::Set(Floats(), 1.0F);
      const auto column = locate(x, start.x, step.x, size_.width, across, coverage);
      const auto row = hn::Mul(locate(x, start.y, step.y, size_.height, down, coverage),
                               hn::Set(Ints(), plane_.stride));
      place(x, row, column, left);
      if (sides_ == 2)
        place(x, row, hn::Add(column, hn::Set(Ints(), size_.width > 1 ? 1 : 0)), right);
      if (inside != nullptr) hn::StoreU(coverage, Floats(), inside + x);
    }
    fetch(left);
    if (sides_ == 2) fetch(right);
    if (sides_ == 1) right = left;
    const auto apart =
        hn::Set(Ints(), sides_ == 1 ? 8 * bytes_of_samples(packing_, component_.step) : 0);
    const auto largest = hn::Set(Ints(), largest_);
    for (size_t x = 0; x < pitch_; x += kLanes) {
      const auto load = [x](const int32_t* from) HWY_ATTR { return hn::LoadU(Ints(), from + x); };
      const auto code = [&](const int32_t* words, hn::Vec<Ints> shifts) HWY_ATTR {
        return hn::ConvertTo(Floats(), hn::And(hn::Shr(load(words), shifts), largest));
      };
      const auto first = load(left.shifts);
      const auto second = hn::Add(load(right.shifts), apart);
      const auto weight = hn::LoadU(Floats(), across + x);
      hn::StoreU(mix(mix(code(left.upper, first), code(right.upper, second), weight),
                     mix(code(left.lower, first), code(right.lower, second), weight),
                     hn::LoadU(Floats(), down + x)),
                 Floats(), codes + x);
    }
  }

 private:
  // The words with each output's codes in two rows, and the codes' lowest bits. Until fetch(),
  // `upper` has the words' places.
  struct Side {
    int32_t *upper, *lower, *shifts;
  };

  // Returns samples that have another after them, if there are two at all.
  static HWY_INLINE hn::Vec<Ints> locate(size_t x, double first, double step, int count,
                                         float* weights, hn::Vec<Floats>& coverage) {
    const Floats d;
    const auto position = hn::MulAdd(hn::Iota(d, x), hn::Set(d, step), hn::Set(d, first));
    const auto depth =
        hn::Min(hn::Add(position, hn::Set(d, 1.0F)), hn::Sub(hn::Set(d, count), position));
    coverage = hn::Mul(coverage, clamp_units(d, depth));
    const auto clamped = hn::Min(hn::Max(position, hn::Zero(d)), hn::Set(d, count - 1));
    const auto index = hn::Clamp(hn::ConvertTo(Ints(), clamped), hn::Zero(Ints()),
                                 hn::Set(Ints(), std::max(count - 2, 0)));
    hn::StoreU(hn::Sub(clamped, hn::ConvertTo(d, index)), d, weights + x);
    return index;
  }

  HWY_INLINE void place(size_t x, hn::Vec<Ints> row, hn::Vec<Ints> column, const Side& to) const {
    const Ints d;
    const auto sample =
        hn::Add(hn::Mul(column, hn::Set(d, component_.step)), hn::Set(d, component_.offset));
    auto byte = packing_ == Packing::bytes ? sample : hn::Add(sample, sample);
    auto bit = hn::Set(d, packing_ == Packing::high_bits ? 6 : 0);
    if (packing_ == Packing::v210) {
      const auto third = hn::ShiftRight<17>(hn::Mul(sample, hn::Set(d, 43691)));  // Exact in a row.
      byte = hn::ShiftLeft<2>(third);
      bit = hn::Mul(hn::Sub(sample, hn::Sub(byte, third)), hn::Set(d, 10));
    }
    const auto word = hn::Min(byte, hn::Set(d, last_word_));
    hn::StoreU(hn::Add(row, word), d, to.upper + x);
    hn::StoreU(hn::Add(bit, hn::ShiftLeft<3>(hn::Sub(byte, word))), d, to.shifts + x);
  }

  // Single loads are faster than the gathers of most processors.
  void fetch(const Side side) const {
    const uint8_t* upper = plane_[0];
    const uint8_t* lower = plane_[size_.height > 1 ? 1 : 0];
#pragma GCC unroll 4
    for (size_t x = 0, count = pitch_; x < count; ++x) {
      const int32_t place = side.upper[x];
      std::memcpy(side.upper + x, upper + place, kWordBytes);
      std::memcpy(side.lower + x, lower + place, kWordBytes);
    }
  }

  Component component_;
  Packing packing_;
  Size size_;
  int last_word_;  // Of a row, in bytes.
  int largest_;
  Rows plane_;
  int sides_;  // 1 if a word holds a code and the next.
  size_t pitch_;
  Workspace::PerThread<int32_t> words_;
  Workspace::PerThread<float> weights_;
};

bool has_words(const Frame& frame) {
  for (int plane = 0; plane < frame.format->plane_count(); ++plane) {
    if (frame.format->layout(plane).row_bytes(frame.size) < kWordBytes ||
        frame.plane_bytes(plane) > std::numeric_limits<int32_t>::max())
      return false;
  }
  return true;
}

// `codes` holds a row for each component, `pitch` apart. `inside` may be null.
void convert_row(const ColourMatrix& matrix, const float* codes, size_t pitch, int width, float* to,
                 const float* inside, float low) {
  const Floats d;
  for (int x = 0; x < width; x += kLanes) {
    const auto primary = [&](const std::array<float, 4>& row) HWY_ATTR {
      auto sum = hn::Set(d, row[3]);
      for (int c = 0; c < 3; ++c) {
        sum = hn::MulAdd(hn::Set(d, row[c]), hn::LoadU(d, codes + c * pitch + x), sum);
      }
      auto value = clamp_units(d, sum);
      if (inside != nullptr) value = hn::Mul(value, hn::LoadU(d, inside + x));
      return hn::MulAdd(value, hn::Set(d, 1 - low), hn::Set(d, low));
    };
    float tail[kQuad * kLanes];
    const bool whole = x + kLanes <= width;
    float* pixels = to + ptrdiff_t{x} * kQuad;
    hn::StoreInterleaved4(primary(matrix[0]), primary(matrix[1]), primary(matrix[2]), hn::Zero(d),
                          d, whole ? pixels : tail);
    if (!whole) std::copy_n(tail, (width - x) * kQuad, pixels);
  }
}

void run_sample_region(const SampleRegion& region, Workspace& workspace) {
  const Frame& frame = region.frame;
  if (!has_words(frame)) return reference::run(region);
  const int width = region.size.width;
  const size_t pitch = round_up(width, kLanes);
  const std::array samplers{LineSampler(frame, 0, pitch, workspace),
                            LineSampler(frame, 1, pitch, workspace),
                            LineSampler(frame, 2, pitch, workspace)};
  const ColourMatrix matrix = region.matrix();
  const std::array maps{region.to_samples(0), region.to_samples(1), region.to_samples(2)};
  const auto codes = workspace.take_per_thread<float>(4 * pitch);
  float* to = region.to->write_floats() + region.to_offset / sizeof(float);

  const auto rows = [&](int begin, int end, int thread) HWY_ATTR {
    float* inside = region.black_border ? codes[thread] + 3 * pitch : nullptr;
    for (int y = begin; y < end; ++y) {
      for (int c = 0; c < 3; ++c) {
        samplers[c].sample(maps[c]({0, 1.0 * y}), {maps[c].xx, maps[c].yx}, thread,
                           codes[thread] + c * pitch, c == 0 ? inside : nullptr);
      }
      convert_row(matrix, codes[thread], pitch, width, to + ptrdiff_t{y} * width * kQuad, inside,
                  region.low);
    }
  };
  workspace.pool.run_ranges(region.size.height, grain_for(64 * pitch), rows);
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_KERNEL(SampleRegion, run_sample_region)
