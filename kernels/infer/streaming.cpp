#include "kernels/infer/streaming.h"

namespace cameo::infer {
namespace {

// A group's weights are read again for every few rows, so they must stay in the cache too.
constexpr size_t kMostWeightBytes = size_t{192} << 10U;
// Each thread computes the rows around its share again, and those grow with every window.
constexpr int kMostLayers = 8;
constexpr int kLeastRows = 12;
constexpr double kMostRingBytes = 1 << 20;
constexpr int kMany = -2;

bool works_by_rows(const Layer& layer) {
  return !std::holds_alternative<Mean>(layer.op) && !std::holds_alternative<Copy>(layer.op) &&
         !std::holds_alternative<Clear>(layer.op);
}

// Roughly what the reader needs of the tensor at once. Narrow pictures are made in bands of rows.
double ring_bytes(const Plan& plan, const Tensor& tensor, const Layer& reader) {
  constexpr int kBandPixels = 64;
  const Tensor& out = plan.tensors[reader.output];
  const auto [span, stride] = std::visit(
      [&](const auto& op) -> std::pair<double, double> {
        if constexpr (requires { op.window; }) return {op.window.span_y(), op.window.stride_y};
        return {2, divide_up(tensor.height, out.height)};
      },
      reader.op);
  const double rows =
      span + stride * divide_up(kBandPixels, out.width) + 2 * divide_up(kBandPixels, tensor.width);
  return rows / tensor.height * static_cast<double>(tensor.bytes());
}

// For each tensor, the one layer that reads it, or a negative number.
std::vector<int> only_readers(const Lowered& network) {
  const Plan& plan = network.plan;
  std::vector<int> readers(plan.tensors.size(), -1);
  for (int index = 0; index < static_cast<int>(plan.layers.size()); ++index) {
    for (const int tensor : plan.layers[index].reads()) {
      if (tensor == kNoTensor) continue;
      readers[tensor] = readers[tensor] == -1 || readers[tensor] == index ? index : kMany;
    }
  }
  for (const int tensor : network.outputs) readers[tensor] = kMany;
  return readers;
}

}  // namespace

void choose_streamed(Lowered& network, size_t least_bytes) {
  struct Group {
    size_t weight_bytes = 0;
    int layers = 0;
  };
  Plan& plan = network.plan;
  const std::vector<int> readers = only_readers(network);
  // Of each layer, with all that streams into it.
  std::vector<Group> groups;
  groups.reserve(plan.layers.size());
  for (const Layer& layer : plan.layers) groups.push_back({plan.weight_bytes(layer, false), 1});

  for (size_t index = 0; index < plan.layers.size(); ++index) {
    const Layer& layer = plan.layers[index];
    Tensor& tensor = plan.tensors[layer.output];
    const int reader = readers[layer.output];
    if (reader < 0 || !works_by_rows(layer) || !works_by_rows(plan.layers[reader]) ||
        tensor.bytes() < least_bytes || tensor.height < kLeastRows ||
        ring_bytes(plan, tensor, plan.layers[reader]) > kMostRingBytes) {
      continue;
    }
    const Group joined{groups[index].weight_bytes + groups[reader].weight_bytes,
                       groups[index].layers + groups[reader].layers};
    if (joined.weight_bytes > kMostWeightBytes || joined.layers > kMostLayers) continue;
    groups[reader] = joined;
    tensor.streamed = true;
  }
}

}  // namespace cameo::infer
