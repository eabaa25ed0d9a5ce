// Sorts a matte's tiles into background, person and edge.
#include <cstring>

#include "kernels/ops/matte/cpu/refine.h"
#include "kernels/ops/matte/refine_constants.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/matte/cpu/sort_tiles.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/matte/cpu/stretch-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// What a column of the mask holds under a row of tiles. A word has the flags of eight columns.
constexpr int kSomePerson = 1;
constexpr int kSomeBackground = 2;
constexpr int kWordColumns = sizeof(uint64_t);
constexpr uint64_t kEachColumn = 0x0101010101010101;

void flag_columns(const CellPlanes& alphas, int width, const Refine::Reads& down, uint8_t* flags) {
  const Floats d;
  const hn::Rebind<uint8_t, Floats> d8;
  for (int x = 0; x < width; x += kLanes) {
    auto low = hn::Set(d, down.beyond ? 0 : 1);
    auto high = hn::Zero(d);
    for (int y = down.first; y <= down.last; ++y) {
      low = hn::Min(low, hn::LoadU(d, alphas.row(0, y) + x));
      high = hn::Max(high, hn::LoadU(d, alphas.row(0, y) + x));
    }
    const auto flag = [](auto mask, int value) HWY_ATTR {
      return hn::IfThenElseZero(hn::RebindMask(Ints(), mask), hn::Set(Ints(), value));
    };
    const auto both = hn::Or(flag(hn::Gt(high, hn::Set(d, matte::kSure)), kSomePerson),
                             flag(hn::Lt(low, hn::Set(d, 1 - matte::kSure)), kSomeBackground));
    hn::StoreU(hn::DemoteTo(d8, both), d8, flags + x);
  }
}

// The columns under a tile, as whole words and then a part of one.
struct Under {
  int first;
  int last_word;
  uint64_t last_columns;
  uint64_t beyond;

  static Under of(const Refine::Reads& across) {
    const int count = across.last - across.first + 1;
    if (count <= 0) return {};
    const int skipped = (count - 1) / kWordColumns * kWordColumns;
    return {across.first, across.first + skipped,
            ~uint64_t{0} >> static_cast<unsigned>(8 * (kWordColumns - count + skipped)),
            across.beyond ? uint64_t{kSomeBackground} : 0};
  }

  Matte::Tile tile(const uint8_t* flags) const {
    const auto word = [flags](int x) {
      uint64_t value = 0;
      std::memcpy(&value, flags + x, sizeof(value));
      return value;
    };
    uint64_t seen = word(last_word) & last_columns;
    for (int x = first; x < last_word; x += kWordColumns) seen |= word(x);
    if ((seen & kSomePerson * kEachColumn) == 0) return Matte::Tile::background;
    return ((seen | beyond) & kSomeBackground * kEachColumn) == 0 ? Matte::Tile::person
                                                                  : Matte::Tile::edge;
  }
};

CellPlanes run_sort_tiles(const Refine& refine, Workspace& workspace) {
  const Size size = refine.mask.size;
  const float* mask = refine.mask.buffer->read_floats();
  const ptrdiff_t pitch = round_up(size.width + 1, kLanes);
  const CellPlanes alphas{workspace.take<float>(pitch * size.height), pitch, 0};
  workspace.pool.run_ranges(size.height, grain_for(size.width),
                            [&](int begin, int end, int /*thread*/) HWY_ATTR {
                              for (ptrdiff_t y = begin; y < end; ++y) {
                                const float* row = mask + y * size.width;
                                mix_alphas(row, row, 0, size.width, alphas.origin + y * pitch);
                              }
                            });

  const Size count = refine.to.tile_count();
  auto* const tiles = reinterpret_cast<Matte::Tile*>(refine.to.tiles->map(Access::write));
  auto* const under = workspace.take<Under>(count.width);
  for (int x = 0; x < count.width; ++x) under[x] = Under::of(refine.column_reads(x));
  const auto flags = workspace.take_per_thread<uint8_t>(pitch);
  workspace.pool.run_ranges(
      count.height, grain_for(size_t{32} * count.width),
      [&, count](int begin, int end, int thread) HWY_ATTR {
        for (int y = begin; y < end; ++y) {
          const uint8_t* columns = flags[thread];
          flag_columns(alphas, size.width, refine.row_reads(y), flags[thread]);
          std::transform(under, under + count.width, tiles + y * count.width,
                         [columns](const Under& one) { return one.tile(columns); });
        }
      });
  return alphas;
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_sort_tiles);

CellPlanes sort_tiles(const Refine& refine, Workspace& workspace) {
  return CAMEO_DISPATCH(run_sort_tiles)(refine, workspace);
}

}  // namespace cameo::cpu
#endif
