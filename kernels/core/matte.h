// A mask at the frame's own size, which is stored only along the people's outline.
#pragma once

#include "kernels/core/frame.h"

namespace cameo {

// The frame is cut into square tiles. Only an `edge` tile has alphas; the rest of `alphas` holds
// anything.
struct Matte {
  static constexpr int kTile = 16;
  static constexpr int kTileAlphas = kTile * kTile;
  static constexpr uint16_t kFull = 0xffff;
  enum class Tile : uint32_t { background, person, edge };

  Size size;         // The frame's.
  BufferPtr tiles;   // A Tile each, row by row.
  BufferPtr alphas;  // A uint16_t for each pixel, 0 to kFull, tile after tile.
  Grid coarse;       // What it was made from, stretched over the frame.

  Size tile_count() const { return {divide_up(size.width, kTile), divide_up(size.height, kTile)}; }
  int pitch() const { return round_up(size.width, kTile); }
  size_t tile_bytes() const { return sizeof(Tile) * tile_count().area(); }
  size_t alpha_bytes() const { return sizeof(uint16_t) * kTileAlphas * tile_count().area(); }
  size_t alpha_index(unsigned x, unsigned y) const {
    return (size_t{y / kTile} * tile_count().width + x / kTile) * kTileAlphas + y % kTile * kTile +
           x % kTile;
  }
};

}  // namespace cameo
