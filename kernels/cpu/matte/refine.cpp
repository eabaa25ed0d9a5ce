// Sorts a matte's tiles, and computes the shares of those on an edge.
#include "kernels/core/commands/matte_constants.h"
#include "kernels/cpu/matte/kernels.h"
#include "kernels/cpu/prefetch.h"
#include "kernels/cpu/slots.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matte/refine.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/cpu/matte/stretch-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTile = Matte::kTile;
static_assert(kTile % kLanes == 0);

// Neighbouring edge tiles are shaded together, up to this many pixels across.
constexpr int kRun = 8 * kTile;

// The rows of a source that a run reads, stretched to its pixels. Since a run's rows go downwards,
// the latest even and odd ones are enough.
class RowPair {
 public:
  struct Mixed {
    const float* upper;
    const float* lower;
    float weight;

    HWY_INLINE hn::Vec<Floats> at(int x) const {
      const Floats d;
      return mix(hn::Load(d, upper + x), hn::Load(d, lower + x), hn::Set(d, weight));
    }
  };

  // Calls make(row, to) for each row that is not here yet.
  template <class Make>
  HWY_INLINE Mixed mixed(const Tap& tap, const Make& make) {
    for (const int row : {tap.first, tap.second}) {
      if (std::exchange(held_[row & 1], row) != row) make(row, rows_[row & 1]);
    }
    return {rows_[tap.first & 1], rows_[tap.second & 1], tap.weight};
  }

 private:
  HWY_ALIGN float rows_[2][kRun];
  int held_[2] = {-1, -1};
};

// Every `step`th code as a float, for whole vectors.
template <class Code>
HWY_INLINE void pick_codes(const Code* slots, int step, int count, float* HWY_RESTRICT to) {
  const hn::Rebind<Code, Floats> dh;
  hn::Vec<decltype(dh)> codes[4];
  for (int x = 0; x < count; x += kLanes, slots += step * kLanes) {
    if (step == 1) {
      codes[0] = hn::LoadU(dh, slots);
    } else if (step == 2) {
      hn::LoadInterleaved2(dh, slots, codes[0], codes[1]);
    } else if (step == 3) {
      hn::LoadInterleaved3(dh, slots, codes[0], codes[1], codes[2]);
    } else {
      hn::LoadInterleaved4(dh, slots, codes[0], codes[1], codes[2], codes[3]);
    }
    hn::StoreU(hn::ConvertTo(Floats(), hn::PromoteTo(Ints(), codes[0])), Floats(), to + x);
  }
}

// Moves the codes towards those that are held, by up to `calm`, and holds the result.
HWY_INLINE void denoise(hn::Vec<Floats> (&codes)[3], hn::Vec<Floats> calm, uint16_t* held,
                        size_t pitch) {
  const Floats d;
  const hn::Rebind<uint16_t, Floats> dh;
  hn::Vec<Floats> earlier[3];
  auto change = hn::Zero(d);
  for (int c = 0; c < 3; ++c) {
    earlier[c] = hn::ConvertTo(d, hn::PromoteTo(Ints(), hn::LoadU(dh, held + c * pitch)));
    change = hn::Max(change, hn::AbsDiff(codes[c], earlier[c]));
  }
  const auto per_grain = hn::Set(d, 1 / (matte::kGrain * Matte::kFull));
  const auto kept =
      hn::Mul(calm, clamp_shares(d, hn::NegMulAdd(change, per_grain, hn::Set(d, 2.0F))));
  for (int c = 0; c < 3; ++c) {
    const auto whole = hn::NearestInt(mix(codes[c], earlier[c], kept));
    hn::StoreU(hn::DemoteTo(dh, whole), dh, held + c * pitch);
    codes[c] = hn::ConvertTo(d, whole);
  }
}

class Shader {
 public:
  Shader(const Refine& refine, Workspace& workspace)
      : refine_(refine),
        mask_(refine.mask.buffer->read_floats()),
        tiles_(reinterpret_cast<Matte::Tile*>(refine.to.tiles->map(Access::write))),
        shares_(reinterpret_cast<uint16_t*>(refine.to.shares->map(Access::write))),
        reads_(workspace.take<Refine::Reads>(refine.to.tile_count().width)),
        lows_(workspace.take_per_thread<float>(refine.mask.size.width + 1)),
        highs_(workspace.take_per_thread<float>(refine.mask.size.width + 1)),
        mask_row_(workspace.take_per_thread<float>(refine.mask.size.width + 1)),
        slots_(workspace.take_per_thread<uint16_t>(4 * (kRun + 2 * kLanes))) {
    for (int x = 0; x < refine.to.tile_count().width; ++x) reads_[x] = refine.column_reads(x);
    const Crop& area = refine.area;
    const auto columns = [&](const Axis& axis, int origin) {
      const Columns made(refine.to.pitch(), workspace);
      made.fill(axis, origin, area.left / kTile * kTile,
                round_up(area.left + area.size.width, kTile));
      return made;
    };
    mask_columns_ = columns(refine.across(refine.mask.size), area.left);
    if (refine.strength <= 0) return;
    codes_ = reinterpret_cast<uint16_t*>(refine.codes->map(Access::write));
    if (refine.earlier_tiles) {
      earlier_tiles_ = reinterpret_cast<Matte::Tile*>(refine.earlier_tiles->map(Access::read));
    }
    cell_columns_ = columns(refine.across(refine.cells()), area.left);
    for (int c = 0; c < 3; ++c) code_columns_[c] = columns(Refine::samples_x(refine.frame, c), 0);
    for (int parity = 0; parity < refine.fields(); ++parity) {
      const Frame field = refine.field(parity);
      fields_[parity] = {
          map_planes(field, Access::read),
          {Refine::samples_y(field, 0), Refine::samples_y(field, 1), Refine::samples_y(field, 2)},
          fit_terms(refine, parity, workspace)};
    }
  }

  void run(int tile_row, int thread) const {
    const int count = refine_.to.tile_count().width;
    Matte::Tile* tiles = tiles_ + tile_row * count;
    sort_tiles(tile_row, thread, tiles);
    if (std::find(tiles, tiles + count, Matte::Tile::edge) == tiles + count) return;
    const std::array<RowTaps, kTile> taps = taps_of(tile_row);
    for (int first = 0; first < count;) {
      int end = first;
      while (end < count && end - first < kRun / kTile && tiles[end] == Matte::Tile::edge) ++end;
      if (end > first) prefetch_run(first * kTile, (end - first) * kTile, tile_row * kTile);
      for (int parity = 0; end > first && parity < refine_.fields(); ++parity) {
        shade(first * kTile, (end - first) * kTile, tile_row * kTile, parity, taps, thread);
      }
      first = std::max(end, first + 1);
    }
  }

 private:
  struct Field {
    std::array<Rows, kMaxPlanes> planes;
    std::array<Axis, 3> down;
    CellPlanes terms;
  };

  struct RowTaps {
    bool inside;
    Tap mask;
    Tap cells;
    std::array<Tap, 3> codes;
  };

  void sort_tiles(int tile_row, int thread, Matte::Tile* tiles) const {
    const Floats d;
    const Refine::Reads down = refine_.row_reads(tile_row);
    const int width = refine_.mask.size.width;
    float* lows = lows_[thread];
    float* highs = highs_[thread];
    std::fill_n(lows, width, 1.0F);
    std::fill_n(highs, width, 0.0F);
    for (int y = down.first; y <= down.last; ++y) {
      mix_shares(mask_ + y * width, mask_ + y * width, 0, width, mask_row_[thread]);
      for (int x = 0; x < width; x += kLanes) {
        const auto shares = hn::LoadU(d, mask_row_[thread] + x);
        hn::StoreU(hn::Min(shares, hn::LoadU(d, lows + x)), d, lows + x);
        hn::StoreU(hn::Max(shares, hn::LoadU(d, highs + x)), d, highs + x);
      }
    }
    for (int tile = 0; tile < refine_.to.tile_count().width; ++tile) {
      const Refine::Reads& across = reads_[tile];
      float low = across.beyond || down.beyond ? 0 : 1;
      float high = 0;
      for (int x = across.first; x <= across.last; ++x) {
        low = std::min(low, lows[x]);
        high = std::max(high, highs[x]);
      }
      const Matte::Tile touched = low >= 1 - matte::kSure ? Matte::Tile::person : Matte::Tile::edge;
      tiles[tile] = high <= matte::kSure ? Matte::Tile::background : touched;
    }
  }

  std::array<RowTaps, kTile> taps_of(int tile_row) const {
    std::array<RowTaps, kTile> rows{};
    for (int i = 0; i < kTile; ++i) {
      const int y = tile_row * kTile + i;
      const int v = y - refine_.area.top;
      RowTaps& row = rows[i];
      row.inside = v >= 0 && v < refine_.area.size.height;
      row.mask = refine_.down(refine_.mask.size).tap(v);
      if (refine_.strength <= 0) continue;
      row.cells = refine_.down(refine_.cells()).tap(v);
      for (int c = 0; c < 3; ++c) {
        row.codes[c] = fields_[y % refine_.fields()].down[c].tap(y / refine_.fields());
      }
    }
    return rows;
  }

  static HWY_INLINE void stretch_row(const float* row, int skipped, const Columns& columns,
                                     int left, int width, float* to) {
    for (int x = 0; x < width; x += kLanes) {
      hn::Store(stretch(row, skipped, columns, left + x), Floats(), to + x);
    }
  }

  void stretch_mask(int y, int left, int width, int thread, float* to) const {
    const int first = mask_columns_.first[left];
    const int end = std::min(mask_columns_.first[left + width - 1] + 2, refine_.mask.size.width);
    const float* row = mask_ + y * refine_.mask.size.width + first;
    mix_shares(row, row, 0, end - first, mask_row_[thread]);
    stretch_row(mask_row_[thread], first, mask_columns_, left, width, to);
    const Crop& area = refine_.area;
    std::fill(to, to + std::max(area.left - left, 0), 0.0F);
    std::fill(to + std::min(area.left + area.size.width - left, width), to + width, 0.0F);
  }

  void stretch_codes(const Field& field, int c, int y, int left, int width, int thread,
                     float* to) const {
    const Format& format = *refine_.frame.format;
    const Component& component = format.components[c];
    const Columns& columns = code_columns_[c];
    const int first = columns.first[left];
    const int samples = component.samples(refine_.frame.size).width;
    const int needed = columns.first[left + width - 1] + 2 - first;
    const uint8_t* row = field.planes[component.plane][y];
    const int slot = component.offset + first * component.step;
    const bool subsampled = component.shift_x != 0;
    float picked[kRun + 2 * kLanes];
    float* codes = subsampled ? picked : to;
    const int count = subsampled ? needed : width;
    if (format.packing == Packing::bytes && first + round_up(count, kLanes) < samples) {
      pick_codes(row + slot, component.step, count, codes);
    } else {
      const int slots = (std::min(needed, samples - first) - 1) * component.step + 1;
      unpack_slots(format.packing, row, slot, slots, slots_[thread]);
      pick_codes(slots_[thread], component.step, count, codes);
    }
    if (subsampled) stretch_row(picked, first, columns, left, width, to);
  }

  void prefetch_run(int left, int width, int top) const {
    constexpr int kUnaligned = 32;  // A run may start in the middle of a cache line.
    const Format& format = *refine_.frame.format;
    const size_t pitch = refine_.to.pitch();
    const int end = std::min(left + width, refine_.to.size.width);
    for (int y = top; y < std::min(top + kTile, refine_.to.size.height); ++y) {
      prefetch(shares_ + y * pitch + left, 2 * width + kUnaligned);
      for (int c = 0; codes_ != nullptr && c < 3; ++c) {
        prefetch(codes_ + (3 * y + c) * pitch + left, 2 * width + kUnaligned);
        const Component& part = format.components[c];
        const int from = bytes_of_slots(format.packing, (left >> part.shift_x) * part.step);
        const int to = bytes_of_slots(format.packing, ((end - 1) >> part.shift_x) * part.step + 1);
        const Rows rows = fields_[y % refine_.fields()].planes[part.plane];
        prefetch(rows[y / refine_.fields() >> part.shift_y] + from, to - from + kUnaligned);
      }
    }
  }

  // One field's rows of a run of tiles.
  void shade(int left, int width, int top, int parity, const std::array<RowTaps, kTile>& taps,
             int thread) const {
    const Floats d;
    const hn::Rebind<uint16_t, Floats> dh;
    const Field& field = fields_[parity];
    const float strength = refine_.strength;
    const float scale = refine_.code_scale();
    const size_t pitch = refine_.to.pitch();
    const int first_tile = top / kTile * refine_.to.tile_count().width + left / kTile;
    RowPair mask_rows;
    RowPair term_rows[Refine::kTerms + 1];
    RowPair code_rows[3];
    for (int y = parity; y < std::min(kTile, refine_.to.size.height - top); y += refine_.fields()) {
      uint16_t* out = shares_ + (top + y) * pitch + left;
      if (!taps[y].inside) {
        std::fill_n(out, width, 0);
        continue;
      }
      const RowPair::Mixed mask = mask_rows.mixed(taps[y].mask, [&](int row, float* to) HWY_ATTR {
        stretch_mask(row, left, width, thread, to);
      });
      std::array<RowPair::Mixed, Refine::kTerms + 1> terms{};
      std::array<RowPair::Mixed, 3> codes{};
      for (int i = 0; strength > 0 && i <= Refine::kTerms; ++i) {
        terms[i] = term_rows[i].mixed(taps[y].cells, [&](int row, float* to) HWY_ATTR {
          stretch_row(field.terms.row(i, row), 0, cell_columns_, left, width, to);
        });
      }
      for (int c = 0; strength > 0 && c < 3; ++c) {
        codes[c] = code_rows[c].mixed(taps[y].codes[c], [&](int row, float* to) HWY_ATTR {
          stretch_codes(field, c, row, left, width, thread, to);
        });
      }
      for (int x = 0; x < width; x += kLanes) {
        auto share = mask.at(x);
        if (strength > 0) {
          hn::Vec<Floats> colour[3];
          for (int c = 0; c < 3; ++c) colour[c] = hn::Mul(codes[c].at(x), hn::Set(d, scale));
          const bool known = earlier_tiles_ != nullptr &&
                             earlier_tiles_[first_tile + x / kTile] == Matte::Tile::edge;
          denoise(colour, known ? terms[Refine::kTerms].at(x) : hn::Zero(d),
                  codes_ + 3 * pitch * (top + y) + left + x, pitch);
          auto added = hn::Zero(d);
          for (int c = 0; c < 3; ++c) added = hn::MulAdd(terms[c].at(x), colour[c], added);
          added = hn::MulAdd(added, hn::Set(d, 1 / scale),
                             hn::MulAdd(terms[4].at(x), share, terms[3].at(x)));
          const float ramp = matte::kUnsure - matte::kSure;
          const auto doubt = hn::Min(share, hn::Sub(hn::Set(d, 1.0F), share));
          const auto gate = clamp_shares(
              d, hn::MulAdd(doubt, hn::Set(d, 1 / ramp), hn::Set(d, -matte::kSure / ramp)));
          share = hn::MulAdd(added, hn::Mul(gate, hn::Set(d, strength)), share);
        }
        share = clamp_shares(d, hn::MulAdd(share, hn::Set(d, matte::kSteepness),
                                           hn::Set(d, (1 - matte::kSteepness) / 2)));
        hn::StoreU(hn::DemoteTo(dh, hn::NearestInt(hn::Mul(share, hn::Set(d, Matte::kFull)))), dh,
                   out + x);
      }
    }
  }

  const Refine& refine_;
  const float* mask_;
  Matte::Tile* tiles_;
  uint16_t* shares_;
  uint16_t* codes_ = nullptr;
  const Matte::Tile* earlier_tiles_ = nullptr;
  Refine::Reads* reads_;
  Workspace::PerThread<float> lows_, highs_, mask_row_;
  Workspace::PerThread<uint16_t> slots_;
  Columns mask_columns_, cell_columns_;
  std::array<Columns, 3> code_columns_;
  std::array<Field, 2> fields_{};
};

void run_refine(const Refine& refine, Workspace& workspace) {
  const Shader shader(refine, workspace);
  workspace.pool.run(refine.to.tile_count().height,
                     [&](int tile_row, int thread) HWY_ATTR { shader.run(tile_row, thread); });
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_refine);

void run(const Refine& refine, Workspace& workspace) {
  HWY_DYNAMIC_DISPATCH(run_refine)(refine, workspace);
}

}  // namespace cameo::cpu
#endif
