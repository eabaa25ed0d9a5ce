// Filters a matte along a line, in the tiles that have an edge within reach.
#include <algorithm>

#include "kernels/core/workspace.h"
#include "kernels/ops/composite/commands.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/composite/cpu/filter_matte.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/composite/cpu/fixed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

using Tile = Matte::Tile;
using Kind = FilterMatte::Kind;
constexpr int kTile = Matte::kTile;

// A tile and its margin, which is rounded up to whole tiles across.
class Window {
 public:
  explicit Window(const FilterMatte& filter)
      : matte_(filter.from),
        margin_{round_up(filter.margin().width, kTile), filter.margin().height},
        tiles_(reinterpret_cast<const Tile*>(matte_.tiles->map(Access::read))),
        alphas_(reinterpret_cast<const uint16_t*>(matte_.alphas->map(Access::read))) {}

  ptrdiff_t pitch() const { return kTile + 2 * margin_.width; }
  size_t values() const { return pitch() * (kTile + 2 * margin_.height); }

  // Returns the kind of all its tiles, or else Tile::edge.
  Tile kind_at(int left, int top) const {
    const Size size = matte_.size;
    const Tile kind = tile_at(left, top);
    for (int y = std::max(top - margin_.height, 0) / kTile * kTile;
         y < std::min(top + kTile + margin_.height, size.height); y += kTile) {
      for (int x = std::max(left - margin_.width, 0);
           x < std::min(left + kTile + margin_.width, size.width); x += kTile) {
        if (tile_at(x, y) != kind) return Tile::edge;
      }
    }
    return kind;
  }

  // Returns where the tile's first pixel lies among the values.
  const uint16_t* read(int left, int top, uint16_t* values) const {
    const Size size = matte_.size;
    const int first = std::max(left - margin_.width, 0);
    const int end = std::min(left + kTile + margin_.width, size.width);
    for (int i = 0; i < kTile + 2 * margin_.height; ++i) {
      const int y = std::clamp(top - margin_.height + i, 0, size.height - 1);
      uint16_t* row = values + i * pitch();
      uint16_t* inside = row + (first - (left - margin_.width));
      for (int x = first; x < end; x += kTile) {
        if (const Tile kind = tile_at(x, y); kind == Tile::edge) {
          std::copy_n(alphas_ + matte_.alpha_index(x, y), kTile, inside + (x - first));
        } else {
          std::fill_n(inside + (x - first), kTile, kind == Tile::person ? Matte::kFull : 0);
        }
      }
      std::fill(row, inside, *inside);
      std::fill(inside + (end - first), row + pitch(), inside[end - first - 1]);
    }
    return values + margin_.height * pitch() + margin_.width;
  }

 private:
  Tile tile_at(int x, int y) const {
    return tiles_[y / kTile * matte_.tile_count().width + x / kTile];
  }

  const Matte& matte_;
  Size margin_;
  const Tile* tiles_;
  const uint16_t* alphas_;
};

template <Kind kKind>
void filter_tile(const FilterMatte& filter, const uint16_t* from, ptrdiff_t pitch, uint16_t* to) {
  const Ints d;
  const hn::RebindToFloat<Ints> floats;
  const ptrdiff_t step = filter.step_y * pitch + filter.step_x;
  const auto join = [](auto a, auto b) HWY_ATTR {
    return kKind == Kind::mean    ? hn::Add(a, b)
           : kKind == Kind::least ? hn::Min(a, b)
                                  : hn::Max(a, b);
  };
  const int weights = kKind == Kind::mean ? filter.weights() : FilterMatte::kStep;
  const auto reciprocal = hn::Set(floats, 1.0F / static_cast<float>(weights));
  for (int i = 0; i < Matte::kTileAlphas; i += kLanes) {
    const uint16_t* centre = from + i / kTile * pitch + i % kTile;
    const auto pair = [&](int t) HWY_ATTR {
      return join(load_ints(centre - t * step), load_ints(centre + t * step));
    };
    auto inner = load_ints(centre);
    for (int t = 1; t <= filter.whole(); ++t) inner = join(inner, pair(t));
    const auto more = hn::Sub(join(inner, pair(filter.whole() + 1)), inner);
    const auto sum = hn::Add(hn::Add(hn::Mul(inner, hn::Set(d, FilterMatte::kStep)),
                                     hn::Mul(more, hn::Set(d, filter.part()))),
                             hn::Set(d, weights / 2));
    // The nearest whole number to this estimate is the quotient, or one more.
    const auto nearest = hn::NearestInt(hn::Mul(hn::ConvertTo(floats, sum), reciprocal));
    store_narrow(
        hn::Add(nearest, hn::VecFromMask(d, hn::Gt(hn::Mul(nearest, hn::Set(d, weights)), sum))),
        to + i);
  }
}

Tile kind_of(const uint16_t* alphas, Size used) {
  uint16_t any = 0;
  uint16_t all = Matte::kFull;
  for (int y = 0; y < used.height; ++y) {
    for (int x = 0; x < used.width; ++x) {
      any |= alphas[y * kTile + x];
      all &= alphas[y * kTile + x];
    }
  }
  return any == 0 ? Tile::background : all == Matte::kFull ? Tile::person : Tile::edge;
}

void run_filter(const FilterMatte& filter, Workspace& workspace) {
  const Matte& matte = filter.to;
  const Size count = matte.tile_count();
  const Window window(filter);
  auto* tiles = reinterpret_cast<Tile*>(matte.tiles->map(Access::write));
  auto* alphas = reinterpret_cast<uint16_t*>(matte.alphas->map(Access::write));
  const auto values = workspace.take_per_thread<uint16_t>(window.values());
  const auto run_tile = filter.kind == Kind::mean    ? filter_tile<Kind::mean>
                        : filter.kind == Kind::least ? filter_tile<Kind::least>
                                                     : filter_tile<Kind::largest>;
  workspace.pool.run(count.height, [&](int row, int thread) HWY_ATTR {
    const int top = row * kTile;
    for (int column = 0; column < count.width; ++column) {
      const int left = column * kTile;
      Tile& tile = tiles[row * count.width + column] = window.kind_at(left, top);
      if (tile != Tile::edge) continue;
      uint16_t* to = alphas + matte.alpha_index(left, top);
      run_tile(filter, window.read(left, top, values[thread]), window.pitch(), to);
      tile = kind_of(
          to, {std::min(kTile, matte.size.width - left), std::min(kTile, matte.size.height - top)});
    }
  });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

CAMEO_EXPORT_KERNEL(FilterMatte, run_filter)
