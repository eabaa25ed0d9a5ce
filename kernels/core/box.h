// A rectangle whose sides lie along the axes.
#pragma once

#include <algorithm>
#include <limits>

#include "kernels/core/geometry.h"

namespace cameo {

// It starts empty. An empty box has no width, height or area, and stays empty when it is changed.
struct Box {
  static constexpr double kFar = std::numeric_limits<double>::infinity();

  double left = kFar, top = kFar, right = -kFar, bottom = -kFar;

  static Box of(Size size) { return {0, 0, 1.0 * size.width, 1.0 * size.height}; }
  static Box around(Point centre, double width, double height) {
    return {centre.x - width / 2, centre.y - height / 2, centre.x + width / 2,
            centre.y + height / 2};
  }

  bool empty() const { return !(left <= right && top <= bottom); }
  double width() const { return empty() ? 0 : right - left; }
  double height() const { return empty() ? 0 : bottom - top; }
  double longer_side() const { return std::max(width(), height()); }
  double area() const { return width() * height(); }
  Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
  bool contains(Point p) const { return p.x >= left && p.x < right && p.y >= top && p.y < bottom; }

  bool operator==(const Box&) const = default;
  // These return the intersection, and the smallest box that holds both.
  Box operator&(const Box& other) const {
    const Box both{std::max(left, other.left), std::max(top, other.top),
                   std::min(right, other.right), std::min(bottom, other.bottom)};
    return both.empty() ? Box{} : both;
  }
  Box operator|(const Box& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
  Box& operator|=(const Box& other) { return *this = *this | other; }

  Box grown(double across, double down) const {
    return {left - across, top - down, right + across, bottom + down};
  }
  // Adds this fraction of the longer side all round.
  Box with_margin(double part) const { return grown(part * longer_side(), part * longer_side()); }
  Box moved(Point by) const { return {left + by.x, top + by.y, right + by.x, bottom + by.y}; }

  // Returns the smallest box around the transformed corners.
  Box through(const Affine& transform) const {
    Box all;
    if (empty()) return all;
    for (const Point corner : {Point{left, top}, {right, top}, {left, bottom}, {right, bottom}}) {
      all |= around(transform(corner), 0, 0);
    }
    return all;
  }

  // Returns the fraction of this box's area that lies inside the other.
  double part_in(const Box& other) const {
    return area() > 0 ? (*this & other).area() / area() : 0;
  }
  // Returns the intersection over the union.
  double iou(const Box& other) const {
    const double both = (*this & other).area();
    return both > 0 ? both / (area() + other.area() - both) : 0;
  }
};

}  // namespace cameo
