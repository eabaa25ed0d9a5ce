#include "kernels/nn/shuffles.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace cameo::nn {
namespace {

// These bound the pass's memory, and the copies that it makes for one reader.
constexpr int kMostChannels = 2048;
constexpr size_t kMostSlices = 16;

// Returns, for each channel of a node's output, its number among those of its sources. That is
// empty unless the node only picks channels, and leaves each in its pixel.
std::vector<int> picks_of(const Graph& graph, const Node& node) {
  const Shape shape = graph.shape(node.output);
  if (shape.channels > kMostChannels) return {};
  std::vector<int> picks(shape.channels);
  if (const auto* concat = std::get_if<Concat>(&node.op); concat != nullptr && concat->axis == 2) {
    std::iota(picks.begin(), picks.end(), 0);
    return picks;
  }
  const auto* move = std::get_if<Move>(&node.op);
  if (move == nullptr || move->start.pixels != 0) return {};
  const Shape input = graph.shape(node.input);
  if (input.height != shape.height || input.width != shape.width || input.channels > kMostChannels)
    return {};
  std::vector<std::pair<int, int>> moves{{move->start.channels, 0}};
  for (const auto& [count, from, to] : move->loops) {
    if (count == 1 || (from == to && to.channels == 0)) continue;
    if (from.pixels != 0 || to.pixels != 0) return {};
    for (size_t i = 0, added = moves.size() * (count - 1); i < added; ++i)
      moves.emplace_back(moves[i].first + from.channels, moves[i].second + to.channels);
  }
  for (const auto& [from, to] : moves) picks.at(to) = from;
  return picks;
}

// Returns which values have a reader that needs their channels in order.
std::vector<bool> find_ordered(const Graph& graph) {
  std::vector<bool> ordered(graph.values.size());
  for (const int value : graph.results()) ordered[value] = true;
  std::for_each(graph.nodes.rbegin(), graph.nodes.rend(), [&](const Node& node) {
    const bool passes_on =
        (node.is<Depthwise>() && node.residual == kNoTensor) || !picks_of(graph, node).empty();
    const bool takes_any_order =
        (node.is<Conv>() && node.operand == kNoTensor) || (passes_on && !ordered[node.output]);
    for (const int source : node.sources()) {
      if (!takes_any_order || source == node.residual) ordered[source] = true;
    }
  });
  return ordered;
}

// Puts each block of values in this order.
void reorder(std::vector<float>& values, const std::vector<int>& order) {
  for (float* block = values.data(); block != values.data() + values.size();) {
    const std::vector<float> before(block, block + order.size());
    for (const int channel : order) *block++ = before[channel];
  }
}

class ShuffleFolder {
 public:
  explicit ShuffleFolder(Graph& graph) : graph_(graph) {
    const std::vector<bool> ordered = find_ordered(graph);
    for (Node& node : std::exchange(graph.nodes, {})) {
      if (!ordered[node.output]) trace(node);
      if (node.is<Conv, Depthwise>() && shuffled_.contains(node.input)) fold(node);
      graph.nodes.push_back(std::move(node));
    }
  }

 private:
  using Origin = std::pair<int, int>;  // A value, and a channel of it.

  // A shuffled value's channels, sorted by their origins.
  struct Gathered {
    std::vector<int> order;
    int value = kNoTensor;
  };

  void trace(const Node& node) {
    const std::vector<int> picks = picks_of(graph_, node);
    if (picks.empty()) return;
    std::vector<Origin> offered;
    bool shuffled = !std::ranges::is_sorted(picks);
    for (const int source : node.sources()) {
      shuffled = shuffled || shuffled_.contains(source);
      const auto traced = origins_.find(source);
      for (int channel = 0; channel < graph_.shape(source).channels; ++channel)
        offered.push_back(traced != origins_.end() ? traced->second[channel]
                                                   : Origin{source, channel});
    }
    for (const int pick : picks) origins_[node.output].push_back(offered.at(pick));
    if (shuffled) shuffled_.try_emplace(node.output);
  }

  void fold(Node& node) {
    Gathered& gathered = shuffled_[node.input];
    if (gathered.order.empty()) gathered = gather(node);
    if (gathered.value == kNoTensor) return;
    if (auto* conv = std::get_if<Conv>(&node.op)) {
      reorder(conv->weights, gathered.order);
      node.input = gathered.value;
      return;
    }
    // A depthwise convolution passes the shuffle on.
    Depthwise conv = std::get<Depthwise>(node.op);
    reorder(conv.weights, gathered.order);
    reorder(conv.bias, gathered.order);
    Wiring wiring = node;
    wiring.input = gathered.value;
    const int sorted = graph_.add_node(wiring, graph_.shape(node.output), std::move(conv));
    std::vector<Origin>& origins = origins_[node.output];
    origins.resize(gathered.order.size());
    for (int place = 0; const int channel : gathered.order) origins[channel] = {sorted, place++};
    shuffled_.try_emplace(node.output);
  }

  // Gives no value if that takes too many slices.
  Gathered gather(const Node& reader) {
    const std::vector<Origin>& origins = origins_[reader.input];
    std::vector<int> order(origins.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int channel) { return std::pair(origins[channel], channel); });
    std::vector<std::pair<Origin, int>> slices;  // The first channel, and how many.
    for (Origin next{kNoTensor, 0}; const int channel : order) {
      if (origins[channel] != next) slices.emplace_back(origins[channel], 0);
      ++slices.back().second;
      next = {origins[channel].first, origins[channel].second + 1};
    }
    if (slices.size() > kMostSlices) return {order};

    const Shape whole = graph_.shape(reader.input);
    Concat concat{2, {}};
    for (const auto& [first, count] : slices) {
      const auto [value, channel] = first;
      const Shape part{whole.height, whole.width, count};
      concat.parts.push_back(count == graph_.shape(value).channels
                                 ? value
                                 : graph_.add_node({.input = value, .origin = reader.origin}, part,
                                                   Move::of_channels(part, channel)));
    }
    if (slices.size() == 1) return {order, concat.parts[0]};
    return {order, graph_.add_node({.origin = reader.origin}, whole, std::move(concat))};
  }

  Graph& graph_;
  std::map<int, std::vector<Origin>> origins_;  // Of each channel of the values that are picked.
  std::map<int, Gathered> shuffled_;            // Those of them that come through a shuffle.
};

}  // namespace

void fold_shuffles(Graph& graph) { const ShuffleFolder folder(graph); }

}  // namespace cameo::nn
