// Reduces a frame to cells that are weighted by how much background they show.
#include "kernels/core/workspace.h"
#include "kernels/ops/composite/commands.h"
#include "kernels/ops/composite/cpu/components.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/composite/cpu/downsample.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/composite/cpu/cell_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// Downsample::weight().
HWY_INLINE hn::Vec<Floats> weight_of(hn::Vec<Floats> alpha, hn::Vec<Floats> coarse) {
  const Floats d;
  const auto steep = [&](hn::Vec<Floats> value) HWY_ATTR {
    // Any less is lost beside the floor, and would end as a slow, denormal number.
    auto power = hn::Max(hn::Sub(hn::Set(d, 1.0F), value), hn::Set(d, 1.0F / 128));
    for (int i = 0; i < 3; ++i) power = hn::Mul(power, power);
    return power;
  };
  const auto margin = hn::MulAdd(steep(coarse), hn::Set(d, 1 - Downsample::kNearPerson),
                                 hn::Set(d, Downsample::kNearPerson));
  return hn::MulAdd(steep(alpha), margin, hn::Set(d, Downsample::kFloor));
}

// The weights of a row of cells.
class Weigher {
 public:
  Weigher(const Alphas& people, const LowResPlane& cells, Workspace& workspace)
      : people_(people),
        matte_(people.matte),
        cells_(cells.grid.size.width),
        cell_width_(cells.cell.width),
        tiles_(reinterpret_cast<const Matte::Tile*>(matte_.tiles->map(Access::read))),
        alphas_(reinterpret_cast<const uint16_t*>(matte_.alphas->map(Access::read))),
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
    find_alphas(top, bottom, peaks_[thread], weights);
    const float* coarse = coarse_peaks_[thread];
    find_coarse_peaks(top, bottom, coarse_peaks_[thread]);
    for (int i = 0; i < cells_; i += kLanes) {
      const auto alpha = hn::Mul(hn::LoadU(d, weights + i), hn::Set(d, 1.0F / (Matte::kFull + 1)));
      hn::StoreU(weight_of(alpha, coarse_under(coarse, i)), d, weights + i);
    }
  }

 private:
  // The largest of the peaks under each of a vector of cells.
  HWY_INLINE hn::Vec<Floats> coarse_under(const float* peaks, int cell) const {
    const int start = lefts_[cell];
    const auto lefts = hn::Sub(hn::LoadU(Ints(), lefts_ + cell), hn::Set(Ints(), start));
    const auto rights = hn::Sub(hn::LoadU(Ints(), rights_ + cell), hn::Set(Ints(), start));
    const bool near = rights_[cell + kLanes - 1] - start < 2 * kLanes;
    auto peak = hn::Zero(Floats());
    for (int step = 0; step < widest_; ++step) {
      const auto columns = hn::Min(hn::Add(lefts, hn::Set(Ints(), step)), rights);
      peak = hn::Max(
          peak, near ? look_up<2>(peaks + start, columns) : look_up<0>(peaks + start, columns));
    }
    return peak;
  }

  // The largest alpha in each cell. Away from the outline, a vector of cells has only one.
  void find_alphas(int top, int bottom, uint16_t* HWY_RESTRICT peaks, float* alphas) const {
    const int columns = matte_.tile_count().width;
    const int first_row = people_.row(top) / Matte::kTile;
    const int last_row = people_.row(bottom) / Matte::kTile;
    const int span = std::max(kLanes * cell_width_, Matte::kTile);
    const int cells = span / cell_width_;
    for (int left = 0; left < matte_.size.width; left += span, alphas += cells) {
      const int right = std::min(left + span, matte_.size.width);
      const int tiles = divide_up(right - left, Matte::kTile);
      const Matte::Tile* first = tiles_ + first_row * columns + left / Matte::kTile;
      bool even = *first != Matte::Tile::edge;
      for (int row = 0; row <= last_row - first_row; ++row) {
        for (int i = 0; i < tiles; ++i) even &= first[row * columns + i] == *first;
      }
      if (even) {
        const auto alpha = hn::Set(Floats(), *first == Matte::Tile::person ? Matte::kFull : 0);
        for (int i = 0; i < cells; i += kLanes) hn::StoreU(alpha, Floats(), alphas + i);
        continue;
      }
      find_peaks(top, bottom, left, right, peaks);
      reduce(
          peaks, right - left, cell_width_, [](auto a, auto b) HWY_ATTR { return hn::Max(a, b); },
          alphas);
    }
  }

  // The largest alpha in each of these columns.
  void find_peaks(int top, int bottom, int left, int right, uint16_t* HWY_RESTRICT peaks) const {
    const TileHalves d;
    const int step = people_.row_step;
    for (int first = people_.row(top), end = people_.row(bottom) + 1; first < end;) {
      const int tile_row = first / Matte::kTile;
      const int stop = std::min(end, (tile_row + 1) * Matte::kTile);
      const Matte::Tile* tiles = tiles_ + tile_row * matte_.tile_count().width;
      const bool joins = first != people_.row(top);
      for (int x = left; x < right; x += kTileWords) {
        const Matte::Tile tile = tiles[static_cast<unsigned>(x) / Matte::kTile];
        auto peak = joins ? hn::LoadU(d, peaks + x - left) : hn::Zero(d);
        if (tile == Matte::Tile::person) peak = hn::Set(d, Matte::kFull);
        if (tile == Matte::Tile::edge) {
          const uint16_t* alphas = alphas_ + matte_.alpha_index(x, first);
          for (int y = 0; y < stop - first; y += step) {
            peak = hn::Max(peak, hn::LoadU(d, alphas + y * Matte::kTile));
          }
        }
        hn::StoreU(peak, d, peaks + x - left);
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
        peak = hn::Max(peak, clamp_units(d, hn::LoadU(d, coarse_ + y * size.width + x)));
      }
      hn::StoreU(peak, d, peaks + x);
    };
    int x = 0;
    for (; x + kLanes <= size.width; x += kLanes) find(Floats(), x);
    for (; x < size.width; ++x) find(SomeFloats<1>(), x);
  }

  const Alphas& people_;
  const Matte& matte_;
  int cells_;
  int cell_width_;
  const Matte::Tile* tiles_;
  const uint16_t* alphas_;
  const float* coarse_;
  int32_t* lefts_;  // The coarse mask's columns under each cell, both included.
  int32_t* rights_;
  int widest_ = 0;
  Workspace::PerThread<uint16_t> peaks_;
  Workspace::PerThread<float> coarse_peaks_;
};

class Downsampler {
 public:
  Downsampler(const Downsample& downsample, Workspace& workspace)
      : format_(*downsample.frame.format),
        size_(downsample.frame.size),
        cell_(downsample.to.cell),
        cells_(downsample.to.grid.size.width),
        sums_(downsample.frame, cell_, workspace),
        pitch_(sums_.pitch()),
        to_(downsample.to.grid.buffer->write_floats()) {
    if (downsample.people) weigher_.emplace(*downsample.people, downsample.to, workspace);
  }

  void run_row(int y, int thread) const {
    const int top = y * cell_.height;
    const int bottom = std::min(top + cell_.height, size_.height) - 1;
    float* values = sums_.sum_row(y, thread);
    std::array<float, 3> scales{};
    for (int c = 0; c < 3; ++c) {
      even_out(c, values + c * pitch_);
      scales[c] = 1 / static_cast<float>(sums_.columns(c) * sums_.rows(c, y));
    }
    float* weights = values + 3 * pitch_;
    if (weigher_) {
      weigher_->weigh(top, bottom, thread, weights);
    } else {
      std::fill_n(weights, cells_, Downsample::weight(0, 0));
    }
    weights[cells_ - 1] *=
        static_cast<float>(size_.width - (cells_ - 1) * cell_.width) / cell_.width;
    store(values, scales, static_cast<float>(bottom - top + 1) / cell_.height,
          to_ + ptrdiff_t{y} * cells_ * 4);
  }

 private:
  // Makes each cell's sum stand for the same number of columns.
  void even_out(int component, float* totals) const {
    if (cell_.width >> format_.components[component].shift_x == 0) {
      for (int cell = cells_ - 1; cell > 0; --cell) totals[cell] = totals[cell / 2];
    } else {
      totals[cells_ - 1] *=
          static_cast<float>(sums_.columns(component)) / sums_.last_columns(component);
    }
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
  CellSums sums_;
  size_t pitch_;
  float* to_;
  std::optional<Weigher> weigher_;
};

void run_downsample(const Downsample& downsample, Workspace& workspace) {
  const Downsampler downsampler(downsample, workspace);
  workspace.pool.run_ranges(
      downsample.to.grid.size.height,
      grain_for(static_cast<size_t>(downsample.frame.size.width) * downsample.to.cell.height),
      [&](int begin, int end, int thread) HWY_ATTR {
        for (int y = begin; y < end; ++y) downsampler.run_row(y, thread);
      });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_KERNEL(Downsample, run_downsample)
