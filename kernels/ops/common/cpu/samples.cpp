#include "kernels/ops/common/cpu/samples.h"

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
  const auto ten_bits = hn::Set(d, kTenBits);
  if constexpr (kPacking == Packing::bytes) {
    hn::StoreU(hn::PromoteTo(d, hn::LoadU(Bytes(), from)), d, codes);
  } else if constexpr (kPacking == Packing::low_bits) {
    hn::StoreU(hn::And(hn::LoadU(d, halves), ten_bits), d, codes);
  } else if constexpr (kPacking == Packing::high_bits) {
    hn::StoreU(hn::ShiftRight<6>(hn::LoadU(d, halves)), d, codes);
  } else {
    hn::Vec<Halves> low;
    hn::Vec<Halves> high;
    hn::LoadInterleaved2(d, halves, low, high);
    const auto middle = hn::Or(hn::ShiftRight<10>(low), hn::ShiftLeft<6>(high));
    hn::StoreInterleaved3(hn::And(low, ten_bits), hn::And(middle, ten_bits),
                          hn::And(hn::ShiftRight<4>(high), ten_bits), d, codes);
  }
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
    cover<kPacking>(
        first, first + count,
        [=](int sample) HWY_ATTR {
          unpack_block<kPacking>(row + bytes_of_samples(kPacking, sample),
                                 codes + (sample - first));
        },
        [=](int sample) HWY_ATTR { codes[sample - first] = load_sample(kPacking, row, sample); });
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
