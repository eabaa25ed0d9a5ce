#include "kernels/infer/arena.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace cameo::infer {
namespace {

struct Life {
  int first = std::numeric_limits<int>::max();  // Layers, both included.
  int last = -1;
  size_t offset = 0;
  size_t size = 0;

  void include(int layer) {
    first = std::min(first, layer);
    last = std::max(last, layer);
  }
  bool meets(const Life& other) const { return first <= other.last && other.first <= last; }
};

std::vector<Life> lives_of(const Lowered& network) {
  const Plan& plan = network.plan;
  std::vector<Life> lives(plan.tensors.size());
  const int end = static_cast<int>(plan.layers.size());
  for (int index = end - 1; index >= 0; --index) {
    const Layer& layer = plan.layers[index];
    // A layer whose output is streamed runs with its reader.
    const bool streamed = plan.tensors[layer.output].streamed;
    const int step = streamed ? std::exchange(lives[layer.output], {}).last : index;
    if (!streamed) lives[layer.output].include(step);
    for (const int tensor : layer.reads()) {
      if (tensor != kNoTensor) lives[tensor].include(step);
    }
  }
  const auto keep = [&](int tensor) {
    lives[tensor].include(0);
    lives[tensor].include(end);
  };
  keep(network.input);
  for (const Constant& constant : network.constants) keep(constant.tensor);
  for (const int tensor : network.outputs) lives[tensor].include(end);
  return lives;
}

}  // namespace

// Largest first, each into the lowest gap that its contemporaries leave.
void plan_arena(Lowered& network) {
  Plan& plan = network.plan;
  std::vector<Life> lives = lives_of(network);
  std::vector<Life*> waiting;
  for (size_t index = 0; index < lives.size(); ++index) {
    lives[index].size = round_up(plan.tensors[index].bytes(), kTensorAlignment);
    if (lives[index].last >= 0) waiting.push_back(&lives[index]);
  }
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](const Life* a, const Life* b) { return a->size > b->size; });

  std::vector<Life> placed;  // By offset.
  plan.arena_bytes = 0;
  for (Life* life : waiting) {
    for (const Life& other : placed) {
      if (!life->meets(other)) continue;
      if (other.offset >= life->offset + life->size) break;
      life->offset = std::max(life->offset, other.offset + other.size);
    }
    placed.insert(
        std::upper_bound(placed.begin(), placed.end(), *life,
                         [](const Life& a, const Life& b) { return a.offset < b.offset; }),
        *life);
    plan.arena_bytes = std::max(plan.arena_bytes, life->offset + life->size);
  }
  for (size_t index = 0; index < lives.size(); ++index) {
    plan.tensors[index].offset = lives[index].offset;
  }
}

void spread_arena(Lowered& network) {
  Plan& plan = network.plan;
  const std::vector<Life> lives = lives_of(network);
  plan.arena_bytes = 0;
  for (size_t index = 0; index < lives.size(); ++index) {
    if (lives[index].last < 0) continue;
    plan.tensors[index].offset = plan.arena_bytes;
    plan.arena_bytes += round_up(plan.tensors[index].bytes(), kTensorAlignment);
  }
}

}  // namespace cameo::infer
