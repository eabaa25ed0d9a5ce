// Makes a level of a pyramid.
#include "kernels/core/workspace.h"
#include "kernels/ops/composite/commands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/composite/cpu/reduce.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/composite/cpu/cell_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// Each sum is of `count` codes, and the last of `last_count`.
template <class Code>
void store_means(const float* sums, int cells, int count, int last_count, Code* HWY_RESTRICT to) {
  const Floats d;
  // It is a little too large, so that a half never rounds down, and too little to move another
  // mean.
  const auto scale = hn::Set(d, (1 + 0x1p-21F) / count);
  int x = 0;
  for (; x + kLanes <= cells; x += kLanes) {
    store_narrow(nearest(hn::Mul(hn::LoadU(d, sums + x), scale)), to + x);
  }
  for (x = std::min(x, cells - 1); x < cells; ++x) {
    const int codes = x == cells - 1 ? last_count : count;
    to[x] = static_cast<Code>((static_cast<int>(sums[x]) + codes / 2) / codes);
  }
}

void run_reduce(const Reduce& reduce, Workspace& workspace) {
  const Format& format = *reduce.to.format;
  const Size size = format.components[0].samples(reduce.to.size);
  const CellSums sums(reduce.from, {reduce.side(), reduce.side()}, workspace);
  const auto planes = map_planes(reduce.to, Access::write);
  const auto run_rows = [&](int begin, int end, int thread) HWY_ATTR {
    for (int y = begin; y < end; ++y) {
      for (int c = 0; c < format.component_count; ++c) prefetch(planes[c][y], planes[c].stride);
      const float* row = sums.sum_row(y, thread);
      for (int c = 0; c < format.component_count; ++c, row += sums.pitch()) {
        const auto store = [&](auto* to) HWY_ATTR {
          const int rows = sums.rows(c, y);
          store_means(row, size.width, rows * sums.columns(c), rows * sums.last_columns(c), to);
        };
        if (format.packing == Packing::bytes) {
          store(planes[c][y]);
        } else {
          store(reinterpret_cast<uint16_t*>(planes[c][y]));
        }
      }
    }
  };
  const int row_codes = size.width * sums.columns(0) * sums.rows(0, 0);
  workspace.pool.run_ranges(size.height, grain_for(row_codes), run_rows);
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_KERNEL(Reduce, run_reduce)
