// A 1x1 convolution whose weights are mostly zero. Pixels lie across the lanes, so that each weight
// that is left is a whole multiplication, and the tiles are transposed on the way in and out.
#include <numeric>
#include <span>
#include <vector>

#include "kernels/ops/layers/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/layers/cpu/sparse_conv.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/common/cpu/transpose-inl.h"
#include "kernels/ops/layers/cpu/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

// A channel of a tile is a row of this many floats.
constexpr int kMostVectors = 4;
constexpr int kRow = kMostVectors * kLanes;
// The input channels of one pass, which stay in the nearest cache.
constexpr int kPassInputs = (24 << 10) / (kRow * sizeof(float));

// Two output channels run together, to hide the latency of their sums. The packed weights are a
// sequence of a Pair and its Terms, pass after pass.
struct Pair {
  std::array<int32_t, 2> rows;  // In floats, as are those below.
  std::array<float, 2> biases;
  int32_t terms;
};

struct Term {
  std::array<int32_t, 2> rows;
  std::array<float, 2> weights;
};

// Returns the next pass's pairs.
template <int kVectors>
const Pair* run_pass(const Pair* pair, int pairs, bool first, const float* HWY_RESTRICT inputs,
                     float* HWY_RESTRICT outputs) {
  const Floats d;
  for (; pairs > 0; --pairs) {
    hn::Vec<Floats> sums[2][kVectors];
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kVectors; ++i) {
      const int c = i / kVectors;
      const int v = i % kVectors;
      sums[c][v] =
          first ? hn::Set(d, pair->biases[c]) : hn::Load(d, outputs + pair->rows[c] + v * kLanes);
    }
    const std::span terms(reinterpret_cast<const Term*>(pair + 1), pair->terms);
    for (const Term& term : terms) {
      __builtin_prefetch(&term + 64);
#pragma GCC unroll 2
      for (int c = 0; c < 2; ++c) {
        const float* row = inputs + term.rows[c];
        pin(row);  // An index in each address would cost x86 a micro-operation.
        const auto weight = hn::Set(d, term.weights[c]);
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          sums[c][v] = hn::MulAdd(hn::Load(d, row + v * kLanes), weight, sums[c][v]);
        }
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kVectors; ++i) {
      const int c = i / kVectors;
      hn::Store(sums[c][i % kVectors], d, outputs + pair->rows[c] + i % kVectors * kLanes);
    }
    pair = reinterpret_cast<const Pair*>(terms.data() + terms.size());
  }
  return pair;
}

// Channels with about as many weights share a pair, and the shorter one is filled up with zeros.
void pack_pass(const BoundLayer& layer, const Conv& conv, int first, std::vector<uint8_t>& to) {
  const auto append = [&](const auto& record) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(&record);
    to.insert(to.end(), bytes, bytes + sizeof(record));
  };
  const auto weight = [&](size_t channel, int input) {
    return conv.weights[channel * layer.input.channels + first + input];
  };
  std::vector<std::vector<int>> used(layer.output.pitch);
  const int inputs = std::min(kPassInputs, layer.input.channels - first);
  for (int channel = 0; channel < layer.output.channels; ++channel) {
    for (int input = 0; input < inputs; ++input) {
      if (weight(channel, input) != 0) used[channel].push_back(input);
    }
  }
  std::vector<int> order(used.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int channel) { return used[channel].size(); });
  for (size_t i = 0; i < order.size(); i += 2) {
    Pair pair{.terms = static_cast<int32_t>(used[order[i + 1]].size())};
    std::vector<Term> terms(pair.terms);
    for (size_t c = 0; c < 2; ++c) {
      const int channel = order[i + c];
      pair.rows[c] = channel * kRow;
      pair.biases[c] = channel < layer.output.channels ? conv.bias[channel] : 0;
      for (size_t t = 0; t < used[channel].size(); ++t) {
        terms[t].rows[c] = used[channel][t] * kRow;
        terms[t].weights[c] = weight(channel, used[channel][t]);
      }
    }
    append(pair);
    std::ranges::for_each(terms, append);
  }
}

// The last square of channels moves left to end with the pixel, and the last pixel fills its
// vector.
void load_channels(const float* from, int pitch, int pixels, int first, float* to) {
  for (int p = 0; p < pixels; p += kLanes) {
    for (int next = first; next < std::min(first + kPassInputs, pitch); next += kLanes) {
      const int channel = std::min(next, pitch - kLanes);
      const float* pixel = from + ptrdiff_t{p} * pitch + channel;
      Square square;
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        square[i] = hn::LoadU(Floats(), pixel);
        pixel += p + i + 1 < pixels ? pitch : 0;
      }
      transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        hn::Store(square[i], Floats(), to + (channel - first + i) * kRow + p);
      }
    }
  }
}

void store_channels(const float* from, int pitch, int pixels, const Epilogue& epilogue,
                    size_t offset) {
  for (int p = 0; p < pixels; p += kLanes) {
    for (int next = 0; next < pitch; next += kLanes) {
      const int channel = std::min(next, pitch - kLanes);
      const size_t place = offset + static_cast<size_t>(p) * pitch + channel;
      const float* rows = from + channel * kRow + p;
      if (p + kLanes <= pixels) {
        Square square;
#pragma GCC unroll 16
        for (int i = 0; i < kLanes; ++i) square[i] = hn::Load(Floats(), rows + i * kRow);
        transpose(square);
        epilogue.store<kLanes, 1>(Floats(), square, place);
        continue;
      }
      float staged[kLanes][kLanes];
      transpose(rows, kRow, staged[0], kLanes);
      for (int i = 0; i < pixels - p; ++i) {
        epilogue.store_one(Floats(), hn::LoadU(Floats(), staged[i]), place + i * pitch);
      }
    }
  }
}

void run_band(const BufferPtr& weights, const BoundLayer& layer, const Band& band) {
  constexpr std::array kPasses{run_pass<1>, run_pass<2>, run_pass<3>, run_pass<kMostVectors>};
  const View& in = layer.input;
  const int pitch = layer.output.pitch;
  const Epilogue epilogue(layer, band.begin);
  float* const inputs = band.scratch + kLanes * kRow;
  float* const outputs = inputs + kPassInputs * kRow;
  const int total = (band.end - band.begin) * in.width;
  for (int first = 0, pixels = 0; first < total; first += pixels) {
    const int left = divide_up(total - first, kLanes);
    const int vectors = divide_up(left, divide_up(left, kMostVectors));
    pixels = std::min(vectors * kLanes, total - first);
    const auto* pairs = reinterpret_cast<const Pair*>(weights->map(Access::read));
    for (int channel = 0; channel < in.channels; channel += kPassInputs) {
      load_channels(in.row(band.begin) + ptrdiff_t{first} * in.pitch, in.pitch, pixels, channel,
                    inputs);
      pairs = kPasses[vectors - 1](pairs, pitch / 2, channel == 0, inputs, outputs);
    }
    store_channels(outputs, pitch, pixels, epilogue, static_cast<size_t>(first) * pitch);
  }
}

RowKernel prepare_sparse_conv(const BoundLayer& layer, const Conv& conv) {
  std::vector<uint8_t> bytes;
  for (int first = 0; first < layer.input.channels; first += kPassInputs) {
    pack_pass(layer, conv, first, bytes);
  }
  const BufferPtr packed = allocate_host(bytes.size());
  std::ranges::copy(bytes, packed->map(Access::write));
  return {std::bind_front(run_band, share_weights(packed)), bytes.size() / sizeof(float),
          size_t{kRow} * (kLanes + kPassInputs + layer.output.pitch)};
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(prepare_sparse_conv);

std::optional<RowKernel> prepare_sparse(const BoundLayer& layer, const Conv& conv) {
  constexpr int kWidest = kVectorBytes / sizeof(float);
  constexpr int kMostOutputs = 4096;  // A megabyte for each thread.
  const View& in = layer.input;
  const View& out = layer.output;
  if (!layer.is_pointwise(conv.window) || layer.operand.exists() || out.pixels() < 2 * kWidest ||
      std::min(in.pitch, out.pitch) < kWidest || out.pitch > kMostOutputs) {
    return std::nullopt;
  }
  // In multiply-adds of the dense kernel: half as much again for a weight, and ten for a channel.
  const size_t used = conv.weights.size() - std::ranges::count(conv.weights, 0.0F);
  if (used * 3 / 2 + size_t{10} * (in.pitch + out.pitch) >= conv.weights.size())
    return std::nullopt;
  return CAMEO_DISPATCH(prepare_sparse_conv)(layer, conv);
}

}  // namespace cameo::cpu
#endif
