#include "kernels/ops/matte/commands.h"

#include <cmath>

#include "kernels/core/error.h"
#include "kernels/ops/matte/change_constants.h"

namespace cameo {
namespace {

// `outputs` over `length` pixels from `first`, of a frame's `pixels`.
Footprints footprints(int outputs, int first, int length, int pixels, int shift, int site,
                      int least_samples, bool of_level) {
  const int half_unit = outputs << shift;
  return {2 * length, 2 * outputs * first + length - site * outputs + half_unit,
          std::max(length - (of_level ? half_unit / 2 : 0), least_samples * half_unit),
          2 * half_unit, divide_up(pixels, 1 << shift)};
}

Axis into_samples(int pixels, int shift, int site) {
  return {2, 1 - site, 2 << shift, divide_up(pixels, 1 << shift)};
}

Refine::Reads reads_of(int tile, int pixels, int first, int length, const Axis& axis) {
  const int begin = tile * Matte::kTile - first;
  const int end = std::min((tile + 1) * Matte::kTile, pixels) - first;
  if (end <= 0 || begin >= length) return {};
  return {axis.tap(std::max(begin, 0)).first, axis.tap(std::min(end, length) - 1).second,
          begin < 0 || end > length};
}

void check_quads(const BufferPtr& buffer, size_t offset, Size size) {
  require(size.within_limits() && offset % cell_bytes({1, 1}) == 0,
          "a tensor has no legal size or place");
  check_range(buffer, offset, cell_bytes(size));
}

float mean_of(uint32_t total, Size blocks) {
  return static_cast<float>(total) / (matte::kSumUnit * static_cast<float>(blocks.area()));
}

}  // namespace

bool Crop::lies_in(Size frame) const {
  return size.within_limits() && left >= 0 && top >= 0 && left <= frame.width - size.width &&
         top <= frame.height - size.height;
}

Footprints SampleArea::columns(int component) const {
  return footprints(stored_size().width, crop.left, crop.size.width, frame.size.width,
                    frame.format->components[component].shift_x, frame.site_x(component), 1,
                    reads_level());
}

Footprints SampleArea::rows(int component) const {
  return footprints(stored_size().height, crop.top, crop.size.height, frame.size.height,
                    frame.format->components[component].shift_y, frame.site_y(component),
                    frame.interlaced ? 2 : 1, reads_level());
}

SampleArea::Placement SampleArea::placement() const {
  const Orientation& turned = crop.orientation;
  const int across = turned.transposed ? row_pixels() : 1;
  const int down = turned.transposed ? 1 : row_pixels();
  return {(turned.reversed_x ? (stored_size().width - 1) * across : 0) +
              (turned.reversed_y ? (stored_size().height - 1) * down : 0),
          turned.reversed_x ? -across : across, turned.reversed_y ? -down : down};
}

void SampleArea::check() const {
  frame.check();
  require(crop.lies_in(frame.size), "a crop leaves its frame");
  require(size.within_limits(), "a sample has no legal size");
  check_quads(to, to_offset, {row_pixels(), size.height});
}

void Changes::Totals::add(float amount) {
  noise += static_cast<uint32_t>(std::min(amount, matte::kMostNoise) * matte::kSumUnit);
  change += static_cast<uint32_t>(std::min(amount, matte::kMostChange) * matte::kSumUnit);
}

float Changes::Totals::still(Size blocks) const {
  return (matte::kStill + matte::kStillPerNoise * mean_of(noise, blocks)) *
         (1 + matte::kCalmStill * calm(blocks));
}

float Changes::Totals::cut(Size blocks) const {
  return clamp_unit((mean_of(change, blocks) - matte::kCutStart) /
                    (matte::kCutEnd - matte::kCutStart));
}

float Changes::Totals::calm(Size blocks) const {
  return clamp_unit(2 - mean_of(change, blocks) / matte::kCalmPicture);
}

Size Changes::blocks_of(Size picture) {
  return {divide_up(picture.width, matte::kBlock), divide_up(picture.height, matte::kBlock)};
}

float DetectChanges::kept(float change) {
  return matte::kMemory * clamp_unit(2 - 2 * change / matte::kForgotten);
}

void DetectChanges::check() const {
  check_quads(from, from_offset, size);
  require(changes.blocks == Changes::blocks_of(size), "the blocks are not the picture's");
  check_range(changes.buffer, 0, changes.bytes());
}

void TemporalFilter::check() const {
  check_mask(mask);
  check_mask(earlier);
  check_mask(to);
  require(earlier.size == mask.size && to.size == mask.size && changes.blocks.within_limits(),
          "the masks to smooth differ in size");
  check_range(changes.buffer, 0, changes.bytes());
}

void Denoise::check() const {
  require(from.size == to.size && grain > 0, "the colours to denoise differ in size");
  check_quads(from.buffer, 0, from.size);
  check_quads(to.buffer, 0, to.size);
}

// Two sets of terms, each of which a shader can bind.
size_t Refine::scratch_bytes() const {
  return 2 * round_up<size_t>(kTerms * mask_bytes(cells()), kBindingAlignment);
}

Axis Refine::samples_x(const FrameInfo& field, int component) {
  return into_samples(field.size.width, field.format->components[component].shift_x,
                      field.site_x(component));
}

Axis Refine::samples_y(const FrameInfo& field, int component) {
  return into_samples(field.size.height, field.format->components[component].shift_y,
                      field.site_y(component));
}

Refine::Reads Refine::column_reads(int tile) const {
  return reads_of(tile, frame.size.width, area.left, area.size.width, across(mask.size));
}

Refine::Reads Refine::row_reads(int tile) const {
  return reads_of(tile, frame.size.height, area.top, area.size.height, down(mask.size));
}

void Refine::check() const {
  frame.check();
  check_mask(mask);
  require(area.lies_in(frame.size) && to.size == frame.size, "a matte does not fit its frame");
  check_range(to.tiles, 0, to.tile_bytes());
  check_range(to.alphas, 0, to.alpha_bytes());
  if (strength <= 0) return;
  for (int parity = 0; parity < fields(); ++parity) {
    require(colours[parity].size == cells(), "the fields' colours differ in size");
    check_quads(colours[parity].buffer, 0, cells());
  }
  check_range(codes, 0, code_bytes());
  if (earlier_tiles) check_range(earlier_tiles, 0, to.tile_bytes());
  check_range(scratch, 0, scratch_bytes());
}

void JoinMask::check() const {
  check_mask(from);
  check_mask(to);
}

std::array<float, 2> JoinMask::edge_slopes() const {
  return {static_cast<float>(1 / std::hypot(to_source.xx, to_source.xy)),
          static_cast<float>(1 / std::hypot(to_source.yx, to_source.yy))};
}

}  // namespace cameo
