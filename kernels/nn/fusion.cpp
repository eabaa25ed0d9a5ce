#include "kernels/nn/fusion.h"

#include <algorithm>

namespace cameo::nn {
namespace {

// A layer, and the only one that reads its result.
struct Edge {
  const Plan& plan;
  const PlanOptions& options;
  const Layer& source;
  const Layer& reader;
  const Tensor& between;
  bool is_output;
  // Of the two layers, with all that is fused into them already.
  size_t layers;
  size_t weight_bytes;
  // Neither is fused yet, the result is read once, and the source's inputs stay as they are.
  bool fits_one_dispatch;

  bool same_size(int one, int other) const {
    const Tensor& a = plan.tensors[one];
    const Tensor& b = plan.tensors[other];
    return a.height == b.height && a.width == b.width;
  }
  bool is_pointwise(const Layer& layer) const {
    const auto* conv = std::get_if<Conv>(&layer.op);
    return conv != nullptr && conv->window == Window{} && layer.operand == kNoTensor &&
           same_size(layer.input, layer.output);
  }
  bool has_plain_source() const {
    return fits_one_dispatch && source.operand == kNoTensor && source.residual == kNoTensor &&
           source.after == Activation::none;
  }
};

bool fits_scatter(const Edge& edge) {
  const auto* copy = std::get_if<Copy>(&edge.reader.op);
  return edge.fits_one_dispatch && copy != nullptr && edge.source.takes_epilogue() &&
         Scatter::of(*copy, edge.between);
}

bool fits_pair(const Edge& edge) {
  // A dispatch and its barrier cost a GPU more than a layer of this many pixels does.
  constexpr int kFewPixels = 16;
  constexpr size_t kMostQuads = 256;  // As in pair.comp.
  // The quads of weights in the first layer, which every group works through.
  constexpr size_t kFewWeights = 1024;
  const size_t quads = edge.between.pitch / kQuad;
  if (!edge.has_plain_source() || edge.reader.input != edge.source.output ||
      edge.between.pixels() > kFewPixels || quads > kMostQuads || !edge.is_pointwise(edge.reader)) {
    return false;
  }
  if (const auto* conv = std::get_if<Depthwise>(&edge.source.op)) {
    return conv->window.taps() * quads <= kFewWeights;
  }
  return edge.is_pointwise(edge.source) &&
         edge.plan.tensors[edge.source.input].pitch * quads <= kFewWeights;
}

bool fits_resize(const Edge& edge) {
  return edge.has_plain_source() && edge.source.is<Resize>() &&
         edge.reader.residual == edge.source.output &&
         edge.same_size(edge.reader.residual, edge.reader.output);
}

// Roughly what the reader needs of the tensor at once. Narrow pictures are made in bands of rows.
double ring_bytes(const Edge& edge) {
  constexpr int kBandPixels = 64;
  const Tensor& tensor = edge.between;
  const Tensor& out = edge.plan.tensors[edge.reader.output];
  const auto [span, stride] = std::visit(
      [&](const auto& op) -> std::pair<double, double> {
        if constexpr (requires { op.window; }) return {op.window.span_y(), op.window.stride_y};
        return {2, divide_up(tensor.height, out.height)};
      },
      edge.reader.op);
  const auto band = [](int width) { return std::max(divide_up(kBandPixels, width), 2); };
  const double rows = span + stride * band(out.width) + band(tensor.width);
  return rows / tensor.height * static_cast<double>(tensor.bytes());
}

// A state is overwritten in its copy, so what is made from it cannot wait until then.
bool reads_by_rows(const Edge& edge) {
  const auto* copy = std::get_if<Copy>(&edge.reader.op);
  if (copy == nullptr) return !edge.reader.is<Mean, MatMul, Gather, Clear>();
  return copy->places(edge.between) &&
         edge.plan.tensors[edge.reader.output].height == edge.between.height &&
         std::ranges::count(edge.plan.states, edge.reader.output) == 0;
}

bool fits_rows(const Edge& edge) {
  // A group's weights are read again for every few rows, so they must stay in the cache too.
  constexpr size_t kMostWeightBytes = size_t{192} << 10U;
  // Each thread computes the rows around its own again, and those grow with every window.
  constexpr size_t kMostLayers = 8;
  constexpr int kLeastRows = 12;
  constexpr double kMostRingBytes = 1 << 20;
  return !edge.is_output && !edge.source.is<Mean, MatMul, Gather, Copy, Clear>() &&
         reads_by_rows(edge) && edge.between.height >= kLeastRows &&
         edge.between.bytes() >= edge.options.least_line_buffered_bytes &&
         ring_bytes(edge) <= kMostRingBytes && edge.layers <= kMostLayers &&
         edge.weight_bytes <= kMostWeightBytes;
}

constexpr std::pair<Fusion, bool (*)(const Edge&)> kRules[] = {{Fusion::scatter, fits_scatter},
                                                               {Fusion::pair, fits_pair},
                                                               {Fusion::resize, fits_resize},
                                                               {Fusion::rows, fits_rows}};

}  // namespace

void fuse(Plan& plan, const PlanOptions& options) {
  std::vector<std::vector<size_t>> readers(plan.tensors.size());
  std::vector<size_t> last_writers(plan.tensors.size());
  // These count each layer with all that is fused into it.
  std::vector<size_t> layers(plan.layers.size(), 1);
  std::vector<size_t> weight_bytes(plan.layers.size());
  for (size_t index = 0; index < plan.layers.size(); ++index) {
    const Layer& layer = plan.layers[index];
    weight_bytes[index] = plan.weight_bytes(layer, false);
    last_writers[layer.output] = index;
    for (const int tensor : layer.reads()) {
      if (tensor != kNoTensor) readers[tensor].push_back(index);
    }
  }

  for (size_t index = 0; index < plan.layers.size(); ++index) {
    const Layer& source = plan.layers[index];
    const std::vector<size_t>& reads = readers[source.output];
    if (reads.empty() || reads.front() != reads.back() || reads.front() <= index) continue;
    const size_t reader = reads.front();
    const bool can_wait = std::ranges::all_of(source.reads(), [&](int tensor) {
      return tensor == kNoTensor || last_writers[tensor] <= index;
    });
    const size_t joined = layers[index] + layers[reader];
    Tensor& between = plan.tensors[source.output];
    const Edge edge{.plan = plan,
                    .options = options,
                    .source = source,
                    .reader = plan.layers[reader],
                    .between = between,
                    .is_output = std::ranges::count(plan.outputs, source.output) != 0,
                    .layers = joined,
                    .weight_bytes = weight_bytes[index] + weight_bytes[reader],
                    .fits_one_dispatch = joined == 2 && reads.size() == 1 && can_wait};
    for (const auto& [kind, fits] : kRules) {
      if (std::ranges::count(options.fusions, kind) == 0 || !fits(edge)) continue;
      between.fusion = kind;
      between.stored = edge.is_output;
      layers[reader] = edge.layers;
      weight_bytes[reader] = edge.weight_bytes;
      break;
    }
  }
}

}  // namespace cameo::nn
