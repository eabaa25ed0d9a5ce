#include "kernels/nn/channels.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cameo::nn {
namespace {

// Takes the values as blocks of `run` for each channel in turn, and returns those of the chosen.
std::vector<float> select(const std::vector<float>& values, const std::vector<bool>& chosen,
                          size_t run = 1) {
  std::vector<float> result;
  for (const float* block = values.data(); block != values.data() + values.size();) {
    for (const bool is_chosen : chosen) {
      if (is_chosen) result.insert(result.end(), block, block + run);
      block += run;
    }
  }
  return result;
}

// Whole vectors cost no more than parts of them, so some unread channels stay.
void fill_vectors(std::vector<bool>& kept) {
  const auto count = std::max<int>(static_cast<int>(std::ranges::count(kept, true)), 1);
  const int wanted = round_up(count, count < 32 ? 8 : 16);
  for (auto spare = wanted - std::ranges::count(kept, true); auto&& keeps : kept) {
    if (!keeps && spare-- > 0) keeps = true;
  }
}

// Returns which pixel of each 2x2 of `whole` the node takes, from 0 to 3 by rows, or else -1.
int corner_taken(const Graph& graph, const Node* node, int whole) {
  const auto* move = node != nullptr ? std::get_if<Move>(&node->op) : nullptr;
  if (move == nullptr || node->input != whole) return -1;
  const auto [height, width, channels] = graph.shape(node->output);
  if (graph.shape(whole) != Shape{2 * height, 2 * width, channels}) return -1;
  for (int corner = 0; corner < 4; ++corner) {
    const Move wanted{
        {{height, {4 * width, 0}, {width, 0}}, {width, {2, 0}, {1, 0}}, {channels, {0, 1}, {0, 1}}},
        {corner / 2 * 2 * width + corner % 2, 0}};
    if (*move == wanted) return corner;
  }
  return -1;
}

// `corners` has the pixel that each quarter of the convolution's inputs comes from.
Conv on_whole_pixels(const Conv& conv, const std::array<int, 4>& corners, int channels) {
  const Window& was = conv.window;
  Conv wider{{2 * was.height, 2 * was.width, 2 * was.stride_y, 2 * was.stride_x, 2 * was.top,
              2 * was.left},
             std::vector<float>(conv.weights.size()),
             conv.bias};
  const float* from = conv.weights.data();
  for (size_t row = 0; row < conv.bias.size() * was.height; ++row) {
    for (int x = 0; x < was.width; ++x) {
      for (const int corner : corners) {
        const size_t tap = (2 * row + corner / 2) * wider.window.width + (2 * x + corner % 2);
        std::copy_n(from, channels, &wider.weights[tap * channels]);
        from += channels;
      }
    }
  }
  return wider;
}

}  // namespace

void convolve_enlarged_parts_apart(Graph& graph) {
  std::vector<int> producers(graph.values.size(), -1);
  const auto producer = [&](int value) {
    return producers[value] >= 0 ? &graph.nodes[producers[value]] : nullptr;
  };
  const auto is_enlarged = [&](int value) {
    const Node* node = producer(value);
    return node != nullptr && node->is<Resize>() && !node->has_epilogue() &&
           graph.shape(value).pixels() >= 4 * graph.shape(node->input).pixels();
  };
  const auto split = [&](Node& node) {
    const Node* source = graph.is_pointwise(node) ? producer(node.input) : nullptr;
    const auto* concat = source != nullptr ? std::get_if<Concat>(&source->op) : nullptr;
    if (concat == nullptr || concat->axis != 2 || concat->parts.size() < 2) return;
    std::vector<int> parts = concat->parts;
    const auto part = std::ranges::find_if(parts, is_enlarged);
    if (part == parts.end()) return;

    std::vector<bool> own;
    for (const int& each : parts)
      own.insert(own.end(), graph.shape(each).channels, &each == &*part);
    const Node resize = *producer(*part);
    parts.erase(part);
    const auto add = [&](Wiring wiring, Shape shape, int channels, decltype(Node::op) op) {
      wiring.origin = node.origin;
      return graph.add_node(wiring, {shape.height, shape.width, channels}, std::move(op));
    };
    const Conv conv = std::get<Conv>(std::exchange(node.op, Elementwise{}));
    const Shape shape = graph.shape(node.output);
    const int small = add({resize.input}, graph.shape(resize.input), shape.channels,
                          Conv{{}, select(conv.weights, own), std::vector<float>(shape.channels)});
    const int large = add({small}, shape, shape.channels, resize.op);
    own.flip();
    const auto channels = static_cast<int>(std::ranges::count(own, true));
    const int others = parts.size() == 1 ? parts[0] : add({}, shape, channels, Concat{2, parts});
    node.input = add({.input = others, .residual = large}, shape, shape.channels,
                     Conv{{}, select(conv.weights, own), conv.bias});
  };
  for (Node& node : std::exchange(graph.nodes, {})) {
    split(node);
    producers[node.output] = static_cast<int>(graph.nodes.size());
    graph.nodes.push_back(std::move(node));
  }
}

void fold_space_to_depth(Graph& graph) {
  std::vector<const Node*> producers(graph.values.size());
  for (Node& node : graph.nodes) {
    producers[node.output] = &node;
    auto* conv = node.operand == kNoTensor ? std::get_if<Conv>(&node.op) : nullptr;
    if (conv == nullptr || conv->window.dilation_y > 1 || conv->window.dilation_x > 1) continue;
    const Node* source = producers[node.input];
    const auto* concat = source != nullptr ? std::get_if<Concat>(&source->op) : nullptr;
    if (concat == nullptr || concat->axis != 2 || concat->parts.size() != 4 ||
        producers[concat->parts[0]] == nullptr) {
      continue;
    }
    const int whole = producers[concat->parts[0]]->input;
    std::array<int, 4> corners{};
    std::ranges::transform(concat->parts, corners.begin(),
                           [&](int part) { return corner_taken(graph, producers[part], whole); });
    if (!std::ranges::is_permutation(corners, std::array{0, 1, 2, 3})) continue;
    *conv = on_whole_pixels(*conv, corners, graph.shape(whole).channels);
    node.input = whole;
  }
}

void prune_channels(Graph& graph) {
  // A convolution's result has the same channels as what depthwise convolutions make of it.
  std::vector<int> roots(graph.values.size());
  std::iota(roots.begin(), roots.end(), 0);
  std::vector<std::vector<bool>> kept(graph.values.size());  // By root. Empty if all are.
  for (const Node& node : graph.nodes) {
    const auto* conv = node.operand == kNoTensor ? std::get_if<Conv>(&node.op) : nullptr;
    const bool passes_on = node.is<Depthwise>() && node.residual == kNoTensor;
    if (conv == nullptr && !passes_on) {
      for (const int source : node.sources()) kept[roots[source]].clear();
    } else if (node.residual != kNoTensor) {
      kept[roots[node.residual]].clear();
    }
    if (passes_on) roots[node.output] = roots[node.input];
    if (node.is<Conv>() && node.residual == kNoTensor)
      kept[node.output].resize(graph.shape(node.output).channels);
    if (conv == nullptr) continue;
    std::vector<bool>& read = kept[roots[node.input]];
    for (size_t channel = 0; channel < read.size(); ++channel) {
      for (size_t i = channel; i < conv->weights.size() && !read[channel]; i += read.size())
        read[channel] = conv->weights[i] != 0;
    }
  }
  for (const int value : graph.results()) kept[roots[value]].clear();
  for (std::vector<bool>& channels : kept) {
    fill_vectors(channels);
    if (std::ranges::count(channels, false) == 0) channels.clear();
  }

  for (Node& node : graph.nodes) {
    auto* conv = std::get_if<Conv>(&node.op);
    if (conv != nullptr && !kept[roots[node.input]].empty())
      conv->weights = select(conv->weights, kept[roots[node.input]]);
    const std::vector<bool>& outputs = kept[roots[node.output]];
    if (outputs.empty()) continue;
    const auto shrink = [&](auto& op, size_t run) {
      op.weights = select(op.weights, outputs, run);
      op.bias = select(op.bias, outputs);
      graph.values[node.output].shape.channels = static_cast<int>(op.bias.size());
    };
    if (conv != nullptr) {
      shrink(*conv, conv->weights.size() / outputs.size());
    } else {
      shrink(std::get<Depthwise>(node.op), 1);
    }
  }
}

}  // namespace cameo::nn
