#include "kernels/vision/matte/refiner.h"

#include <algorithm>
#include <cmath>

namespace cameo::vision {

// For now it enlarges bilinearly, on the host.
Matte Refiner::refine(const Frame& frame, std::span<const Mask> masks,
                      std::vector<Command>& commands) {
  Matte matte{frame.size, nullptr, nullptr, union_.stretched(masks, frame.size, commands)};
  matte.tiles = tiles_.reserve(backend_, matte.tile_bytes());
  matte.shares = shares_.reserve(backend_, matte.share_bytes());
  backend_.submit(commands);
  commands.clear();

  const Size size = matte.coarse.size;
  const float* coarse = matte.coarse.buffer->read_floats();
  auto* tiles = reinterpret_cast<Matte::Tile*>(matte.tiles->map(Access::write));
  auto* shares = reinterpret_cast<uint16_t*>(matte.shares->map(Access::write));
  for (int y = 0; y < frame.size.height; ++y) {
    const Tap down = Axis::stretch(size.height, frame.size.height).tap(y);
    for (int x = 0; x < frame.size.width; ++x) {
      const Tap across = Axis::stretch(size.width, frame.size.width).tap(x);
      const auto row = [&](int index) {
        return std::lerp(clamp_share(coarse[index * size.width + across.first]),
                         clamp_share(coarse[index * size.width + across.second]), across.weight);
      };
      const auto share = static_cast<uint16_t>(
          std::lround(Matte::kFull * std::lerp(row(down.first), row(down.second), down.weight)));
      shares[y * matte.pitch() + x] = share;
      const Matte::Tile kind = share == 0              ? Matte::Tile::background
                               : share == Matte::kFull ? Matte::Tile::person
                                                       : Matte::Tile::edge;
      Matte::Tile& tile = tiles[y / Matte::kTile * matte.tile_count().width + x / Matte::kTile];
      const bool first = x % Matte::kTile == 0 && y % Matte::kTile == 0;
      tile = first || tile == kind ? kind : Matte::Tile::edge;
    }
  }
  return matte;
}

}  // namespace cameo::vision
