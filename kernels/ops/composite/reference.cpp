#include "kernels/ops/composite/commands.h"

#include "kernels/ops/common/sampling.h"

namespace cameo::reference {
namespace {

using Tile = Matte::Tile;

// Both corners are included.
struct Box {
  int left, top, right, bottom;

  int area() const { return (right - left + 1) * (bottom - top + 1); }
};

struct Summary {
  float mean = 0;
  float least = 1;
  float largest = 0;
};

template <class Value>
Summary summarise(const Box& box, const Value& value) {
  Summary summary;
  for (int y = box.top; y <= box.bottom; ++y) {
    for (int x = box.left; x <= box.right; ++x) {
      summary.mean += value(x, y);
      summary.least = std::min<float>(summary.least, value(x, y));
      summary.largest = std::max<float>(summary.largest, value(x, y));
    }
  }
  summary.mean /= static_cast<float>(box.area());
  return summary;
}

// Calls body(box) for each part of `whole`, row by row.
template <class Body>
void for_each_box(Size whole, Size part, const Body& body) {
  for (int top = 0; top < whole.height; top += part.height) {
    for (int left = 0; left < whole.width; left += part.width) {
      body(Box{left, top, std::min(left + part.width, whole.width) - 1,
               std::min(top + part.height, whole.height) - 1});
    }
  }
}

Box samples_of(const Component& component, const Box& pixels) {
  return {pixels.left >> component.shift_x, pixels.top >> component.shift_y,
          pixels.right >> component.shift_x, pixels.bottom >> component.shift_y};
}

// The values of a mask that the pixels of a box lie between.
Box under(const Box& box, const Axis& across, const Axis& down) {
  return {across.tap(box.left).first, down.tap(box.top).first, across.tap(box.right).second,
          down.tap(box.bottom).second};
}

template <class Value>
int interpolate(const fixed::Tap& x, const fixed::Tap& y, const Value& value) {
  const auto row = [&](int index) {
    return fixed::lerp(value(x.first, index), value(x.second, index), x.weight);
  };
  return fixed::lerp(row(y.first), row(y.second), y.weight);
}

// Returns alpha(x, y), from 0 to Matte::kFull.
auto pixels_of(const Alphas& view) {
  const Matte& matte = view.matte;
  return
      [&, tiles = reinterpret_cast<const Tile*>(matte.tiles->map(Access::read)),
       alphas = reinterpret_cast<const uint16_t*>(matte.alphas->map(Access::read))](int x, int y) {
        const int row = view.row(y);
        const Tile tile = tiles[row / Matte::kTile * matte.tile_count().width + x / Matte::kTile];
        if (tile == Tile::edge) return int{alphas[matte.alpha_index(x, row)]};
        return tile == Tile::person ? int{Matte::kFull} : 0;
      };
}

template <class TileOf, class AlphaOf>
void fill_matte(const Matte& matte, const TileOf& tile_of, const AlphaOf& alpha_of) {
  auto* tile = reinterpret_cast<Tile*>(matte.tiles->map(Access::write));
  auto* alphas = reinterpret_cast<uint16_t*>(matte.alphas->map(Access::write));
  for_each_box(matte.size, {Matte::kTile, Matte::kTile},
               [&](const Box& box) { *tile++ = tile_of(box); });
  for (int y = 0; y < matte.size.height; ++y) {
    for (int x = 0; x < matte.size.width; ++x) alphas[matte.alpha_index(x, y)] = alpha_of(x, y);
  }
}

// Writes code_of(component, x, y) into each sample of a plane, where x is the first pixel that the
// sample describes and y the plane's row.
template <class CodeOf>
void fill_plane(const Frame& to, int plane, const CodeOf& code_of) {
  const PlaneLayout layout = to.format->layout(plane);
  const Rows rows = map_planes(to, Access::write)[plane];
  for (int y = 0; y < to.rows(plane); ++y) {
    for (int i = 0; i < layout.row_samples(to.size); ++i) {
      const PlaneLayout::Sample sample = layout.samples[i % layout.group_samples];
      const int x = i / layout.group_samples * layout.group_pixels + sample.pixel;
      store_sample(layout.packing, rows[y], i, code_of(sample.component, x, y));
    }
  }
}

// One direction of the blur: `step` is (1, 0) or (0, 1).
void blur_along(const Gaussian& bell, Size size, Size step, const float* from, float* to) {
  const double peak = bell.peak();
  for (int i = 0; i < size.area() * 4; ++i) {
    double sum = 0;
    for (int t = -bell.radius(); t <= bell.radius(); ++t) {
      const int x = i / 4 % size.width + t * step.width;
      const int y = i / 4 / size.width + t * step.height;
      if (x < 0 || x >= size.width || y < 0 || y >= size.height) continue;
      sum += std::exp(double{bell.falloff()} * t * t) * from[(y * size.width + x) * 4 + i % 4];
    }
    to[i] = static_cast<float>(sum * peak);
  }
}

void divide_by_weights(const Grid& grid) {
  float* cells = grid.buffer->write_floats();
  for (int i = 0; i < grid.size.area() * 4; ++i) {
    if (i % 4 != 3) cells[i] /= cells[i / 4 * 4 + 3];
  }
}

// One side of a blend, as a function like fill_plane()'s whose codes have a fraction.
auto side_of(const Codes& colour, const Format& format) {
  return [colour, bits = fixed::fraction_bits(format)](int component, int /*x*/, int /*y*/) {
    return colour[component] << bits;
  };
}

auto side_of(const Frame& picture, const Format& format) {
  return [&, planes = map_planes(picture, Access::read)](int index, int x, int y) {
    const Component& component = format.components[index];
    return load_sample(format.packing, planes[component.plane][y],
                       component.offset + (x >> component.shift_x) * component.step)
           << fixed::fraction_bits(format);
  };
}

auto side_of(const LowResPlane& cells, const Format& format) {
  return [&, values = cells.grid.buffer->read_floats()](int index, int x, int y) {
    const Component& component = format.components[index];
    const auto code = [&](int column, int row) {
      const float value = values[(row * cells.grid.size.width + column) * 4 + index];
      return static_cast<int>(std::floor(std::clamp<float>(value, 0, format.max_code()) *
                                             (1 << fixed::fraction_bits(format)) +
                                         0.5F));
    };
    return interpolate(cells.tap_x(x, component.shift_x),
                       cells.tap_y(y << component.shift_y, component.shift_y), code);
  };
}

// How much of the foreground a sample keeps.
template <class Pixels>
int kept_in_sample(const Blend& blend, const Pixels& pixels, int index, int x, int y) {
  if (index == kAlpha && blend.keep_alpha) return fixed::kWhole;
  const Component& component = blend.to.format->components[index];
  const int top = y << component.shift_y;
  const int bottom = top + (blend.averages_y() ? component.shift_y : 0);
  const auto kept = [&](int column, int row) {
    return blend.kept(
        pixels(std::min(column, blend.to.size.width - 1), std::min(row, blend.to.size.height - 1)));
  };
  const auto down = [&](int column) { return (kept(column, top) + kept(column, bottom) + 1) / 2; };
  const int alpha = (down(x) + down(x + (blend.averages_x() ? component.shift_x : 0)) + 1) / 2;
  return blend.straight && index != kAlpha && alpha > 0 ? fixed::kWhole : alpha;
}

// A component of the source, in its own codes, where a sample of the target lies.
template <class Code>
float resampled(const Convert& convert, const Code& code, int source, int target, int x, int y) {
  const Resampling& filters = *convert.resampling;
  const Component& component = convert.to.format->components[target];
  const int kind = Resampling::kind_of(component);
  const int source_kind = Resampling::kind_of(convert.from.format->components[source]);
  const auto filtered = [&](const Resampling::Filter& filter, int index, const auto& value) {
    int sum = 0;
    for (int tap = 0; tap < filter.taps; ++tap) {
      const uint32_t entry = filters.taps(filter, tap)[index];
      sum += static_cast<int>(entry & Resampling::kWeightMask) *
             value(static_cast<int>(entry >> Resampling::kIndexShift));
    }
    return sum;
  };
  const int bits = fixed::fraction_bits(*convert.from.format);
  const int dropped = Resampling::kWeightBits - bits;
  const auto column = [&](int u) {
    const int sum = filtered(filters.down[kind][source_kind], y,
                             [&](int v) { return static_cast<int>(code(u, v)); });
    return (sum + (1 << (dropped - 1))) >> dropped;
  };
  const int sum = filtered(filters.across[kind][source_kind], x >> component.shift_x, column);
  return static_cast<float>(sum) / static_cast<float>(1 << (Resampling::kWeightBits + bits));
}

}  // namespace

void run(const Upsample& upsample) {
  const float* values = upsample.from.buffer->read_floats();
  const auto value = [&](int x, int y) {
    return clamp_unit(values[(y * upsample.from.size.width + x + 1) * upsample.channels - 1]);
  };
  const auto tile_of = [&](const Box& box) {
    const Summary summary = summarise(under(box, upsample.axis_x(), upsample.axis_y()), value);
    if (fixed::from_float(summary.largest) <= fixed::kSure) return Tile::background;
    const bool sure = fixed::from_float(summary.least) >= fixed::kWhole - fixed::kSure;
    return sure ? Tile::person : Tile::edge;
  };
  fill_matte(upsample.to, tile_of, [&](int x, int y) {
    const int alpha =
        interpolate(fixed::tap(upsample.axis_x(), x), fixed::tap(upsample.axis_y(), y),
                    [&](int u, int v) { return fixed::from_float(value(u, v)); });
    return 2 * alpha + (alpha >> (fixed::kBits - 1));
  });
}

void run(const ReadKey& key) {
  fill_matte(
      key.to, [](const Box& /*box*/) { return Tile::edge; },
      [ramp = key.ramp(), code = codes_of(key.from, 0)](int x, int y) {
        return ramp(static_cast<int>(code(x, y)));
      });
}

void run(const FilterMatte& filter) {
  using Kind = FilterMatte::Kind;
  constexpr int kStep = FilterMatte::kStep;
  const Size size = filter.to.size;
  const Alphas source{filter.from};
  const auto given = pixels_of(source);
  const auto join = [&](int a, int b) {
    return filter.kind == Kind::mean    ? a + b
           : filter.kind == Kind::least ? std::min(a, b)
                                        : std::max(a, b);
  };
  const auto alpha = [&](int x, int y) {
    const auto at = [&](int t) {
      return given(std::clamp(x + t * filter.step_x, 0, size.width - 1),
                   std::clamp(y + t * filter.step_y, 0, size.height - 1));
    };
    int inner = at(0);
    for (int t = 1; t <= filter.whole(); ++t) inner = join(inner, join(at(-t), at(t)));
    const int outer = join(inner, join(at(-filter.whole() - 1), at(filter.whole() + 1)));
    const int weights = filter.kind == Kind::mean ? filter.weights() : kStep;
    return (inner * kStep + (outer - inner) * filter.part() + weights / 2) / weights;
  };
  const auto tile = [&](const Box& box) {
    if (summarise(box, alpha).largest == 0) return Tile::background;
    return summarise(box, [&](int x, int y) { return Matte::kFull - alpha(x, y); }).largest == 0
               ? Tile::person
               : Tile::edge;
  };
  fill_matte(filter.to, tile, alpha);
}

void run(const Reduce& reduce) {
  const Frame& from = reduce.from;
  const int side = reduce.side();
  for (int c = 0; c < reduce.to.format->component_count; ++c) {
    const auto codes = codes_of(from, c);
    fill_plane(reduce.to, c, [&](int /*component*/, int left, int row) {
      const Box pixels{left, row * side, std::min(left + side, from.size.width) - 1,
                       std::min((row + 1) * side, from.size.height) - 1};
      return std::lround(summarise(samples_of(from.format->components[c], pixels), codes).mean);
    });
  }
}

void run(const Downsample& downsample) {
  const Frame& frame = downsample.frame;
  const auto weight_of = [&](const Box& box) {
    if (!downsample.people) return Downsample::weight(0, 0);
    const Alphas& people = *downsample.people;
    const Matte& matte = people.matte;
    const Box coarse = under({box.left, people.row(box.top), box.right, people.row(box.bottom)},
                             Axis::stretch(matte.coarse.size.width, matte.size.width),
                             Axis::stretch(matte.coarse.size.height, matte.size.height));
    return Downsample::weight(summarise(box, pixels_of(people)).largest / (Matte::kFull + 1),
                              summarise(coarse, alphas_of(matte.coarse)).largest);
  };
  const std::array components{codes_of(frame, 0), codes_of(frame, 1), codes_of(frame, 2)};
  float* out = downsample.to.grid.buffer->write_floats();
  for_each_box(frame.size, downsample.to.cell, [&](const Box& box) {
    const float weight = weight_of(box) * box.area() / downsample.to.cell.area();
    for (int c = 0; c < 3; ++c) {
      const Box samples = samples_of(frame.format->components[c], box);
      *out++ = weight * summarise(samples, components[c]).mean;
    }
    *out++ = weight;
  });
}

void run(const Blur& blur) {
  float* cells = blur.cells.buffer->write_floats();
  float* scratch = blur.scratch->write_floats();
  blur_along(blur.across, blur.cells.size, {1, 0}, cells, scratch);
  blur_along(blur.down, blur.cells.size, {0, 1}, scratch, cells);
  divide_by_weights(blur.cells);
}

void run(const Mosaic& mosaic) {
  float* cells = mosaic.cells.buffer->write_floats();
  for_each_box(mosaic.cells.size, mosaic.block, [&](const Box& box) {
    for (int c = 0; c < 4; ++c) {
      const auto cell = [&](int x, int y) -> float& {
        return cells[(y * mosaic.cells.size.width + x) * 4 + c];
      };
      const float sum = summarise(box, cell).mean * box.area();
      for (int y = box.top; y <= box.bottom; ++y) {
        for (int x = box.left; x <= box.right; ++x) cell(x, y) = sum;
      }
    }
  });
  divide_by_weights(mosaic.cells);
}

void run(const Blend& blend) {
  const Format& format = *blend.to.format;
  const int bits = fixed::fraction_bits(format);
  const auto pixels = pixels_of(blend.alphas);
  const auto mix = [&](const auto& foreground, const auto& background) {
    const auto front = side_of(foreground, format);
    const auto back = side_of(background, format);
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      fill_plane(blend.to, plane, [&](int component, int x, int y) {
        const int mixed = fixed::lerp(back(component, x, y), front(component, x, y),
                                      kept_in_sample(blend, pixels, component, x, y));
        return (mixed + (1 << (bits - 1))) >> bits;
      });
    }
  };
  std::visit(mix, blend.foreground, blend.background);
}

void run(const Convert& convert) {
  const Format& from = *convert.from.format;
  const Format& to = *convert.to.format;
  const ColourMatrix matrix = convert.matrix();
  const Codes black = encode_colour(0, to, convert.to.colorimetry);
  const int margin = convert.margin();
  const std::array codes{codes_of(convert.from, 0), codes_of(convert.from, 1),
                         codes_of(convert.from, 2),
                         codes_of(convert.from, from.has_alpha ? kAlpha : 0)};
  const auto code_of = [&](int component, int x, int y) -> long {
    const auto source = [&](int c) { return resampled(convert, codes[c], c, component, x, y); };
    if (component == kAlpha) {
      if (!convert.copies_alpha()) return to.max_code();
      return std::lround(source(kAlpha) * (static_cast<double>(to.max_code()) / from.max_code()));
    }
    double value = matrix[component][3];
    for (int c = 0; c < 3; ++c) value += double{matrix[component][c]} * source(c);
    if (convert.multiplies()) {
      value = black[component] + (value - black[component]) * source(kAlpha) / from.max_code();
    }
    return std::lround(std::clamp<double>(value, margin, to.max_code() - margin));
  };
  for (int plane = 0; plane < to.plane_count(); ++plane) fill_plane(convert.to, plane, code_of);
}

}  // namespace cameo::reference
