#include "kernels/ops/composite/cpu/components.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/composite/cpu/components.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/composite/cpu/fixed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

template <int kStep>
void take_every(const uint16_t* samples, int count, uint16_t* HWY_RESTRICT to) {
  const Halves d;
  for (int i = 0; i < count; i += kWords, samples += ptrdiff_t{kStep} * kWords) {
    hn::Vec<Halves> lanes[4];
    if constexpr (kStep == 2) hn::LoadInterleaved2(d, samples, lanes[0], lanes[1]);
    if constexpr (kStep == 3) hn::LoadInterleaved3(d, samples, lanes[0], lanes[1], lanes[2]);
    if constexpr (kStep == 4)
      hn::LoadInterleaved4(d, samples, lanes[0], lanes[1], lanes[2], lanes[3]);
    hn::StoreU(lanes[0], d, to + i);
  }
}

uint16_t* split(uint16_t* samples, const Component& component, int count, uint16_t* to) {
  if (component.step == 1) return samples;
  constexpr std::array kByStep{&take_every<2>, &take_every<3>, &take_every<4>};
  kByStep[component.step - 2](samples + component.offset, count, to);
  return to;
}

const uint16_t* weave(const PlaneLayout& layout, const std::array<const uint16_t*, 4>& rows,
                      int groups, uint16_t* samples) {
  const Halves d;
  const int count = layout.group_samples;
  std::array<const uint16_t*, 4> from{};
  for (int sample = 0; sample < count; ++sample)
    from[sample] = rows[layout.samples[sample].component];
  if (count == 1) return from[0];

  const bool two_lumas = count == 4 && layout.group_pixels == 2;
  const bool luma_first = layout.samples[0].component == 0;
  for (int i = 0; i < groups; i += kWords) {
    const auto load = [&](int sample) HWY_ATTR { return hn::LoadU(d, from[sample] + i); };
    uint16_t* to = samples + i * count;
    if (count == 2) {
      hn::StoreInterleaved2(load(0), load(1), d, to);
    } else if (count == 3) {
      hn::StoreInterleaved3(load(0), load(1), load(2), d, to);
    } else if (!two_lumas) {
      hn::StoreInterleaved4(load(0), load(1), load(2), load(3), d, to);
    } else {
      hn::Vec<Halves> even;
      hn::Vec<Halves> odd;
      hn::LoadInterleaved2(d, rows[0] + 2 * i, even, odd);
      if (luma_first) {
        hn::StoreInterleaved4(even, load(1), odd, load(3), d, to);
      } else {
        hn::StoreInterleaved4(load(0), even, load(2), odd, d, to);
      }
    }
  }
  return samples;
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(split);
HWY_EXPORT(weave);

uint16_t* split_component(uint16_t* samples, const Component& component, int count, uint16_t* to) {
  return CAMEO_DISPATCH(split)(samples, component, count, to);
}

const uint16_t* weave_components(const PlaneLayout& layout,
                                 const std::array<const uint16_t*, 4>& rows, int groups,
                                 uint16_t* samples) {
  return CAMEO_DISPATCH(weave)(layout, rows, groups, samples);
}

}  // namespace cameo::cpu
#endif
