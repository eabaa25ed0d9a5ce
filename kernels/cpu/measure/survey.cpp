// Surveys and fingerprints frames, a row at a time. The loops are plain, and the compiler
// vectorises them for each instruction set.
#include <algorithm>
#include <utility>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/measure/kernels.h"
#include "kernels/cpu/slots.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/measure/survey.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

using In = const uint16_t* HWY_RESTRICT;
using Out = uint16_t* HWY_RESTRICT;

const uint32_t* column_weights() {
  static const auto kWeights = [] {
    std::array<uint32_t, kMaxSide> weights{};
    for (int x = 0; x < kMaxSide; ++x) weights[x] = hash_weight(x);
    return weights;
  }();
  return kWeights.data();
}

// Room for a row of pixels, and for the filter's reach to both sides.
int pitch_of(const Frame& frame) { return round_up(frame.size.width + 2 * Legality::kReach, 32); }

template <int kStep>
void gather(In slots, int count, bool twice, Out out) {
  if (twice) {
    for (int i = 0; i < count; ++i) out[2 * i] = out[2 * i + 1] = slots[kStep * i];
  } else {
    for (int i = 0; i < count; ++i) out[i] = slots[kStep * i];
  }
}

// Gives rows of a component as load_padded_slot() does.
class RowReader {
 public:
  static constexpr int kScratchRows = 4;

  RowReader(const Frame& frame, const std::array<Rows, kMaxPlanes>& planes, uint16_t* scratch)
      : frame_(frame), planes_(planes), slots_(scratch) {
    for (int plane = 0; plane < frame.format->plane_count(); ++plane) {
      row_slots_[plane] = frame.format->layout(plane).row_slots(frame.size);
    }
  }

  // With `by_pixel`, a chroma sample is repeated for each pixel that it covers.
  void read(int c, int row, bool by_pixel, uint16_t* out) {
    const Component& component = frame_.format->components[c];
    const bool twice = by_pixel && component.shift_x != 0;
    if (component.step == 1 && !twice) return unpack(component.plane, row, out);
    const std::pair wanted{component.plane, row};
    if (std::exchange(held_, wanted) != wanted) unpack(component.plane, row, slots_);
    static constexpr std::array kGathers{gather<1>, gather<2>, gather<3>, gather<4>};
    kGathers[component.step - 1](slots_ + component.offset, component.samples(frame_.size).width,
                                 twice, out);
  }

 private:
  void unpack(int plane, int row, uint16_t* out) const {
    const Packing packing = frame_.format->packing;
    const uint8_t* bytes = planes_[plane][row];
    const int count = row_slots_[plane];
    unpack_slots(packing, bytes, 0, count, out);
    if (packing == Packing::bytes || !has_padding(packing, bytes, count)) return;
    for (int i = 0; i < count; ++i) out[i] = load_padded_slot(packing, bytes, i);
  }

  static bool has_padding(Packing packing, const uint8_t* bytes, int slots) {
    const int size = bytes_of_slots(packing, slots);
    uint32_t all = 0;
    for (int word = 0; word < size / 4; ++word) {
      uint32_t bits = 0;
      std::memcpy(&bits, bytes + 4 * word, 4);
      all |= bits;
    }
    if (size % 4 != 0) all |= bytes[size - 2] | bytes[size - 1] << 8U;
    if (packing == Packing::v210) return (all & 0xc0000000U) != 0;
    return (all & (packing == Packing::low_bits ? 0xfc00fc00U : 0x003f003fU)) != 0;
  }

  const Frame& frame_;
  const std::array<Rows, kMaxPlanes>& planes_;
  std::array<int, kMaxPlanes> row_slots_{};
  uint16_t* slots_;
  std::pair<int, int> held_{-1, -1};
};

// Surveys consecutive rows on one thread.
class Surveyor {
 public:
  static constexpr int kScratchRows = RowReader::kScratchRows + 3 * 3 + 3 + 1;

  Surveyor(const Survey& survey, const std::array<Rows, kMaxPlanes>& planes, uint16_t* scratch)
      : survey_(survey),
        format_(*survey.frame.format),
        legality_(survey.frame),
        width_(survey.frame.size.width),
        pitch_(pitch_of(survey.frame)),
        reader_(survey.frame, planes, scratch),
        rows_(scratch + RowReader::kScratchRows * pitch_),
        sums_(rows_ + 3 * 3 * pitch_),
        alpha_(sums_ + 3 * pitch_) {
    held_.fill(-1);
    std::fill_n(alpha_, width_, 0);
  }

  void survey_row(int y, Survey::Counts& counts) {
    const std::array codes{row(0, y), row(1, y), row(2, y)};
    if (format_.has_alpha && format_.depth > 8) reader_.read(kAlpha, y, true, alpha_);
    count_illegal(codes[0], codes[1], codes[2], y, counts.illegal);
    counts.bright += format_.family == Family::rgb ? count_bright(codes[0], codes[1], codes[2])
                                                   : count_bright(codes[0], codes[0], codes[0]);
    counts.hash += hash(codes[0], codes[1], codes[2]) * hash_weight(kMaxSide + y);
    if (legality_.high == 0) return;
    for (int c = 0; c < 3; ++c) {
      filter_down(row(c, y - 1), codes[c], row(c, y + 1), sums_ + c * pitch_);
    }
    count_outside(sums_, sums_ + pitch_, sums_ + 2 * pitch_, y, counts.gamut);
  }

 private:
  // The last three rows of each component are kept.
  const uint16_t* row(int c, int y) {
    const int index =
        std::clamp(y, 0, survey_.frame.size.height - 1) >> format_.components[c].shift_y;
    const int place = 3 * c + index % 3;
    uint16_t* codes = rows_ + place * pitch_;
    if (std::exchange(held_[place], index) != index) reader_.read(c, index, true, codes);
    return codes;
  }

  void count_illegal(In a, In b, In c, int y, Tally& tally) const {
    const auto least = static_cast<uint16_t>(legality_.least_code);
    const auto most = static_cast<uint16_t>(legality_.most_code);
    const In alpha = alpha_;
    const auto is_illegal = [&](int x) HWY_ATTR {
      const uint16_t smallest = std::min(std::min(a[x], b[x]), c[x]);
      const uint16_t largest = std::max(std::max(a[x], b[x]), c[x]);
      return (smallest < least) | (largest > most) | (alpha[x] > kTenBits);
    };
    uint16_t count = 0;
    for (int x = 0; x < width_; ++x) count += is_illegal(x);
    tally.count += count;
    if (count == 0 || tally.first != 0) return;
    int x = 0;
    while (is_illegal(x) == 0) ++x;
    tally.first = Tally::rank(x, y);
    tally.value = alpha[x];
    for (const uint16_t code : {c[x], b[x], a[x]}) {
      if (code < least || code > most) tally.value = code;
    }
  }

  uint16_t count_bright(const uint16_t* a, const uint16_t* b, const uint16_t* c) const {
    const auto black = static_cast<uint16_t>(survey_.black_code);
    uint16_t count = 0;
    for (int x = 0; x < width_; ++x) {
      const uint16_t level = std::max(std::max(a[x], b[x]), c[x]) & kTenBits;
      count += level > black ? 1 : 0;
    }
    return count;
  }

  uint32_t hash(In a, In b, In c) const {
    const uint32_t* weights = column_weights();
    uint32_t sum = 0;
    for (int x = 0; x < width_; ++x) {
      sum += (a[x] + (uint32_t{b[x]} << 10U) + (uint32_t{c[x]} << 20U)) * weights[x];
    }
    return sum;
  }

  void filter_down(const uint16_t* above, const uint16_t* here, const uint16_t* below,
                   Out padded) const {
    const Out out = padded + Legality::kReach;
    for (int x = 0; x < width_; ++x) {
      out[x] = (above[x] & kTenBits) + 2 * (here[x] & kTenBits) + (below[x] & kTenBits);
    }
    std::fill_n(padded, Legality::kReach, out[0]);
    std::fill_n(out + width_, Legality::kReach, out[width_ - 1]);
  }

  // Even for ten bits the result fits sixteen.
  static HWY_INLINE uint16_t filter_across(const uint16_t* s) {
    const uint16_t odd = s[2] + s[4];
    return s[0] + s[6] + odd + 2 * (s[1] + s[5] + odd + 2 * s[3]);
  }

  void count_outside(In luma, In u, In v, int y, Tally& tally) const {
    const Legality legality = legality_;
    const auto signals = [&](int x) HWY_ATTR {
      return legality.signals(filter_across(luma + x), filter_across(u + x), filter_across(v + x));
    };
    int count = 0;
    for (int x = 0; x < width_; ++x) {
      const auto [gray, red, green, blue] = signals(x);
      count += (std::min(std::min(red, green), std::min(blue, gray)) < legality.low) |
               (std::max(std::max(red, green), std::max(blue, gray)) > legality.high);
    }
    tally.count += count;
    for (int x = 0; count > 0 && tally.first == 0; ++x) {
      for (const int32_t signal : signals(x)) {
        if (legality.is_outside(signal))
          tally.add({0, Tally::rank(x, y), legality.code_of(signal)});
      }
    }
  }

  const Survey& survey_;
  const Format& format_;
  Legality legality_;
  int width_;
  int pitch_;
  RowReader reader_;
  uint16_t* rows_;
  uint16_t* sums_;
  uint16_t* alpha_;
  std::array<int, 3 * 3> held_{};
};

void run_survey(const Survey& survey, Workspace& workspace) {
  const Frame& frame = survey.frame;
  const auto planes = map_planes(frame, Access::read);
  const auto scratch =
      workspace.take_per_thread<uint16_t>(Surveyor::kScratchRows * pitch_of(frame));
  const auto totals = workspace.take_per_thread<Survey::Counts>(2);
  for (int thread = 0; thread < workspace.pool.threads(); ++thread) *totals[thread] = {};
  workspace.pool.run_ranges(frame.size.height, grain_for(frame.size.width),
                            [&](int begin, int end, int thread) HWY_ATTR {
                              Surveyor surveyor(survey, planes, scratch[thread]);
                              Survey::Counts counts;
                              for (int y = begin; y < end; ++y) surveyor.survey_row(y, counts);
                              totals[thread]->add(counts);
                            });
  for (int thread = 0; thread < workspace.pool.threads(); ++thread) {
    survey.to.write().add(*totals[thread]);
  }
}

Fingerprint::Row sum_up(In codes, int count) {
  const uint32_t* weights = column_weights();
  uint32_t sum = 0;
  uint32_t hash = 0;
  for (int x = 0; x < count; ++x) {
    sum += codes[x];
    hash += codes[x] * weights[x];
  }
  return {sum, hash};
}

void run_fingerprint(const Fingerprint& print, Workspace& workspace) {
  const Frame& frame = print.frame;
  const auto planes = map_planes(frame, Access::read);
  const int pitch = pitch_of(frame);
  const auto scratch = workspace.take_per_thread<uint16_t>((RowReader::kScratchRows + 1) * pitch);
  auto* rows = reinterpret_cast<Fingerprint::Row*>(print.to->map(Access::write));
  const auto print_rows = [&](int begin, int end, int thread) HWY_ATTR {
    RowReader reader(frame, planes, scratch[thread] + pitch);
    for (int y = begin; y < end; ++y) {
      for (int c = 0; c < visible_components(*frame.format); ++c) {
        const Component& component = frame.format->components[c];
        const int row = y >> component.shift_y;
        if (row << component.shift_y != y) continue;
        reader.read(c, row, false, scratch[thread]);
        rows[Fingerprint::first_row(frame, c) + row] =
            sum_up(scratch[thread], component.samples(frame.size).width);
      }
    }
  };
  workspace.pool.run_ranges(frame.size.height, grain_for(frame.size.width), print_rows);
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_survey);
HWY_EXPORT(run_fingerprint);

void run(const Survey& survey, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_survey)(survey, workspace);
}

void run(const Fingerprint& print, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_fingerprint)(print, workspace);
}

}  // namespace cameo::cpu
#endif
