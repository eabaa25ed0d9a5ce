// Reduces a frame to weighted cells: down the columns, and then across by halves.
#include "kernels/cpu/composite/components.h"
#include "kernels/cpu/composite/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/composite/shrink.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/composite/fixed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

void sum_bytes(const Rows plane, int top, int bottom, int ahead, int count,
               uint16_t* HWY_RESTRICT sums) {
  const Halves d;
  const hn::Rebind<uint8_t, Halves> d8;
  constexpr int kStep = 2 * kWords;
  // The last step overlaps the one before it.
  for (int next = 0; next < count; next += kStep) {
    const int i = std::min(next, count - kStep);
    auto left = hn::Zero(d);
    auto right = hn::Zero(d);
    for (int y = top; y <= bottom; ++y) {
      hwy::Prefetch(plane[y + ahead] + i);
      left = hn::Add(left, hn::PromoteTo(d, hn::LoadU(d8, plane[y] + i)));
      right = hn::Add(right, hn::PromoteTo(d, hn::LoadU(d8, plane[y] + i + kWords)));
    }
    hn::StoreU(left, d, sums + i);
    hn::StoreU(right, d, sums + i + kWords);
  }
}

// Meanwhile it fetches the rows that are `ahead` of these.
void sum_columns(Packing packing, const Rows& plane, int top, int bottom, int ahead, int count,
                 uint16_t* HWY_RESTRICT codes, uint16_t* HWY_RESTRICT sums) {
  if (packing == Packing::bytes && count >= 2 * kWords) {
    sum_bytes(plane, top, bottom, ahead, count, sums);
    return;
  }
  const Halves d;
  unpack_slots(packing, plane[top], 0, count, sums);
  for (int y = top + 1; y <= bottom; ++y) {
    unpack_slots(packing, plane[y], 0, count, codes);
    for (int i = 0; i < count; i += kWords) {
      hn::StoreU(hn::Add(hn::LoadU(d, sums + i), hn::LoadU(d, codes + i)), d, sums + i);
    }
  }
}

// Joins each `factor` of `count` values into a float, with zeros after the last of them.
template <class Join>
void reduce(uint16_t* values, int count, int factor, const Join& join, float* to) {
  const Floats d;
  std::fill_n(values + count, Cells::kLongest, uint16_t{0});
  count = round_up(count, factor);
  if (factor == 1) {
    for (int i = 0; i < count; i += kLanes) {
      hn::StoreU(hn::ConvertTo(d, load_ints(values + i)), d, to + i);
    }
    return;
  }
  const hn::RebindToUnsigned<Ints> du;
  count /= 2;
  for (int i = 0; i < count; i += kLanes) {
    const auto pairs = hn::BitCast(du, hn::LoadU(Halves(), values + 2 * i));
    const auto joined = join(hn::BitCast(Ints(), hn::And(pairs, hn::Set(du, 0xffff))),
                             hn::BitCast(Ints(), hn::ShiftRight<16>(pairs)));
    hn::StoreU(hn::ConvertTo(d, joined), d, to + i);
  }
  for (; factor > 2; factor /= 2) {
    count /= 2;
    for (int i = 0; i < count; i += kLanes) {
      const auto low = hn::LoadU(d, to + 2 * i);
      const auto high = hn::LoadU(d, to + 2 * i + kLanes);
      hn::StoreU(join(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)), d, to + i);
    }
  }
}

// Shrink::weight().
HWY_INLINE hn::Vec<Floats> weight_of(hn::Vec<Floats> share, hn::Vec<Floats> coarse) {
  const Floats d;
  const auto steep = [&](hn::Vec<Floats> value) HWY_ATTR {
    // Any less is lost beside the floor, and would end as a slow, denormal number.
    auto power = hn::Max(hn::Sub(hn::Set(d, 1.0F), value), hn::Set(d, 1.0F / 128));
    for (int i = 0; i < 3; ++i) power = hn::Mul(power, power);
    return power;
  };
  const auto margin = hn::MulAdd(steep(coarse), hn::Set(d, 1 - Shrink::kNearPerson),
                                 hn::Set(d, Shrink::kNearPerson));
  return hn::MulAdd(steep(share), margin, hn::Set(d, Shrink::kFloor));
}

// The weights of a row of cells.
class Weigher {
 public:
  Weigher(const Shares& people, const Cells& cells, Workspace& workspace)
      : people_(people),
        matte_(people.matte),
        cells_(cells.grid.size.width),
        cell_width_(cells.cell.width),
        tiles_(reinterpret_cast<const Matte::Tile*>(matte_.tiles->map(Access::read))),
        shares_(reinterpret_cast<const uint16_t*>(matte_.shares->map(Access::read))),
        coarse_(matte_.coarse.buffer->read_floats()),
        lefts_(workspace.take<int32_t>(round_up(cells_, kLanes))),
        rights_(workspace.take<int32_t>(round_up(cells_, kLanes))),
        peaks_(workspace.take_per_thread<uint16_t>(matte_.pitch() + kRowSlack)),
        coarse_peaks_(workspace.take_per_thread<float>(matte_.coarse.size.width)) {
    const int width = matte_.size.width;
    const Axis axis = Axis::stretch(matte_.coarse.size.width, width);
    for (int i = 0; i < round_up(cells_, kLanes); ++i) {
      const int left = std::min(i, cells_ - 1) * cell_width_;
      lefts_[i] = fixed::tap(axis, left).first;
      rights_[i] = fixed::tap(axis, std::min(left + cell_width_, width) - 1).second;
      widest_ = std::max(widest_, rights_[i] - lefts_[i] + 1);
    }
  }

  void weigh(int top, int bottom, int thread, float* weights) const {
    const Floats d;
    find_peaks(top, bottom, peaks_[thread]);
    reduce(
        peaks_[thread], matte_.size.width, cell_width_,
        [](auto a, auto b) HWY_ATTR { return hn::Max(a, b); }, weights);
    const float* coarse = coarse_peaks_[thread];
    find_coarse_peaks(top, bottom, coarse_peaks_[thread]);
    for (int i = 0; i < cells_; i += kLanes) {
      const auto share = hn::Mul(hn::LoadU(d, weights + i), hn::Set(d, 1.0F / (Matte::kFull + 1)));
      auto near = hn::Zero(d);
      for (int step = 0; step < widest_; ++step) {
        const auto columns = hn::Min(hn::Add(hn::LoadU(Ints(), lefts_ + i), hn::Set(Ints(), step)),
                                     hn::LoadU(Ints(), rights_ + i));
        near = hn::Max(near, hn::GatherIndex(d, coarse, columns));
      }
      hn::StoreU(weight_of(share, near), d, weights + i);
    }
  }

 private:
  // The largest share in each column of these rows.
  void find_peaks(int top, int bottom, uint16_t* HWY_RESTRICT peaks) const {
    const TileHalves d;
    const int columns = matte_.tile_count().width;
    const ptrdiff_t pitch = matte_.pitch();
    const int step = people_.row_step;
    const int ahead =
        std::min((bottom - top + 1) * step, matte_.size.height - 1 - people_.row(bottom));
    std::fill_n(peaks, pitch, uint16_t{0});
    for (int first = people_.row(top), end = people_.row(bottom) + 1; first < end;) {
      const int tile_row = first / Matte::kTile;
      const int stop = std::min(end, (tile_row + 1) * Matte::kTile);
      const Matte::Tile* tiles = tiles_ + tile_row * columns;
      for (int x = 0; x < pitch; x += kTileWords) {
        const Matte::Tile tile = tiles[x / Matte::kTile];
        if (tile == Matte::Tile::background) continue;
        auto peak = hn::Set(d, Matte::kFull);
        if (tile == Matte::Tile::edge) {
          peak = hn::LoadU(d, peaks + x);
          for (int y = first; y < stop; y += step) {
            peak = hn::Max(peak, hn::LoadU(d, shares_ + y * pitch + x));
            hwy::Prefetch(shares_ + (y + ahead) * pitch + x);
          }
        }
        hn::StoreU(peak, d, peaks + x);
      }
      first += round_up(stop - first, step);
    }
  }

  void find_coarse_peaks(int top, int bottom, float* HWY_RESTRICT peaks) const {
    const Size size = matte_.coarse.size;
    const Axis axis = Axis::stretch(size.height, matte_.size.height);
    const int first = fixed::tap(axis, people_.row(top)).first;
    const int last = fixed::tap(axis, people_.row(bottom)).second;
    const auto find = [&](auto d, int x) HWY_ATTR {
      auto peak = hn::Zero(d);
      for (ptrdiff_t y = first; y <= last; ++y) {
        peak = hn::Max(peak, clamp_shares(d, hn::LoadU(d, coarse_ + y * size.width + x)));
      }
      hn::StoreU(peak, d, peaks + x);
    };
    int x = 0;
    for (; x + kLanes <= size.width; x += kLanes) find(Floats(), x);
    for (; x < size.width; ++x) find(SomeFloats<1>(), x);
  }

  const Shares& people_;
  const Matte& matte_;
  int cells_;
  int cell_width_;
  const Matte::Tile* tiles_;
  const uint16_t* shares_;
  const float* coarse_;
  int32_t* lefts_;  // The coarse mask's columns under each cell, both included.
  int32_t* rights_;
  int widest_ = 0;
  Workspace::PerThread<uint16_t> peaks_;
  Workspace::PerThread<float> coarse_peaks_;
};

class Shrinker {
 public:
  Shrinker(const Shrink& shrink, Workspace& workspace)
      : format_(*shrink.frame.format),
        size_(shrink.frame.size),
        cell_(shrink.to.cell),
        cells_(shrink.to.grid.size.width),
        pitch_(round_up(size_.width, kLanes) + kRowSlack),
        planes_(map_planes(shrink.frame, Access::read)),
        to_(shrink.to.grid.buffer->write_floats()),
        sums_(workspace.take_per_thread<uint16_t>(4 * pitch_)),
        codes_(workspace.take_per_thread<uint16_t>(4 * pitch_)),
        values_(workspace.take_per_thread<float>(4 * pitch_)) {
    for (int c = 0; c < 3; ++c)
      slots_[c] = format_.layout(format_.components[c].plane).row_slots(size_);
    if (shrink.people) weigher_.emplace(*shrink.people, shrink.to, workspace);
  }

  void run_row(int y, int thread) const {
    const int top = y * cell_.height;
    const int bottom = std::min(top + cell_.height, size_.height) - 1;
    float* values = values_[thread];  // Three rows of sums, and one of weights.
    std::array<float, 3> scales{};
    for (int c = 0; c < 3; ++c) {
      const Component& component = format_.components[c];
      const int first = top >> component.shift_y;
      const int last = bottom >> component.shift_y;
      if (c == 0 || component.plane != format_.components[c - 1].plane) {
        const int ahead = std::min(last - first + 1, component.samples(size_).height - 1 - last);
        sum_columns(format_.packing, planes_[component.plane], first, last, ahead, slots_[c],
                    codes_[thread], sums_[thread]);
      }
      const int samples = sum_cells(component, thread, values + c * pitch_) * (last - first + 1);
      scales[c] = 1 / static_cast<float>(samples);
    }
    float* weights = values + 3 * pitch_;
    if (weigher_) {
      weigher_->weigh(top, bottom, thread, weights);
    } else {
      std::fill_n(weights, cells_, Shrink::weight(0, 0));
    }
    weights[cells_ - 1] *=
        static_cast<float>(size_.width - (cells_ - 1) * cell_.width) / cell_.width;
    store(values, scales, static_cast<float>(bottom - top + 1) / cell_.height,
          to_ + ptrdiff_t{y} * cells_ * 4);
  }

 private:
  // Returns how many columns each sum stands for.
  int sum_cells(const Component& component, int thread, float* totals) const {
    const int count = component.samples(size_).width;
    const int factor = std::max(cell_.width >> component.shift_x, 1);
    reduce(
        split_component(sums_[thread], component, count, codes_[thread]), count, factor,
        [](auto a, auto b) HWY_ATTR { return hn::Add(a, b); }, totals);
    if (cell_.width >> component.shift_x == 0) {
      for (int cell = cells_ - 1; cell > 0; --cell) totals[cell] = totals[cell / 2];
    } else if (count % factor != 0) {
      totals[cells_ - 1] *= static_cast<float>(factor) / static_cast<float>(count % factor);
    }
    return factor;
  }

  void store(const float* values, const std::array<float, 3>& scales, float part, float* to) const {
    const Floats d;
    for (int cell = 0; cell < cells_; cell += kLanes) {
      const auto weight = hn::Mul(hn::LoadU(d, values + 3 * pitch_ + cell), hn::Set(d, part));
      const auto weighted = [&](int c) HWY_ATTR {
        return hn::Mul(weight,
                       hn::Mul(hn::LoadU(d, values + c * pitch_ + cell), hn::Set(d, scales[c])));
      };
      float tail[4 * kLanes];
      const bool whole = cell + kLanes <= cells_;
      hn::StoreInterleaved4(weighted(0), weighted(1), weighted(2), weight, d,
                            whole ? to + 4 * cell : tail);
      if (!whole) std::copy_n(tail, 4 * (cells_ - cell), to + 4 * cell);
    }
  }

  const Format& format_;
  Size size_;
  Size cell_;
  int cells_;
  size_t pitch_;
  std::array<int, 3> slots_{};  // In a row of each component's plane.
  std::array<Rows, kMaxPlanes> planes_;
  float* to_;
  Workspace::PerThread<uint16_t> sums_;
  Workspace::PerThread<uint16_t> codes_;
  Workspace::PerThread<float> values_;
  std::optional<Weigher> weigher_;
};

void run_shrink(const Shrink& shrink, Workspace& workspace) {
  const Shrinker shrinker(shrink, workspace);
  workspace.pool.run_ranges(
      shrink.to.grid.size.height,
      grain_for(static_cast<size_t>(shrink.frame.size.width) * shrink.to.cell.height),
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
