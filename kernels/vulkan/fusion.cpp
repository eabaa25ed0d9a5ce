#include "kernels/vulkan/fusion.h"

#include <optional>

namespace cameo::vulkan {
namespace {

// A dispatch and its barrier cost a GPU more than a layer of this many pixels does.
constexpr int kFewPixels = 16;
// The quads of weights in a pair's first layer, which every group works through.
constexpr size_t kFewWeights = 1024;

// Empty unless the copy treats all pixels alike, and takes no value twice.
std::optional<Scatter> scatter_of(const Copy& copy, const Tensor& from) {
  Scatter scatter{.places = std::vector(from.pitch, Scatter::kNowhere)};
  int rows = 1;
  int columns = 1;
  // Where the values of the first pixel come from, and where they go.
  std::vector<std::pair<int, int>> moves{{copy.from_offset, copy.to_offset}};
  for (int axis = 0; axis < Copy::kRank; ++axis) {
    const int extent = copy.extent[axis];
    const int stride = copy.from_stride[axis];
    if (rows == 1 && extent == from.height && stride == from.width * from.pitch) {
      rows = extent;
      scatter.row_step = copy.to_stride[axis];
    } else if (columns == 1 && extent == from.width && stride == from.pitch) {
      columns = extent;
      scatter.column_step = copy.to_stride[axis];
    } else {
      const size_t count = moves.size();
      if (count * extent > scatter.places.size()) return std::nullopt;
      for (size_t i = count; i < count * extent; ++i) {
        const auto [source, target] = moves[i - count];
        moves.emplace_back(source + stride, target + copy.to_stride[axis]);
      }
    }
  }
  if (rows != from.height || columns != from.width) return std::nullopt;
  for (const auto& [source, target] : moves) {
    if (source < 0 || source >= from.pitch || target < 0 ||
        scatter.places[source] != Scatter::kNowhere) {
      return std::nullopt;
    }
    scatter.places[source] = target;
  }
  return scatter;
}

struct Users {
  int writes = 0;
  int reads = 0;
  size_t last_writer = 0;
};

class Matcher {
 public:
  explicit Matcher(const Plan& plan) : plan_(plan), users_(plan.tensors.size()) {
    for (size_t index = 0; index < plan.layers.size(); ++index) {
      const Layer& layer = plan.layers[index];
      ++users_[layer.output].writes;
      users_[layer.output].last_writer = index;
      for (const int tensor : layer.reads()) {
        if (tensor != kNoTensor) ++users_[tensor].reads;
      }
    }
  }

  // The step that a layer could make with an earlier one, or else alone.
  Step match(size_t index) const {
    const Layer& layer = plan_.layers[index];
    if (const auto source = private_source(layer.input, index)) {
      const Layer& first = plan_.layers[*source];
      const auto* copy = std::get_if<Copy>(&layer.op);
      if (copy != nullptr && has_epilogue(first)) {
        if (auto scatter = scatter_of(*copy, plan_.tensors[layer.input])) {
          return {*source, index, Fusion::scatter, std::move(*scatter)};
        }
      }
      if (is_pair(first, layer)) return {index, *source, Fusion::pair};
    }
    if (const auto source = private_source(layer.residual, index)) {
      const Layer& first = plan_.layers[*source];
      if (std::holds_alternative<Resize>(first.op) && is_plain(first) &&
          same_size(layer.residual, layer.output)) {
        return {index, *source, Fusion::resize};
      }
    }
    return {index};
  }

 private:
  // The layer that makes a tensor for this reader alone, from inputs that are complete.
  std::optional<size_t> private_source(int tensor, size_t reader) const {
    if (tensor == kNoTensor) return std::nullopt;
    const Users& users = users_[tensor];
    if (users.writes != 1 || users.reads != 1 || users.last_writer >= reader) return std::nullopt;
    for (const int input : plan_.layers[users.last_writer].reads()) {
      if (input != kNoTensor && users_[input].last_writer > users.last_writer) return std::nullopt;
    }
    return users.last_writer;
  }

  static bool is_plain(const Layer& layer) {
    return layer.operand == kNoTensor && layer.residual == kNoTensor &&
           layer.after == Activation::none;
  }

  bool same_size(int one, int other) const {
    const Tensor& a = plan_.tensors[one];
    const Tensor& b = plan_.tensors[other];
    return a.height == b.height && a.width == b.width;
  }

  bool is_pointwise(const Layer& layer) const {
    const auto* conv = std::get_if<Conv>(&layer.op);
    return conv != nullptr && conv->window == Window{} && layer.operand == kNoTensor &&
           same_size(layer.input, layer.output);
  }

  bool is_pair(const Layer& first, const Layer& second) const {
    const Tensor& middle = plan_.tensors[first.output];
    const size_t quads = middle.pitch / kQuad;
    if (middle.pixels() > kFewPixels || quads > kMostMiddleQuads || !is_plain(first) ||
        !is_pointwise(second)) {
      return false;
    }
    if (const auto* conv = std::get_if<Depthwise>(&first.op)) {
      return conv->window.taps() * quads <= kFewWeights;
    }
    return is_pointwise(first) && plan_.tensors[first.input].pitch * quads <= kFewWeights;
  }

  const Plan& plan_;
  std::vector<Users> users_;
};

}  // namespace

std::vector<Step> fuse(const Plan& plan) {
  const Matcher matcher(plan);
  std::vector<Step> steps;
  std::vector<bool> absorbed(plan.layers.size());
  for (size_t index = 0; index < plan.layers.size(); ++index) {
    Step step = matcher.match(index);
    if (step.fusion != Fusion::none && steps[step.first()].fusion != Fusion::none) step = {index};
    if (step.fusion != Fusion::none) absorbed[step.first()] = true;
    steps.push_back(std::move(step));
  }
  std::erase_if(steps, [&](const Step& step) { return absorbed[step.last()]; });
  return steps;
}

bool has_epilogue(const Layer& layer) {
  const auto& op = layer.op;
  return std::holds_alternative<Conv>(op) || std::holds_alternative<Depthwise>(op) ||
         std::holds_alternative<Elementwise>(op) || std::holds_alternative<Pool>(op) ||
         std::holds_alternative<Resize>(op);
}

}  // namespace cameo::vulkan
