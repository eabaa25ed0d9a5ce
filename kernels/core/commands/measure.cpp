#include "kernels/core/commands/measure.h"

#include <cmath>

#include "kernels/core/error.h"

namespace cameo {

uint16_t load_padded_slot(Packing packing, const uint8_t* row, int index) {
  unsigned padding = 0;
  if (packing == Packing::low_bits) padding = row[2 * index + 1] >> 2U;
  if (packing == Packing::high_bits) padding = row[2 * index] & 0x3fU;
  if (packing == Packing::v210) padding = row[index / 3 * 4 + 3] >> 6U;
  return load_slot(packing, row, index) | padding << 10U;
}

Legality::Legality(const FrameInfo& info) : most_code(info.format->max_code()) {
  const Format& format = *info.format;
  if (info.colorimetry.full_range || format.family == Family::rgb) return;
  const int scale = 1 << (format.depth - 8);
  least_code = scale;
  most_code -= scale;
  shift = 23 - format.depth;  // The finest step at which no signal overflows.
  low = 5 * scale * kGain << shift;
  high = 246 * scale * kGain << shift;
  if (format.family == Family::gray) return;

  const Levels levels = levels_of(format, info.colorimetry);
  const double kr = info.colorimetry.kr;
  const double kb = info.colorimetry.kb;
  const auto fixed = [&](double factor) {
    return static_cast<int32_t>(
        std::lround(std::ldexp(factor * levels.luma_span / levels.chroma_span, shift)));
  };
  neutral = 128 * scale * kGain;
  red_v = fixed(2 * (1 - kr));
  green_u = fixed(-2 * kb * (1 - kb) / (1 - kr - kb));
  green_v = fixed(-2 * kr * (1 - kr) / (1 - kr - kb));
  blue_u = fixed(2 * (1 - kb));
}

int32_t Legality::code_of(int32_t signal) const {
  constexpr int kGainBits = 6;
  return (signal < low ? signal : signal + (kGain << shift) - 1) >> (shift + kGainBits);
}

void Survey::check() const {
  frame.check();
  to.check();
  require(!frame.interlaced, "a survey takes one field at a time");
}

int Fingerprint::first_row(const FrameInfo& info, int component) {
  int rows = 0;
  for (int c = 0; c < component; ++c) rows += info.format->components[c].samples(info.size).height;
  return rows;
}

void Fingerprint::check() const {
  frame.check();
  check_range(to, 0, bytes(frame));
}

void CountChanges::check() const {
  require(before && after && before->size() == after->size() && after->size() % 4 == 0,
          "buffers cannot be compared");
  to.check();
}

void SurveyMask::check() const {
  check_mask(mask);
  to.check();
}

void count_changes(const CountChanges& changes) {
  const auto* before = reinterpret_cast<const uint32_t*>(changes.before->map(Access::read));
  const auto* after = reinterpret_cast<const uint32_t*>(changes.after->map(Access::read));
  const size_t words = changes.after->size() / sizeof(uint32_t);
  uint32_t count = 0;
  for (size_t i = 0; i < words; ++i) count += before[i] != after[i] ? 1 : 0;
  changes.to.write() += count;
}

void survey_mask(const SurveyMask& survey) {
  const float* shares = survey.mask.buffer->read_floats();
  SurveyMask::Counts counts = survey.to.read();
  for (int64_t i = 0; i < survey.mask.size.area(); ++i) {
    // Bits order as their floats do, and comparing them vectorises.
    const auto bits = std::bit_cast<uint32_t>(shares[i]);
    const uint32_t magnitude = bits & 0x7fffffffU;
    const bool finite = magnitude < 0x7f800000U;
    const uint32_t most = bits == magnitude ? std::bit_cast<uint32_t>(1 + SurveyMask::kSlack)
                                            : std::bit_cast<uint32_t>(SurveyMask::kSlack);
    counts.not_finite += finite ? 0 : 1;
    counts.out_of_range += finite && magnitude > most ? 1 : 0;
    counts.positive += bits - 1 < 0x7f800000U ? 1 : 0;
  }
  survey.to.write() = counts;
}

}  // namespace cameo
