#include "tests/kernels/ops/composite/planes.h"

#include "kernels/vision/common/converter.h"
#include "tests/support/buffers.h"

namespace cameo::test {
namespace {

Size samples_of(const FrameInfo& frame, int index) {
  const Component& where = frame.format->components[index];
  return {where.samples(frame.size).width, frame.rows(where.plane)};
}

}  // namespace

FrameInfo info_of(std::string_view format, Size size, Colorimetry colours) {
  return {find_format(format), size, colours};
}

Frame blank(Backend& backend, const FrameInfo& info) {
  vision::WorkingMemory memory;
  Frame frame = allocate_frame(info, memory.allocator(backend));
  Buffer& buffer = *frame.planes[0].buffer;
  std::fill_n(buffer.map(Access::write), buffer.size(), 0xff);
  return frame;
}

Frame flat(Backend& backend, const FrameInfo& info, const Codes& codes) {
  Frame frame = blank(backend, info);
  Buffer& buffer = *frame.planes[0].buffer;
  std::fill_n(buffer.map(Access::write), buffer.size(), 0);
  for (int c = 0; c < info.format->component_count; ++c) {
    const Size size = samples_of(info, c);
    set_component(frame, c, cv::Mat1f(size.height, size.width, codes[c]));
  }
  return frame;
}

Frame noise(Backend& backend, const FrameInfo& info, int seed) {
  Frame frame = flat(backend, info, {});
  const int least = 1 << (info.format->depth - 8);
  for (int c = 0; c < info.format->component_count; ++c) {
    set_component(
        frame, c,
        random_floats(samples_of(info, c), least, info.format->max_code() - least, 4 * seed + c));
  }
  return frame;
}

cv::Mat1f component(const Frame& frame, int index) {
  const Component& where = frame.format->components[index];
  const Rows rows = map_planes(frame, Access::read)[where.plane];
  const Size size = samples_of(frame, index);
  cv::Mat1f codes(size.height, size.width);
  for (int y = 0; y < size.height; ++y) {
    float* row = codes[y];
    for (int x = 0; x < size.width; ++x) {
      row[x] = load_sample(frame.format->packing, rows[y], where.offset + x * where.step);
    }
  }
  return codes;
}

void set_component(const Frame& frame, int index, const cv::Mat1f& codes) {
  const Component& where = frame.format->components[index];
  const Rows rows = map_planes(frame, Access::write)[where.plane];
  for (int y = 0; y < codes.rows; ++y) {
    const float* row = codes[y];
    for (int x = 0; x < codes.cols; ++x) {
      store_sample(frame.format->packing, rows[y], where.offset + x * where.step, cvRound(row[x]));
    }
  }
}

double distance(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF); }

double distance(const cv::Mat& a, double b) { return cv::norm(a - b, cv::NORM_INF); }

double distance(const Frame& a, const Frame& b) {
  double largest = 0;
  for (int c = 0; c < std::min(a.format->component_count, b.format->component_count); ++c) {
    largest = std::max(largest, distance(component(a, c), component(b, c)));
  }
  return largest;
}

testing::AssertionResult spare_bits_are_clear(const Frame& frame) {
  const auto planes = map_planes(frame, Access::read);
  for (int plane = 0; plane < frame.format->plane_count(); ++plane) {
    const PlaneLayout layout = frame.format->layout(plane);
    for (int y = 0; y < frame.rows(plane); ++y) {
      std::vector<uint8_t> clean(layout.row_bytes(frame.size));
      for (int i = 0; i < layout.row_samples(frame.size); ++i) {
        store_sample(layout.packing, clean.data(), i,
                     load_sample(layout.packing, planes[plane][y], i));
      }
      if (!std::equal(clean.begin(), clean.end(), planes[plane][y])) {
        return testing::AssertionFailure() << "stray bits in row " << y << " of plane " << plane;
      }
    }
  }
  return testing::AssertionSuccess();
}

Grid grid_of(const cv::Mat& floats) {
  return {borrow_host(floats.data, floats.total() * floats.elemSize(),
                      std::make_shared<cv::Mat>(floats)),
          {floats.cols, floats.rows}};
}

Mask mask_of(const cv::Mat1f& alphas, Size frame) {
  return {grid_of(alphas), Affine::stretch({alphas.cols, alphas.rows}, frame)};
}

cv::Mat1f random_floats(Size size, double low, double high, int seed) {
  cv::Mat1f values(size.height, size.width);
  cv::RNG(seed).fill(values, cv::RNG::UNIFORM, low, high);
  return values;
}

Matte blank_matte(Backend& backend, Size size) {
  Matte matte{.size = size, .coarse = grid_of(cv::Mat1f(1, 1, 0.0F))};
  const auto allocate = [&](size_t bytes) {
    return backend.gpu() ? backend.allocate(bytes) : allocate_guarded(bytes);
  };
  matte.tiles = allocate(matte.tile_bytes());
  matte.alphas = allocate(matte.alpha_bytes());
  return matte;
}

Matte matte_of(const cv::Mat1f& alphas) {
  Matte matte{.size = {alphas.cols, alphas.rows}, .coarse = grid_of(cv::Mat1f(1, 1, 0.0F))};
  matte.tiles = on_host(std::vector(matte.tile_count().area(), Matte::Tile::edge));
  matte.alphas = allocate_host(matte.alpha_bytes());
  auto* const to = reinterpret_cast<uint16_t*>(matte.alphas->map(Access::write));
  for (int y = 0; y < alphas.rows; ++y) {
    for (int x = 0; x < alphas.cols; ++x)
      to[matte.alpha_index(x, y)] = cv::saturate_cast<uint16_t>(alphas(y, x) * Matte::kFull);
  }
  return matte;
}

cv::Mat1f alphas_in(const Matte& matte) {
  cv::Mat1f alphas(matte.size.height, matte.size.width);
  const auto* from = reinterpret_cast<const uint16_t*>(matte.alphas->map(Access::read));
  for (int y = 0; y < alphas.rows; ++y) {
    for (int x = 0; x < alphas.cols; ++x) alphas(y, x) = from[matte.alpha_index(x, y)];
  }
  const auto* tile = reinterpret_cast<const Matte::Tile*>(matte.tiles->map(Access::read));
  for (int y = 0; y < alphas.rows; y += Matte::kTile) {
    for (int x = 0; x < alphas.cols; x += Matte::kTile, ++tile) {
      if (*tile == Matte::Tile::edge) continue;
      alphas(cv::Rect(x, y, Matte::kTile, Matte::kTile) & cv::Rect({}, alphas.size()))
          .setTo(*tile == Matte::Tile::person ? Matte::kFull : 0);
    }
  }
  return alphas;
}

}  // namespace cameo::test
