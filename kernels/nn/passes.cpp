#include "kernels/nn/passes.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "kernels/nn/channels.h"
#include "kernels/nn/shuffles.h"

namespace cameo::nn {
namespace {

void drop_unused(Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const int value : graph.results()) needed[value] = true;
  std::for_each(graph.nodes.rbegin(), graph.nodes.rend(), [&](const Node& node) {
    if (node.output == kNoTensor || !needed[node.output]) return;
    for (const int source : node.sources()) needed[source] = true;
  });
  std::erase_if(graph.nodes,
                [&](const Node& node) { return node.output == kNoTensor || !needed[node.output]; });
}

void swap_activations(Node& a, Node& b) {
  std::swap(a.before, b.before);
  std::swap(a.before_bounds, b.before_bounds);
  std::swap(a.after, b.after);
  std::swap(a.after_bounds, b.after_bounds);
}

Bounds bounds_of(Activation clamp, Bounds bounds) {
  if (clamp == Activation::clip) return bounds;
  return {0, clamp == Activation::relu6 ? 6 : std::numeric_limits<float>::max()};
}

// Makes one clamp do the work of itself and then of the node's first.
void add_clamp(Activation& clamp, Bounds& bounds, const Node& node) {
  if (clamp == Activation::none) {
    clamp = node.before;
    bounds = node.before_bounds;
  } else if (node.before != Activation::none) {
    const Bounds first = bounds_of(clamp, bounds);
    const auto [low, high] = bounds_of(node.before, node.before_bounds);
    clamp = Activation::clip;
    bounds = {std::clamp(first.low, low, high), std::clamp(first.high, low, high)};
  }
}

// Whether the second node puts every value back where the first found it.
bool undoes(const Node& first, const Node& second) {
  const auto* there = std::get_if<Move>(&first.op);
  const auto* back = std::get_if<Move>(&second.op);
  if (there == nullptr || back == nullptr || there->start != Move::Distance{} ||
      back->start != Move::Distance{}) {
    return false;
  }
  return std::ranges::is_permutation(there->loops, back->loops, {}, [](const Move::Loop& loop) {
    return Move::Loop{loop.count, loop.to, loop.from};
  });
}

// Drops copies that undo or repeat another. A reader and pictures.cpp both make them.
void drop_needless_moves(Graph& graph) {
  std::vector<int> same(graph.values.size());
  std::iota(same.begin(), same.end(), 0);
  std::vector<const Node*> producers(graph.values.size());
  std::vector<const Node*> last_moves(graph.values.size());  // By their input.
  for (Node& node : graph.nodes) {
    for (int* value : {&node.input, &node.operand, &node.residual}) {
      if (*value != kNoTensor) *value = same[*value];
    }
    if (auto* concat = std::get_if<Concat>(&node.op)) {
      for (int& part : concat->parts) part = same[part];
    }
    producers[node.output] = &node;
    if (!node.is<Move, Reshape>()) continue;
    const auto stands_in = [&](int value) {
      if (graph.shape(value) == graph.shape(node.output)) same[node.output] = value;
    };
    const Node* source = producers[node.input];
    if (node.is<Reshape>()) {
      if (source != nullptr && source->is<Reshape>()) node.input = source->input;
      stands_in(node.input);
      continue;
    }
    const Node*& earlier = last_moves[node.input];
    if (source != nullptr && undoes(*source, node)) stands_in(source->input);
    if (earlier != nullptr && std::get<Move>(earlier->op) == std::get<Move>(node.op)) {
      stands_in(same[earlier->output]);
    }
    earlier = &node;
  }
  for (Output& output : graph.outputs) output.value = same[output.value];
  drop_unused(graph);
}

// Applies one rule to each node in turn. A rule looks back at the nodes that feed its own.
class Rewriter {
 public:
  using Rule = void (Rewriter::*)(Node&);

  static void apply(Graph& graph, Rule rule) {
    Rewriter rewriter(graph);
    for (Node& node : graph.nodes) {
      (rewriter.*rule)(node);
      rewriter.producers_[node.output] = &node;
    }
    drop_unused(graph);
  }

  // A convolution reads zeros beyond its edges anyway.
  void fold_padding(Node& node) {
    Window* window = nullptr;
    if (auto* conv = std::get_if<Conv>(&node.op)) window = &conv->window;
    if (auto* conv = std::get_if<Depthwise>(&node.op)) window = &conv->window;
    const Node* source = window != nullptr ? producers_[node.input] : nullptr;
    if (source == nullptr || !source->is<Pad>()) return;
    if (graph_.shape(source->input).channels != graph_.shape(node.input).channels) return;
    window->top += std::get<Pad>(source->op).top;
    window->left += std::get<Pad>(source->op).left;
    node.input = source->input;
  }

  // A constant factor and addend for each channel, as of a batch normalisation, go into the
  // weights.
  void fold_scaling(Node& node) {
    if (!node.is<Elementwise>() || node.before != Activation::none ||
        node.after != Activation::none)
      return;
    Node* source = feeder(node.input);
    if (source == nullptr || !source->is<Conv, Depthwise>() || source->has_epilogue()) return;
    const size_t channels = graph_.shape(node.output).channels;
    const auto pixel = [&](int value, float otherwise) {
      if (value == kNoTensor) return std::vector(channels, otherwise);
      return graph_.shape(value).pixels() == 1 ? graph_.values[value].constant
                                               : std::vector<float>();
    };
    const std::vector<float> factors = pixel(node.operand, 1);
    const std::vector<float> addends = pixel(node.residual, 0);
    if (factors.empty() || addends.empty()) return;
    const auto scale = [&](auto& conv, size_t run) {
      for (size_t i = 0; i < conv.weights.size(); ++i)
        conv.weights[i] *= factors[i / run % channels];
      for (size_t c = 0; c < channels; ++c) conv.bias[c] = conv.bias[c] * factors[c] + addends[c];
    };
    if (auto* conv = std::get_if<Conv>(&source->op)) {
      scale(*conv, conv->weights.size() / channels);
    } else {
      scale(std::get<Depthwise>(source->op), 1);
    }
    take_over(node, *source);
  }

  // Bilinear weights sum to 1, so a 1x1 convolution may run before an enlargement, on fewer pixels.
  void convolve_before_enlarging(Node& node) {
    Node* resize = graph_.is_pointwise(node) ? feeder(node.input) : nullptr;
    if (resize == nullptr || !resize->is<Resize>() || resize->has_epilogue()) return;
    const Shape small = graph_.shape(resize->input);
    if (small.pixels() >= graph_.shape(node.input).pixels()) return;
    graph_.values[node.input].shape = {small.height, small.width,
                                       graph_.shape(node.output).channels};
    std::swap(node.op, resize->op);
    std::swap(node.origin, resize->origin);
  }

  // An activation may run before DEPTH_TO_SPACE, where a convolution can take it.
  void activate_before_spreading(Node& node) {
    if (!node.is<Elementwise>() || node.sources().size() != 1) return;
    Node* spread = feeder(node.input);
    if (spread == nullptr || !spread->is<DepthToSpace>()) return;
    graph_.values[node.input].shape = graph_.shape(spread->input);
    std::swap(node.op, spread->op);
    std::swap(node.origin, spread->origin);
    swap_activations(node, *spread);
  }

  // A value times its own logistic is one activation.
  void recognise_swish(Node& node) {
    if (!node.is<Elementwise>() || node.operand == kNoTensor || node.before != Activation::none)
      return;
    for (const auto& [value, other] :
         {std::pair(node.input, node.operand), std::pair(node.operand, node.input)}) {
      const Node* gate = feeder(other);
      if (gate == nullptr || !gate->is<Elementwise>() || gate->sources() != std::vector{value} ||
          gate->before != Activation::logistic || gate->after != Activation::none)
        continue;
      node.input = value;
      node.operand = kNoTensor;
      node.before = Activation::swish;
      return;
    }
  }

  // So is a PReLU with one slope for all channels.
  void recognise_leaky_relu(Node& node) {
    const auto* map = std::get_if<Map>(&node.op);
    if (map == nullptr || map->function != Map::Function::prelu) return;
    const std::vector<float>& slopes = graph_.values[node.operand].constant;
    if (slopes.empty() || std::ranges::count(slopes, slopes[0]) != std::ssize(slopes)) return;
    node.op = Elementwise{};
    node.operand = kNoTensor;
    node.before = Activation::leaky_relu;
    node.before_bounds = {slopes[0], 0};
  }

  // An activation or a sum becomes the epilogue of the node that feeds it.
  void fuse_epilogue(Node& node) {
    if (!node.is<Elementwise>() || node.operand != kNoTensor) return;
    if (node.residual == kNoTensor) {
      fuse_activation(node);
    } else if (node.before == Activation::none &&
               graph_.shape(node.residual) == graph_.shape(node.output)) {
      if (!fuse_sum(node, node.input, node.residual)) fuse_sum(node, node.residual, node.input);
    }
  }

  // The gate of a squeeze-and-excite block scales the input channels of the next convolution.
  void fuse_gate(Node& node) {
    Node* gate = node.is<Conv>() && node.operand == kNoTensor ? feeder(node.input) : nullptr;
    if (gate == nullptr || !gate->is<Elementwise>() || gate->has_epilogue()) return;
    if (gate->operand == kNoTensor || graph_.shape(gate->operand).pixels() != 1) return;
    node.input = gate->input;
    node.operand = gate->operand;
  }

  // A sum that is only averaged need not be stored.
  void fuse_mean_of_sum(Node& node) {
    Node* sum = node.is<Mean>() && node.operand == kNoTensor ? feeder(node.input) : nullptr;
    if (sum == nullptr || !sum->is<Elementwise>() || sum->operand != kNoTensor) return;
    if (sum->before != Activation::none || sum->after != Activation::none) return;
    if (sum->residual == kNoTensor || graph_.shape(sum->residual) != graph_.shape(sum->input)) {
      return;
    }
    node.input = sum->input;
    node.operand = sum->residual;
  }

  // Enlarging by a whole factor gives each pixel the same total weight, so the mean stays.
  void average_before_enlarging(Node& node) {
    if (!node.is<Mean>()) return;
    const auto is_even = [](const Axis& axis, int to) {
      return to % axis.count == 0 && axis == Axis::stretch(axis.count, to);
    };
    for (int* value : {&node.input, &node.operand}) {
      const Node* source = *value != kNoTensor ? producers_[*value] : nullptr;
      const auto* resize = source != nullptr ? std::get_if<Resize>(&source->op) : nullptr;
      if (resize == nullptr || resize->nearest || source->has_epilogue()) continue;
      const Shape large = graph_.shape(*value);
      if (is_even(resize->x, large.width) && is_even(resize->y, large.height))
        *value = source->input;
    }
  }

 private:
  explicit Rewriter(Graph& graph)
      : graph_(graph), producers_(graph.values.size()), readers_(graph.reader_counts()) {}

  // The node that makes a value, if only one reader needs that value.
  Node* feeder(int value) const { return readers_[value] == 1 ? producers_[value] : nullptr; }

  // The same, if that node can take an epilogue.
  Node* host(int value) const {
    Node* node = feeder(value);
    return node != nullptr && node->takes_epilogue() ? node : nullptr;
  }

  void fuse_activation(Node& node) {
    Node* source = host(node.input);
    if (source == nullptr) return;
    if (!source->has_epilogue()) {
      swap_activations(*source, node);
    } else if (!is_clamp(node.before) || node.after != Activation::none) {
      return;
    } else if (source->residual == kNoTensor && source->after == Activation::none &&
               is_clamp(source->before)) {
      add_clamp(source->before, source->before_bounds, node);
    } else {
      add_clamp(source->after, source->after_bounds, node);
    }
    take_over(node, *source);
  }

  bool fuse_sum(Node& node, int fed, int other) {
    Node* source = host(fed);
    if (source == nullptr || source->residual != kNoTensor || source->after != Activation::none) {
      return false;
    }
    source->residual = other;
    source->after = node.after;
    source->after_bounds = node.after_bounds;
    take_over(node, *source);
    return true;
  }

  // The fused node takes the later place, where all of its inputs are ready.
  static void take_over(Node& node, Node& source) {
    source.output = node.output;
    node = std::exchange(source, Node{});
  }

  Graph& graph_;
  std::vector<Node*> producers_;
  std::vector<int> readers_;
};

}  // namespace

void optimise(Graph& graph) {
  drop_unused(graph);
  drop_needless_moves(graph);
  convolve_enlarged_parts_apart(graph);
  drop_unused(graph);
  for (const Rewriter::Rule rule :
       {&Rewriter::recognise_swish, &Rewriter::recognise_leaky_relu, &Rewriter::fold_padding,
        &Rewriter::fold_scaling, &Rewriter::convolve_before_enlarging,
        &Rewriter::activate_before_spreading, &Rewriter::fuse_epilogue, &Rewriter::fuse_gate,
        &Rewriter::fuse_mean_of_sum, &Rewriter::average_before_enlarging}) {
    Rewriter::apply(graph, rule);
  }
  fold_space_to_depth(graph);
  drop_unused(graph);
  fold_shuffles(graph);
  drop_unused(graph);
  prune_channels(graph);
}

}  // namespace cameo::nn
