// A frame at a few thousand cells, on the host, and what can be measured on it.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/core/box.h"
#include "kernels/ops/backend.h"
#include "kernels/vision/common/pyramid.h"
#include "kernels/vision/common/scene.h"

namespace cameo::vision {

// The mean colours of the top, middle and bottom of a box.
struct Appearance {
  std::array<float, 9> colours{};

  // Returns the mean difference, from 0 to 1.
  float distance(const Appearance& other) const;
};

// It is upright. Boxes and shifts are in the Scene.
class Thumbnail {
 public:
  using Colour = std::array<float, 4>;  // R, G, B and 0.

  // The cells whose centres lie in a box.
  struct Cells {
    int left = 0, top = 0, right = 0, bottom = 0;

    int count() const { return (right - left) * (bottom - top); }
  };

  // Samples the frame with no gain, and waits for the back end. `staging` is kept for the next.
  void sample(Backend& backend, const Pyramid& frame, Orientation orientation, BufferPtr& staging);

  bool empty() const { return colours_.empty(); }
  Size size() const { return size_; }
  Size scene() const { return scene_; }
  Affine to_scene() const { return Affine::stretch(size_, scene_); }
  std::span<const Colour> colours() const { return colours_; }

  Cells cells_in(const Box& box) const;
  // Calls visit(index) for each of those.
  template <class Visit>
  void for_each_in(const Box& box, const Visit& visit) const {
    const Cells cells = cells_in(box);
    for (int y = cells.top; y < cells.bottom; ++y) {
      for (int x = cells.left; x < cells.right; ++x) visit(y * size_.width + x);
    }
  }

  Appearance appearance(const Box& box, float gain) const;
  // Returns the largest difference between two cells of the box, in any of R, G and B.
  float contrast(const Box& box) const;
  // Returns the 99th percentile of the cells' brightest component.
  float highlight() const;
  // Returns the fraction of cells that would have to change colour for the histograms to agree.
  float histogram_distance(const Thumbnail& other, float gain) const;

  struct Match {
    Point shift;
    float error;  // The mean difference that is left.
  };
  // Block matching: finds where the content of `box` in the earlier thumbnail is now, within a few
  // cells of `guess`. It leaves out the cells in `others`, and fails if too few remain.
  std::optional<Match> find(const Thumbnail& earlier, const Box& box, Point guess,
                            std::span<const Box> others = {}) const;

 private:
  Size size_, scene_;
  std::vector<Colour> colours_;
  std::vector<float> grays_;
};

// Returns the largest difference of R, G and B.
inline float difference(const Thumbnail::Colour& a, const Thumbnail::Colour& b) {
  return std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])});
}

}  // namespace cameo::vision
