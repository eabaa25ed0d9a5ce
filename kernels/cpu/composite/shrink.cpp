// Reduces a frame to weighted cells: down the columns in vectors, and then across each cell.
#include <bit>

#include "kernels/cpu/composite/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/composite/shrink.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

void sum_columns(const Rows& plane, int top, int bottom, int bytes, uint16_t* HWY_RESTRICT sums) {
  const hn::ScalableTag<uint16_t> d;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const int whole = bytes - bytes % lanes;
  std::fill_n(sums, bytes, uint16_t{0});
  // Two rows at a time halve the trips to `sums`, and still read the frame in order.
  for (int y = top; y <= bottom; y += 2) {
    const bool pair = y < bottom;
    const uint8_t* upper = plane[y];
    const uint8_t* lower = plane[pair ? y + 1 : y];
    for (int i = 0; i < whole; i += lanes) {
      auto sum = hn::Add(hn::LoadU(d, sums + i), hn::PromoteTo(d, hn::LoadU(d8, upper + i)));
      if (pair) sum = hn::Add(sum, hn::PromoteTo(d, hn::LoadU(d8, lower + i)));
      hn::StoreU(sum, d, sums + i);
    }
    for (int i = whole; i < bytes; ++i) sums[i] += upper[i] + (pair ? lower[i] : 0);
  }
}

// Sums kCount samples, `step` apart, for each of `cells` cells.
template <int kCount>
void sum_cells(const uint16_t* sums, ptrdiff_t step, int cells, int32_t* HWY_RESTRICT totals) {
  for (int cell = 0; cell < cells; ++cell, sums += kCount * step) {
    int32_t total = 0;
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) total += sums[i * step];
    totals[cell] = total;
  }
}

class Shrinker {
 public:
  Shrinker(const Shrink& shrink, Workspace& workspace)
      : shrink_(shrink),
        size_(shrink.frame.size),
        cells_(shrink.to.size.width),
        pitch_(round_up(cells_, kLanes)),
        planes_(map_planes(shrink.frame, Access::read)),
        mask_(shrink.mask.buffer->read_floats()),
        to_(shrink.to.buffer->write_floats()),
        mask_left_(workspace.take<int>(cells_)),
        mask_right_(workspace.take<int>(cells_)),
        sums_(workspace.take_per_thread<uint16_t>(size_t{4} * (size_.width + 1))),
        totals_(workspace.take_per_thread<int32_t>(pitch_)),
        largest_(workspace.take_per_thread<float>(shrink.mask.size.width)),
        values_(workspace.take_per_thread<float>(4 * pitch_)) {
    const Axis axis = Axis::stretch(shrink.mask.size.width, size_.width);
    for (int cell = 0; cell < cells_; ++cell) {
      mask_left_[cell] = axis.tap(cell * shrink.cell).first;
      mask_right_[cell] = axis.tap(std::min((cell + 1) * shrink.cell, size_.width) - 1).second;
    }
  }

  void run_row(int y, int thread) const {
    const int top = y * shrink_.cell;
    const int bottom = std::min(top + shrink_.cell, size_.height) - 1;
    const Format& format = *shrink_.frame.format;
    float* values = values_[thread];  // Three rows of means, and one of weights.
    int summed_plane = -1;
    for (int c = 0; c < 3; ++c) {
      const Component& component = format.components[c];
      const int first = top >> component.shift_y;
      const int last = bottom >> component.shift_y;
      if (component.plane != summed_plane) {
        summed_plane = component.plane;
        sum_columns(planes_[summed_plane], first, last,
                    format.layout(summed_plane).row_bytes(size_), sums_[thread]);
      }
      average(component, last - first + 1, thread, values + c * pitch_);
    }
    weigh(top, bottom, largest_[thread], values + 3 * pitch_);
    store(values, to_ + ptrdiff_t{y} * cells_ * 4);
  }

 private:
  void average(const Component& component, int rows, int thread, float* HWY_RESTRICT means) const {
    const uint16_t* sums = sums_[thread] + component.offset;
    const ptrdiff_t step = component.step;
    const int count = shrink_.cell >> component.shift_x;
    // Cells that are cut by the edge, or narrower than a sample, take the general way.
    const int whole = count > 0 ? size_.width / shrink_.cell : 0;
    if (whole > 0) {
      constexpr std::array kByCount{&sum_cells<1>, &sum_cells<2>, &sum_cells<4>, &sum_cells<8>,
                                    &sum_cells<Shrink::kMaxCell>};
      int32_t* totals = totals_[thread];
      kByCount[std::countr_zero(static_cast<unsigned>(count))](sums, step, whole, totals);
      const float scale = 1 / static_cast<float>(count * rows);
      for (int cell = 0; cell < whole; ++cell)
        means[cell] = static_cast<float>(totals[cell]) * scale;
    }
    for (int cell = whole; cell < cells_; ++cell) {
      const int first = (cell * shrink_.cell) >> component.shift_x;
      const int last = (std::min((cell + 1) * shrink_.cell, size_.width) - 1) >> component.shift_x;
      int total = 0;
      for (int i = first; i <= last; ++i) total += sums[i * step];
      means[cell] = static_cast<float>(total) / static_cast<float>((last - first + 1) * rows);
    }
  }

  void weigh(int top, int bottom, float* HWY_RESTRICT largest, float* HWY_RESTRICT weights) const {
    const int width = shrink_.mask.size.width;
    const Axis axis = Axis::stretch(shrink_.mask.size.height, size_.height);
    std::fill_n(largest, width, 0.0F);
    for (int y = axis.tap(top).first, last = axis.tap(bottom).second; y <= last; ++y) {
      const float* row = mask_ + ptrdiff_t{y} * width;
      // NaN loses the comparison.
      for (int x = 0; x < width; ++x) largest[x] = row[x] > largest[x] ? row[x] : largest[x];
    }
    for (int cell = 0; cell < cells_; ++cell) {
      float share = largest[mask_right_[cell]];
      for (int x = mask_left_[cell]; x < mask_right_[cell]; ++x)
        share = std::max(share, largest[x]);
      weights[cell] = std::min(share, 1.0F);
    }
    const int rows = bottom - top + 1;
    const int cell_size = shrink_.cell;
    const int frame_width = size_.width;
    for (int cell = 0, cells = cells_; cell < cells; ++cell) {
      const int columns = std::min(cell_size, frame_width - cell * cell_size);
      weights[cell] = Shrink::weight(weights[cell]) * static_cast<float>(columns * rows);
    }
  }

  void store(const float* values, float* to) const {
    const Floats d;
    int cell = 0;
    for (; cell + kLanes <= cells_; cell += kLanes) {
      const auto weight = hn::LoadU(d, values + 3 * pitch_ + cell);
      const auto weighted = [&](int c) HWY_ATTR {
        return hn::Mul(weight, hn::LoadU(d, values + c * pitch_ + cell));
      };
      hn::StoreInterleaved4(weighted(0), weighted(1), weighted(2), weight, d,
                            to + ptrdiff_t{cell} * 4);
    }
    for (; cell < cells_; ++cell) {
      const float weight = values[3 * pitch_ + cell];
      for (int c = 0; c < 3; ++c) to[cell * 4 + c] = weight * values[c * pitch_ + cell];
      to[cell * 4 + 3] = weight;
    }
  }

  const Shrink& shrink_;
  Size size_;
  int cells_;
  size_t pitch_;
  std::array<Rows, kMaxPlanes> planes_;
  const float* mask_;
  float* to_;
  int* mask_left_;  // The mask's columns under each cell, both included.
  int* mask_right_;
  Workspace::PerThread<uint16_t> sums_;
  Workspace::PerThread<int32_t> totals_;
  Workspace::PerThread<float> largest_;
  Workspace::PerThread<float> values_;
};

void run_shrink(const Shrink& shrink, Workspace& workspace) {
  const Shrinker shrinker(shrink, workspace);
  workspace.pool.run_ranges(shrink.to.size.height,
                            grain_for(static_cast<size_t>(shrink.frame.size.width) * shrink.cell),
                            [&](int begin, int end, int thread) HWY_ATTR {
                              for (int y = begin; y < end; ++y) shrinker.run_row(y, thread);
                            });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_shrink);

void run(const Shrink& shrink, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_shrink)(shrink, workspace);
}

}  // namespace cameo::cpu
#endif
