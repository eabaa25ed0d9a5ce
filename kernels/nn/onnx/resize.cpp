// Reads Resize, and Upsample, which is its older form.
#include <cmath>
#include <numeric>

#include "kernels/nn/onnx/importer.h"

namespace cameo::nn::onnx {
namespace {

// One axis. The scale is a fraction, so that every back end picks the same samples.
struct Scaling {
  int from = 1;
  int to = 1;
  int64_t numerator = 1;
  int64_t denominator = 1;

  static Scaling to_size(int from, int to) {
    product_of(std::array{to});
    return {from, to, to, from};
  }

  // A float such as 0.6 stands for the fraction that its author meant.
  static Scaling by_factor(int from, double factor) {
    constexpr int64_t kRound = 7'207'200;  // Each number to 16 divides it, and 32, and 100.
    expect(factor >= 1.0 / kMaxStep && factor <= kMaxStep, "its scale is out of range");
    Scaling scaling = to_size(from, whole(static_cast<float>(from * factor)));
    if (std::abs(from * factor / scaling.to - 1) < 1e-6) return scaling;
    scaling.numerator = std::llround(factor * kRound);
    scaling.denominator = kRound;
    return scaling;
  }

  double scale() const { return static_cast<double>(numerator) / static_cast<double>(denominator); }
  bool changes() const { return numerator != denominator; }
};

class Resizer {
 public:
  explicit Resizer(Importer& in)
      : in_(in),
        mode_(in.word("mode", "nearest")),
        coordinates_(
            in.word("coordinate_transformation_mode", in.opset < 11 ? "asymmetric" : "half_pixel")),
        rounding_(in.word("nearest_mode", in.opset < 11 ? "" : "round_prefer_floor")),
        sharpness_(in.number("cubic_coeff_a", -0.75)),
        antialias_(in.flag("antialias")),
        only_inside_(in.flag("exclude_outside")) {
    in.ignore({"extrapolation_value"});
    expect(mode_ == "nearest" || mode_ == "linear" || mode_ == "cubic", "its mode is unknown");
  }

  Array resize(Array array, const std::vector<Scaling>& scalings) const {
    std::vector<int> plain;  // The axes that a Resize layer can do.
    for (int axis = 0; axis < array.rank(); ++axis) {
      const Scaling& scaling = scalings[axis];
      if (!scaling.changes() && axis_of(scaling).tap(0).weight == 0) continue;
      const bool filters =
          mode_ == "cubic" || (mode_ == "linear" && antialias_ && scaling.scale() < 1);
      if (filters) {
        array = filtered(array, axis, scaling);
      } else {
        plain.push_back(axis);
      }
    }
    while (!plain.empty()) {
      const auto count = std::min<ptrdiff_t>(std::ssize(plain), 2);
      array = interpolated(array, {plain.end() - count, plain.end()}, scalings);
      plain.resize(plain.size() - count);
    }
    return array;
  }

 private:
  Axis axis_of(const Scaling& s) const {
    const int64_t up = s.numerator;
    const int64_t down = s.denominator;
    if (coordinates_ == "asymmetric") return {down, 0, up, s.from};
    if (coordinates_ == "tf_half_pixel_for_nn")
      return {2 * down, s.changes() ? down : 0, 2 * up, s.from};
    if (coordinates_ == "half_pixel_symmetric")
      return {2 * down, (s.from - 1) * up - (s.to - 1) * down, 2 * up, s.from};
    const bool corners = coordinates_ == "align_corners";
    if (s.to == 1 && (corners || coordinates_ == "pytorch_half_pixel")) return {0, 0, 1, s.from};
    if (corners) return {s.from - 1, 0, s.to - 1, s.from};
    if (coordinates_ != "half_pixel" && coordinates_ != "pytorch_half_pixel") {
      throw Refusal("its coordinates, ", printable(coordinates_), ", are not supported");
    }
    return {2 * down, down - up, 2 * up, s.from};
  }

  // The layer takes the sample at or before a position, so the rounding moves that.
  Axis rounded(const Scaling& scaling) const {
    const Axis exact = axis_of(scaling);
    if (mode_ != "nearest") return exact;
    Axis axis{2 * exact.step, 2 * exact.start, 2 * exact.unit, exact.count};
    if (rounding_ == "ceil" || (rounding_.empty() && scaling.scale() < 1))
      axis.start += axis.unit - 1;
    if (rounding_ == "round_prefer_floor") axis.start += exact.unit - 1;
    if (rounding_ == "round_prefer_ceil") axis.start += exact.unit;
    return axis;
  }

  // One or two axes become the rows and the columns, and all others the channels.
  Array interpolated(const Array& array, const std::vector<int>& axes,
                     const std::vector<Scaling>& scalings) const {
    Order order = array.order();
    // A batch of one stays in front, so that the result has the order of its neighbours.
    const auto leads = [&, last = order.back()](int axis) {
      return std::ranges::count(axes, axis) != 0 || (array.size(axis) == 1 && axis != last);
    };
    const auto others = std::ranges::stable_partition(order, leads);
    std::ranges::sort(order.begin(), others.begin());
    const Scaling y = axes.size() == 2 ? scalings[axes[0]] : Scaling{};
    const Scaling x = scalings[axes.back()];
    Dimensions sizes = array.transposed(order).dimensions();
    for (const int axis : axes) sizes[inverse(order)[axis]] = scalings[axis].to;
    const int channels = array.count() / y.from / x.from;
    const Operand input = array.transposed(order).reshaped({y.from, x.from, channels}).stored();
    const Operand result = Builder(in_.graph).add(
        {input.value}, {y.to, x.to, channels}, Resize{rounded(x), rounded(y), mode_ == "nearest"});
    return Array(in_.graph, result).reshaped(sizes).transposed(inverse(order));
  }

  double weight_at(double distance) const {
    const double d = std::abs(distance);
    const double a = sharpness_;
    if (mode_ == "linear") return std::max(1 - d, 0.0);
    if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? ((d - 5) * d + 8) * d * a - 4 * a : 0;
  }

  // A wider filter is a product with a matrix of weights.
  Array filtered(const Array& array, int along, const Scaling& scaling) const {
    const size_t count = product_of(std::array{scaling.to, scaling.from});
    in_.graph.spend(count);
    Array::Values weights(count);
    const Axis axis = axis_of(scaling);
    const double width = antialias_ ? std::max(1 / scaling.scale(), 1.0) : 1;
    for (ptrdiff_t i = 0; i < scaling.to; ++i) {
      const std::span row(&weights[i * scaling.from], scaling.from);
      const double centre =
          static_cast<double>(i * axis.step + axis.start) / static_cast<double>(axis.unit);
      for (int tap = whole(std::ceil(centre - 2 * width)); tap <= centre + 2 * width; ++tap) {
        const int place = std::clamp(tap, 0, scaling.from - 1);
        if (place == tap || !only_inside_) row[place] += weight_at((tap - centre) / width);
      }
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      for (double& weight : row) weight /= sum;
    }
    const Order order = array.order_ending_with(along);
    const Array matrix(in_.graph, {scaling.to, scaling.from}, std::move(weights));
    return matmul(array.transposed(order), matrix.flipped()).transposed(inverse(order));
  }

  Importer& in_;
  std::string_view mode_, coordinates_, rounding_;
  double sharpness_;
  bool antialias_, only_inside_;
};

// With sizes, the picture may be told to keep its shape, within or around them.
void scale_to_sizes(Importer& in, const std::vector<int>& axes, std::vector<Scaling>& scalings) {
  const std::vector<int> sizes = integers_of(in.input(3));
  const std::string_view policy = in.word("keep_aspect_ratio_policy", "stretch");
  expect(sizes.size() == axes.size() && !axes.empty());
  std::vector<Scaling> wanted;
  wanted.reserve(axes.size());
  for (size_t i = 0; i < axes.size(); ++i)
    wanted.push_back(Scaling::to_size(scalings[axes[i]].from, sizes[i]));
  const auto [least, most] = std::ranges::minmax(wanted, {}, &Scaling::scale);
  for (size_t i = 0; i < axes.size(); ++i) {
    Scaling& scaling = scalings[axes[i]] = wanted[i];
    if (policy == "stretch") continue;
    const Scaling common = policy == "not_larger" ? least : most;
    scaling = Scaling::to_size(scaling.from, whole(std::round(scaling.from * common.scale())));
    scaling.numerator = common.numerator;
    scaling.denominator = common.denominator;
  }
}

void resize(Importer& in) {
  const Array from = in.input();
  expect(from.count() > 0, "its input is empty");
  std::vector<int> axes = in.integers("axes", plain_order(from.rank()));
  for (int& axis : axes) axis = from.axis(axis);
  std::vector<Scaling> scalings;
  for (const int size : from.dimensions()) scalings.push_back(Scaling::to_size(size, size));
  if (in.has_input(3) && in.input(3).count() > 0) {
    scale_to_sizes(in, axes, scalings);
  } else {
    in.ignore({"keep_aspect_ratio_policy"});
    const Attribute* given = in.attribute("scales");
    const Array::Values factors =
        given != nullptr ? given->numbers : in.input(in.opset < 11 ? 1 : 2).values();
    expect(factors.size() == axes.size());
    for (size_t i = 0; i < axes.size(); ++i)
      scalings[axes[i]] = Scaling::by_factor(from.size(axes[i]), factors[i]);
  }
  in.finish(Resizer(in).resize(from, scalings));
}

constexpr OperatorReader kReaders[] = {{"Resize", resize}, {"Upsample", resize}};

}  // namespace

std::span<const OperatorReader> resize_readers() { return kReaders; }

}  // namespace cameo::nn::onnx
