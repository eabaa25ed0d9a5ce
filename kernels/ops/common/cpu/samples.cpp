#include "kernels/ops/common/cpu/samples.h"

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/common/cpu/samples.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Halves = hn::ScalableTag<uint16_t>;
using Bytes = hn::Rebind<uint8_t, Halves>;

// A block is the samples that one step converts. It starts where a unit of the packing does.
template <Packing kPacking>
constexpr int kUnitSamples = kPacking == Packing::v210 ? 3 : 1;
template <Packing kPacking>
constexpr int kBlockSamples = static_cast<int>(hn::MaxLanes(Halves())) * kUnitSamples<kPacking>;

template <Packing kPacking>
HWY_INLINE void unpack_block(const uint8_t* from, uint16_t* codes) {
  const Halves d;
  const auto* halves = reinterpret_cast<const uint16_t*>(from);
  if constexpr (kPacking == Packing::bytes) {
    hn::StoreU(hn::PromoteTo(d, hn::LoadU(Bytes(), from)), d, codes);
  } else if constexpr (kPacking == Packing::low_bits) {
    hn::StoreU(hn::And(hn::LoadU(d, halves), hn::Set(d, kTenBits)), d, codes);
  } else {
    hn::StoreU(hn::ShiftRight<6>(hn::LoadU(d, halves)), d, codes);
  }
}

// How a vector of samples lies in v210, if its first is sample `phase` of a word. Each 16 bytes
// take four words, each sample takes two of their bytes, and a factor moves it to the top.
template <int kSamples>
struct V210Layout {
  constexpr explicit V210Layout(int phase) {
    for (int i = 0; i < kSamples; ++i) {
      const int first = phase + i / 8 * 8;
      const int k = first % 3 + i % 8;
      words[i / 2] = first / 3 + i % 8 / 2;
      bytes[i] = 0x0100 + 0x0101 * (4 * (k / 3) + k % 3);
      factors[i] = 64 >> (2 * (k % 3));
    }
  }

  std::array<int32_t, kSamples / 2> words{};
  std::array<uint16_t, kSamples> bytes{}, factors{};
};

// Returns false if the run is too short for such vectors. It reads nothing after the run's last
// word.
template <int kSamples>
HWY_INLINE bool unpack_v210(const uint8_t* row, int first, int count, uint16_t* codes) {
  using Layout = V210Layout<kSamples>;
  static constexpr std::array kLayouts{Layout(0), Layout(1), Layout(2)};
  const hn::CappedTag<uint16_t, kSamples> d;
  const hn::Repartition<int32_t, decltype(d)> dw;
  const hn::Repartition<uint8_t, decltype(d)> db;
  const int last_start = divide_up(first + count, 3) - kSamples / 2;
  if (count < kSamples || last_start < 0) return false;
  for (int next = 0; next < count; next += kSamples) {
    const int at = std::min(next, count - kSamples);
    const auto [word, phase] = std::pair((first + at) / 3, (first + at) % 3);
    const Layout& layout = kLayouts[phase];
    const int start = std::min(word, last_start);
    const auto places =
        hn::Min(hn::Add(hn::LoadU(dw, layout.words.data()), hn::Set(dw, word - start)),
                hn::Set(dw, kSamples / 2 - 1));
    const auto words = hn::TableLookupLanes(
        hn::BitCast(dw, hn::LoadU(db, row + ptrdiff_t{4} * start)), hn::IndicesFromVec(dw, places));
    const auto pairs =
        hn::TableLookupBytes(hn::BitCast(d, words), hn::LoadU(d, layout.bytes.data()));
    hn::StoreU(hn::ShiftRight<6>(hn::Mul(pairs, hn::LoadU(d, layout.factors.data()))), d,
               codes + at);
  }
  return true;
}

template <Packing kPacking>
HWY_INLINE void pack_block(const uint16_t* codes, uint8_t* to) {
  const Halves d;
  auto* halves = reinterpret_cast<uint16_t*>(to);
  if constexpr (kPacking == Packing::bytes) {
    const auto values = hn::BitCast(hn::RebindToSigned<Halves>(), hn::LoadU(d, codes));
    hn::StoreU(hn::DemoteTo(Bytes(), values), Bytes(), to);
  } else if constexpr (kPacking == Packing::low_bits) {
    hn::StoreU(hn::LoadU(d, codes), d, halves);
  } else if constexpr (kPacking == Packing::high_bits) {
    hn::StoreU(hn::ShiftLeft<6>(hn::LoadU(d, codes)), d, halves);
  } else {
    hn::Vec<Halves> first;
    hn::Vec<Halves> middle;
    hn::Vec<Halves> last;
    hn::LoadInterleaved3(d, codes, first, middle, last);
    hn::StoreInterleaved2(hn::Or(first, hn::ShiftLeft<10>(middle)),
                          hn::Or(hn::ShiftRight<6>(middle), hn::ShiftLeft<4>(last)), d, halves);
  }
}

// Covers the samples with block(sample) and single(sample). The last block overlaps the one before
// it.
template <Packing kPacking, class Block, class Single>
HWY_INLINE void cover(int first, int end, const Block& block, const Single& single) {
  const int whole_first = round_up(first, kUnitSamples<kPacking>);
  const int last_block = end - end % kUnitSamples<kPacking> - kBlockSamples<kPacking>;
  int sample = first;
  if (last_block >= whole_first) {
    for (; sample < whole_first; ++sample) single(sample);
    for (; sample < last_block; sample += kBlockSamples<kPacking>) block(sample);
    block(last_block);
    sample = last_block + kBlockSamples<kPacking>;
  }
  for (; sample < end; ++sample) single(sample);
}

void unpack_run(Packing packing, const uint8_t* row, int first, int count, uint16_t* codes) {
  with_packing(packing, [=](auto constant) HWY_ATTR {
    constexpr Packing kPacking = decltype(constant)::value;
    const auto single = [=](int sample) HWY_ATTR {
      codes[sample - first] = load_sample(kPacking, row, sample);
    };
    if constexpr (kPacking != Packing::v210) {
      cover<kPacking>(
          first, first + count,
          [=](int sample) HWY_ATTR {
            unpack_block<kPacking>(row + bytes_of_samples(kPacking, sample),
                                   codes + (sample - first));
          },
          single);
    } else {
      if (unpack_v210<hn::MaxLanes(Halves())>(row, first, count, codes)) return;
      if (unpack_v210<8>(row, first, count, codes)) return;
      for (int sample = first; sample < first + count; ++sample) single(sample);
    }
  });
}

void pack_run(Packing packing, const uint16_t* codes, int first, int count, uint8_t* row) {
  with_packing(packing, [=](auto constant) HWY_ATTR {
    constexpr Packing kPacking = decltype(constant)::value;
    cover<kPacking>(
        first, first + count,
        [=](int sample) HWY_ATTR {
          pack_block<kPacking>(codes + (sample - first), row + bytes_of_samples(kPacking, sample));
        },
        [=](int sample) HWY_ATTR { store_sample(kPacking, row, sample, codes[sample - first]); });
  });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "kernels/ops/common/cpu/dispatch.h"

namespace cameo::cpu {

HWY_EXPORT(unpack_run);
HWY_EXPORT(pack_run);

void unpack_samples(Packing packing, const uint8_t* row, int first, int count, uint16_t* codes) {
  CAMEO_DISPATCH(unpack_run)(packing, row, first, count, codes);
}

void pack_samples(Packing packing, const uint16_t* codes, int first, int count, uint8_t* row) {
  CAMEO_DISPATCH(pack_run)(packing, codes, first, count, row);
}

}  // namespace cameo::cpu
#endif
