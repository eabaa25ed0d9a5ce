#include "kernels/ops/trial.h"

#include <cstring>

#include "kernels/ops/families.h"

namespace cameo {

BufferPtr Trial::buffer(size_t size) const {
  BufferPtr result = backend.allocate(size);
  std::memset(result->map(Access::write), 0, size);
  return result;
}

Matte Trial::matte(const Grid& coarse) const {
  Matte result{.size = kFrame, .coarse = coarse};
  result.tiles = buffer(result.tile_bytes());
  result.alphas = buffer(result.alpha_bytes());
  return result;
}

void Trial::keep(std::string name, const Grid& grid, int channels, float tolerance) {
  const Shape shape{grid.size.height, grid.size.width, channels};
  const float* values = grid.buffer->read_floats();
  results.push_back({std::move(name), shape, {values, values + shape.elements()}, tolerance});
}

void Trial::keep(std::string name, const Matte& matte, float tolerance) {
  const auto* tiles = reinterpret_cast<const Matte::Tile*>(matte.tiles->map(Access::read));
  const auto* alphas = reinterpret_cast<const uint16_t*>(matte.alphas->map(Access::read));
  Result result{std::move(name), {matte.size.height, matte.size.width, 1}, {}, tolerance};
  for (int y = 0; y < matte.size.height; ++y) {
    for (int x = 0; x < matte.size.width; ++x) {
      const size_t index = matte.alpha_index(x, y);
      const Matte::Tile tile = tiles[index / Matte::kTileAlphas];
      const float sure = tile == Matte::Tile::person ? 1 : 0;
      result.values.push_back(tile == Matte::Tile::edge ? alphas[index] / float{Matte::kFull}
                                                        : sure);
    }
  }
  results.push_back(std::move(result));
}

void Trial::keep(const Frame& frame, float tolerance) {
  const Format& format = *frame.format;
  for (int index = 0; index < visible_components(format); ++index) {
    const Component& component = format.components[index];
    const Size size = component.samples(frame.size);
    const Rows rows = map_planes(frame, Access::read)[component.plane];
    Result result{text(format.name, ", component ", index),
                  {size.height, size.width, 1},
                  {},
                  tolerance * (1 << (format.depth - 8))};
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        result.values.push_back(
            load_sample(format.packing, rows[y], component.offset + x * component.step));
      }
    }
    results.push_back(std::move(result));
  }
}

void Trial::keep_exactly(std::string name, Buffer& buffer) {
  const uint8_t* bytes = buffer.map(Access::read);
  results.push_back(
      {std::move(name), {1, static_cast<int>(buffer.size()), 1}, {bytes, bytes + buffer.size()}});
}

std::span<const KernelTest> kernel_tests() {
#define CAMEO_TEST(Op) {#Op, [](Trial& trial) { self_test(Tag<Op>(), trial); }},
  static constexpr KernelTest kTests[] = {CAMEO_KERNELS(CAMEO_TEST)};
  return kTests;
}

}  // namespace cameo
