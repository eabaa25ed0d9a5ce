// Sorts strokes into tiles, so that the GPU touches only the pixels near them.
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/ops/common/vulkan/bands.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/frames/draw.spv.h"

namespace cameo::vulkan {
namespace {

// As in draw.comp.
constexpr int kTileRows = 8;
constexpr int kTileWords = 8;
constexpr int kStrokeWords = 8;
static_assert(sizeof(Stroke) == kStrokeWords * sizeof(int));

// A tile's place, as row << 16 | column, and a stroke that may touch it.
using Touch = std::pair<int, int>;

std::vector<Touch> touches_of(const Draw& draw, int plane) {
  const PlaneLayout layout = draw.to.format->layout(plane);
  const auto aspect = static_cast<float>(draw.to.pixel_aspect);
  const int tile_samples = kTileWords * samples_per_word(layout.packing);
  const float width = aspect * tile_samples / layout.group_samples * layout.group_pixels;
  const float height = kTileRows << layout.shift_y;
  // How far a sample that is stored in a tile may reach beyond it.
  const float overhang = 4 * std::max(aspect, 1.0F);
  const float margin = std::hypot(width, height) / 2 + overhang;
  const auto tiles = [](float a, float b, float reach, float side, int count) {
    const auto within = [&](float tile) {
      return static_cast<int>(std::clamp<float>(tile, 0, count));
    };
    return std::pair(within((std::min(a, b) - reach) / side),
                     within((std::max(a, b) + reach) / side + 1));
  };
  std::vector<Touch> touches;
  for (size_t index = 0; index < draw.strokes.size(); ++index) {
    Stroke wide = draw.strokes[index];
    const float reach = wide.radius + overhang;
    const auto [top, bottom] =
        tiles(wide.y0, wide.y1, reach, height, divide_up(draw.to.rows(plane), kTileRows));
    const auto [left, right] = tiles(wide.x0, wide.x1, reach, width,
                                     divide_up(layout.row_samples(draw.to.size), tile_samples));
    wide.radius += margin;
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        if (wide.cover((x + 0.5F) * width, (y + 0.5F) * height, 1) > 0)
          touches.emplace_back(y << 16 | x, index);
      }
    }
  }
  std::sort(touches.begin(), touches.end());
  return touches;
}

struct Tiles {
  int first = 0;  // In the table.
  int count = 0;
};

Tiles append_tiles(const std::vector<Touch>& touches, std::vector<int>& table) {
  const int lists = static_cast<int>(table.size());
  for (const Touch& touch : touches) table.push_back(touch.second);
  Tiles tiles{static_cast<int>(table.size())};
  for (int index = 0; index < static_cast<int>(touches.size()); ++index) {
    if (index == 0 || touches[index].first != touches[index - 1].first) {
      table.insert(table.end(), {touches[index].first, lists + index, 0});
      ++tiles.count;
    }
    table.back() = lists + index + 1;
  }
  return tiles;
}

void record_plane(Recorder& recorder, const Draw& draw, int plane, const Range& table,
                  Tiles tiles) {
  const Frame& frame = draw.to;
  require_words(frame.planes[plane]);
  const PlaneLayout layout = frame.format->layout(plane);
  std::array<float, 4> centres{};
  std::array<float, 4> edges{};
  std::array<int, 4> components{};
  Draw::Lattice lattice{};  // All components of a plane have the same rows.
  for (int sample = 0; sample < layout.group_samples; ++sample) {
    components[sample] = layout.samples[sample].component;
    lattice = draw.lattice(components[sample]);
    centres[sample] =
        static_cast<float>(frame.pixel_aspect * layout.samples[sample].pixel) + lattice.first_x;
    edges[sample] = lattice.edge;
  }
  const auto bands_of = [&](int begin, int end) {
    return Bands{Band(frame, plane, begin, end - 1)};
  };
  in_bands(recorder, frame.rows(plane), bands_of, [&](int begin, int end, const Bands& bands) {
    recorder.dispatch(DrawShader{.constants{.group_samples = layout.group_samples},
                                 .buffers{.plane = bands[0].range, .table = table},
                                 .push{.centres = centres,
                                       .edges = edges,
                                       .components = components,
                                       .group_width = frame.pixel_aspect * layout.group_pixels,
                                       .first_y = lattice.first_y,
                                       .row_height = lattice.down,
                                       .packing = layout.packing,
                                       .row_samples = layout.row_samples(frame.size),
                                       .first_row = begin,
                                       .end_row = end,
                                       .first_tile = tiles.first,
                                       .tile_count = tiles.count,
                                       .base = bands[0].base,
                                       .stride = bands[0].stride}},
                      size_t{kGroupSize} * tiles.count);
  });
}

}  // namespace

void record(Recorder& recorder, const Draw& draw) {
  if (draw.strokes.empty()) return;
  std::vector<int> table(draw.strokes.size() * kStrokeWords);
  std::memcpy(table.data(), draw.strokes.data(), table.size() * sizeof(int));
  const int planes = draw.to.format->plane_count();
  std::array<Tiles, kMaxPlanes> tiles{};
  for (int plane = 0; plane < planes; ++plane) {
    tiles[plane] = append_tiles(touches_of(draw, plane), table);
  }
  // Few different sizes let the buffers be reused.
  constexpr size_t kLeastBytes = 1 << 17;
  const size_t bytes = table.size() * sizeof(int);
  const Range range{recorder.scratch().take(std::bit_ceil(std::max(bytes, kLeastBytes))), 0, bytes};
  std::memcpy(range.buffer->map(Access::write), table.data(), bytes);
  for (int plane = 0; plane < planes; ++plane) {
    if (tiles[plane].count > 0) record_plane(recorder, draw, plane, range, tiles[plane]);
  }
}

}  // namespace cameo::vulkan
