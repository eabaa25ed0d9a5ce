#include "kernels/vision/detect/thumbnail.h"

#include <algorithm>
#include <cstring>

#include "kernels/ops/matte/commands.h"
#include "kernels/vision/common/masks.h"
#include "kernels/vision/common/model_input.h"

namespace cameo::vision {
namespace {

// A person of 240 pixels at 1080p is then 12 cells high.
constexpr double kLongerSide = 96;

// Some fifty pixels for each cell are enough to average out noise, so the other rows are not read.
Frame with_fewer_rows(Frame frame, Size cells) {
  constexpr int kPixelsPerCell = 48;
  while (frame.interlaced || (frame.size.area() >= 2 * kPixelsPerCell * cells.area() &&
                              frame.size.height >= 4 * cells.height)) {
    frame = frame.field(frame.interlaced ? frame.first_field : 0);
  }
  return frame;
}

// Returns the offset of a V's lowest point from the middle one of three samples.
double between(float before, float lowest, float after) {
  const float rise = std::max(before, after) - lowest;
  return rise > 0 ? std::clamp((before - after) / (2.0 * rise), -0.5, 0.5) : 0;
}

}  // namespace

float Appearance::distance(const Appearance& other) const {
  float sum = 0;
  for (size_t i = 0; i < colours.size(); ++i) sum += std::abs(colours[i] - other.colours[i]);
  return sum / colours.size();
}

void Thumbnail::sample(Backend& backend, const Pyramid& frame, Orientation orientation,
                       BufferPtr& staging) {
  scene_ = Scene(frame, orientation).size;
  size_ = scaled_down(scene_, kLongerSide / std::max(scene_.width, scene_.height));
  const size_t bytes = cell_bytes(size_);
  if (!staging || staging->size() != bytes || staging->gpu() != backend.gpu()) {
    staging = backend.allocate(bytes);
  }
  const Frame rows = frame.levels.empty() ? with_fewer_rows(frame, orientation.turn(size_))
                                          : frame.level_for({0, 0, frame.size, orientation}, size_);
  std::vector<Command> commands;
  add_model_input(SampleArea{rows, {0, 0, rows.size, orientation}, staging, 0, size_}, commands);
  backend.submit(commands);

  colours_.resize(size_.area());
  std::memcpy(colours_.data(), staging->map(Access::read), bytes);
  grays_.resize(colours_.size());
  std::ranges::transform(colours_, grays_.begin(), [](const Colour& colour) {
    return (colour[0] + colour[1] + colour[2]) / 3;
  });
}

Thumbnail::Cells Thumbnail::cells_in(const Box& box) const {
  const Box cells = box.through(Affine::stretch(scene_, size_)) & Box::of(size_);
  if (cells.empty()) return {};
  const auto whole = [](double value) { return static_cast<int>(std::lround(value)); };
  return {whole(cells.left), whole(cells.top), whole(cells.right), whole(cells.bottom)};
}

Appearance Thumbnail::appearance(const Box& box, float gain) const {
  Appearance result;
  for (size_t band = 0; band < 3; ++band) {
    // The sides of a box are mostly background.
    const Point centre{box.centre().x, box.top + box.height() * (0.15 + 0.3 * band)};
    const double cell = to_scene().xx;
    const Box part =
        Box::around(centre, std::max(0.4 * box.width(), cell), std::max(0.25 * box.height(), cell));
    const float weight = gain / std::max(cells_in(part).count(), 1);
    for_each_in(part, [&](int index) {
      for (size_t c = 0; c < 3; ++c) result.colours[3 * band + c] += weight * colours_[index][c];
    });
  }
  return result;
}

float Thumbnail::contrast(const Box& box) const {
  Colour least{1, 1, 1};
  Colour most{};
  for_each_in(box, [&](int index) {
    for (int c = 0; c < 3; ++c) {
      least[c] = std::min(least[c], colours_[index][c]);
      most[c] = std::max(most[c], colours_[index][c]);
    }
  });
  return difference(least, most);
}

float Thumbnail::highlight() const {
  constexpr int kCodes = 255;
  std::array<int, kCodes + 1> counts{};
  for (const Colour& colour : colours_) {
    const auto code =
        static_cast<unsigned>(std::max({colour[0], colour[1], colour[2]}) * kCodes + 0.49F);
    ++counts[std::min<unsigned>(code, kCodes)];
  }
  int code = kCodes;
  for (auto brighter = std::ssize(colours_) / 100; (brighter -= counts[code]) >= 0;) --code;
  return static_cast<float>(code) / kCodes;
}

float Thumbnail::histogram_distance(const Thumbnail& other, float gain) const {
  constexpr int kLevels = 4;
  const auto bin = [&](const Colour& colour) {
    int index = 0;
    for (int c = 0; c < 3; ++c) {
      index = index * kLevels + static_cast<int>(clamp_unit(gain * colour[c]) * (kLevels - 0.01F));
    }
    return index;
  };
  std::array<int, size_t{kLevels} * kLevels * kLevels> surplus{};
  for (const Colour& colour : colours_) ++surplus[bin(colour)];
  for (const Colour& colour : other.colours_) --surplus[bin(colour)];
  int moved = 0;
  for (const int count : surplus) moved += std::max(count, 0);
  return static_cast<float>(moved) / colours_.size();
}

std::optional<Thumbnail::Match> Thumbnail::find(const Thumbnail& earlier, const Box& box,
                                                Point guess, std::span<const Box> others) const {
  constexpr int kReach = 5;
  constexpr int kSide = 2 * kReach + 1;
  constexpr double kMostSamples = 150;
  const Affine to_units = to_scene();
  const int start_x = static_cast<int>(std::lround(guess.x / to_units.xx)) - kReach;
  const int start_y = static_cast<int>(std::lround(guess.y / to_units.yy)) - kReach;
  const Cells cells = cells_in(box);
  const int step =
      std::max(static_cast<int>(std::ceil(std::sqrt(cells.count() / kMostSamples))), 1);

  std::array<std::array<float, kSide>, kSide> errors{};
  int samples = 0;
  int hidden = 0;
  for (int y = cells.top; y < cells.bottom; y += step) {
    for (int x = cells.left; x < cells.right; x += step) {
      const Point place = to_units({x + 0.5, y + 0.5});
      if (std::ranges::any_of(others, [&](const Box& other) { return other.contains(place); })) {
        ++hidden;
        continue;
      }
      ++samples;
      const float gray = earlier.grays_[y * size_.width + x];
      const int left = x + start_x;
      const bool inside = left >= 0 && left + kSide <= size_.width;
      for (int v = 0; v < kSide; ++v) {
        const int row = std::clamp(y + start_y + v, 0, size_.height - 1) * size_.width;
        if (inside) {
          const float* grays = &grays_[row + left];
          for (int u = 0; u < kSide; ++u) errors[v][u] += std::abs(grays[u] - gray);
          continue;
        }
        for (int u = 0; u < kSide; ++u) {
          errors[v][u] += std::abs(grays_[row + std::clamp(left + u, 0, size_.width - 1)] - gray);
        }
      }
    }
  }
  if (samples < 4 || hidden > 2 * samples) return std::nullopt;

  // On a plain surface every shift fits, so a longer one must fit a little better.
  int best_u = kReach;
  int best_v = kReach;
  const auto cost = [&](int u, int v) {
    return (errors[v][u] + 1e-3F) * (1 + 0.03F * (std::abs(u + start_x) + std::abs(v + start_y)));
  };
  for (int v = 0; v < kSide; ++v) {
    for (int u = 0; u < kSide; ++u) {
      if (cost(u, v) < cost(best_u, best_v)) std::tie(best_u, best_v) = std::pair(u, v);
    }
  }
  const auto at = [&](int u, int v) {
    return errors[std::clamp(best_v + v, 0, kSide - 1)][std::clamp(best_u + u, 0, kSide - 1)];
  };
  return Match{{(start_x + best_u + between(at(-1, 0), at(0, 0), at(1, 0))) * to_units.xx,
                (start_y + best_v + between(at(0, -1), at(0, 0), at(0, 1))) * to_units.yy},
               at(0, 0) / samples};
}

}  // namespace cameo::vision
