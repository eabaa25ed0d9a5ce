// Sorts strokes into tiles, so that the GPU touches only the pixels near them.
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/vulkan/bands.h"
#include "kernels/vulkan/kernels.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kDrawShader[] =
#include "kernels/vulkan/draw.spv.inc"
    ;

// As in shaders/draw.comp.
constexpr int kTileRows = 8;
constexpr int kTileBytes = 32;
constexpr int kStrokeWords = 7;
static_assert(sizeof(Stroke) == kStrokeWords * sizeof(int));

// A tile's place, as row << 16 | column, and a stroke that may touch it.
using Touch = std::pair<int, int>;

std::vector<Touch> touches_of(const Draw& draw, const PlaneLayout& layout) {
  const float width = 1.0F * kTileBytes / layout.group_bytes * layout.group_pixels;
  const float height = kTileRows << layout.shift_y;
  // From a tile's centre to the far edge of any sample that has a byte in it.
  const float margin = std::hypot(width, height) / 2 + 4;
  const auto tiles = [](float a, float b, float reach, float side, int count) {
    return std::pair(std::max(static_cast<int>((std::min(a, b) - reach) / side), 0),
                     std::min(static_cast<int>((std::max(a, b) + reach) / side) + 1, count));
  };
  std::vector<Touch> touches;
  for (size_t index = 0; index < draw.strokes.size(); ++index) {
    Stroke wide = draw.strokes[index];
    const float reach = wide.radius + 4;
    const auto [top, bottom] =
        tiles(wide.y0, wide.y1, reach, height, divide_up(layout.rows(draw.to.size), kTileRows));
    const auto [left, right] = tiles(wide.x0, wide.x1, reach, width,
                                     divide_up(layout.row_bytes(draw.to.size), kTileBytes));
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

void record_plane(Recorder& recorder, const Frame& frame, int plane, const Range& table,
                  Tiles tiles) {
  require_words(frame.planes[plane]);
  const PlaneLayout layout = frame.format->layout(plane);
  struct {
    std::array<float, 4> centres, widths;
    std::array<int, 4> components;
    float centre_y;
    int group_pixels, shift_y, row_bytes, first_row, end_row;
    Tiles tiles;
    uint32_t base, stride;
  } push{{},
         {},
         {},
         0.5F * frame.site_y(layout.bytes[0].component),
         layout.group_pixels,
         layout.shift_y,
         layout.row_bytes(frame.size),
         0,
         0,
         tiles};
  for (int byte = 0; byte < layout.group_bytes; ++byte) {
    const int component = push.components[byte] = layout.bytes[byte].component;
    push.centres[byte] = layout.bytes[byte].pixel + 0.5F * frame.site_x(component);
    push.widths[byte] = 1 << frame.format->components[component].shift_x;
  }
  in_bands(
      recorder, layout.rows(frame.size),
      [&](int begin, int end) { return Bands{Band(frame, plane, begin, end - 1)}; },
      [&](int begin, int end, const Bands& bands) {
        push.first_row = begin;
        push.end_row = end;
        push.base = bands[0].base;
        push.stride = bands[0].stride;
        recorder.dispatch({kDrawShader, {static_cast<uint32_t>(layout.group_bytes)}},
                          {bands[0].range, table}, push, size_t{kGroupSize} * tiles.count);
      });
}

}  // namespace

void record(Recorder& recorder, const Draw& draw, Recycler& scratch) {
  if (draw.strokes.empty()) return;
  std::vector<int> table(draw.strokes.size() * kStrokeWords);
  std::memcpy(table.data(), draw.strokes.data(), table.size() * sizeof(int));
  const int planes = draw.to.format->plane_count();
  std::array<Tiles, kMaxPlanes> tiles{};
  for (int plane = 0; plane < planes; ++plane) {
    tiles[plane] = append_tiles(touches_of(draw, draw.to.format->layout(plane)), table);
  }
  // Few different sizes let the buffers be reused.
  constexpr size_t kLeastBytes = 1 << 17;
  const size_t bytes = table.size() * sizeof(int);
  const Range range{scratch.take(std::bit_ceil(std::max(bytes, kLeastBytes))), 0, bytes};
  std::memcpy(range.buffer->map(Access::write), table.data(), bytes);
  for (int plane = 0; plane < planes; ++plane) {
    if (tiles[plane].count > 0) record_plane(recorder, draw.to, plane, range, tiles[plane]);
  }
}

}  // namespace cameo::vulkan
