#include "kernels/vision/device/trial_job.h"

#include <cmath>

#include "kernels/core/hash.h"
#include "kernels/core/stopwatch.h"
#include "kernels/ops/frames/commands.h"

namespace cameo::vision {
namespace {

constexpr Size kFrame{1280, 720};
constexpr Size kInput{256, 144};
constexpr Size kMask{64, 36};

// About as much work as the selfie model, in layers that repeat, so that few shaders are compiled.
nn::Graph trial_graph() {
  constexpr int kChannels = 32;
  constexpr int kBlocks = 8;
  uint32_t draws = 0;
  const auto numbers = [&](size_t count, size_t terms) {
    std::vector<float> values(count);
    for (float& value : values)
      value = std::sqrt(6.0F / terms) * (hash_weight(draws++) * 0x1p-31F - 1);
    return values;
  };
  nn::Graph graph{"of the trial"};
  const auto conv = [&](const Wiring& wiring, const Window& window, int channels) {
    const size_t terms = size_t{1} * window.taps() * graph.shape(wiring.input).channels;
    return graph.add_node(wiring, {kMask.height, kMask.width, channels},
                          Conv{window, numbers(terms * channels, terms), numbers(channels, terms)});
  };
  graph.input = graph.add_value({kInput.height, kInput.width, kQuad});
  int last = conv({graph.input}, {4, 4, 4, 4}, kChannels);
  for (int block = 0; block < kBlocks; ++block) {
    last = graph.add_node(
        {last}, graph.shape(last),
        Depthwise{{3, 3, 1, 1, 1, 1}, numbers(size_t{9} * kChannels, 18), numbers(kChannels, 18)});
    last = conv({.input = last, .before = Activation::relu}, {}, kChannels);
  }
  const auto mask = conv({.input = last, .before = Activation::logistic}, {}, 1);
  graph.outputs.push_back({{"mask"}, mask});
  return graph;
}

Frame patterned_frame() {
  Frame frame = allocate_frame({find_format("NV12"), kFrame}, allocate_host);
  const auto planes = map_planes(frame, Access::write);
  for (int plane = 0; plane < 2; ++plane) {
    for (int y = 0; y < frame.rows(plane); ++y) {
      for (int x = 0; x < kFrame.width; ++x) planes[plane][y][x] = 64 + (x ^ y) % 128;
    }
  }
  return frame;
}

}  // namespace

TrialJob::TrialJob(Backend& backend)
    : backend_(backend),
      input_(patterned_frame()),
      output_(allocate_frame(input_,
                             [&](size_t size) {
                               return backend.gpu() ? backend.gpu()->allocate(size)
                                                    : allocate_host(size);
                             })),
      network_(backend, trial_graph()),
      mask_{backend.allocate(mask_bytes(kMask)), kMask},
      compositor_(backend) {
  backend.warm_up([&] { submit(); });
}

void TrialJob::submit() {
  // A view that is constant, as a stream's frame is, is uploaded once.
  Frame frame = input_;
  const BufferPtr& pixels = input_.planes[0].buffer;
  frame.planes[0].buffer = frame.planes[1].buffer =
      borrow_host(pixels->map(Access::read), pixels->size(), pixels, Access::read);
  const BufferPtr& arena = network_.arena();
  backend_.submit(std::array<Command, 3>{
      SampleArea{frame, {0, 0, kFrame}, arena, network_.input().offset, kInput}, network_.run(),
      CopyBytes{arena, network_.outputs()[0].offset, mask_.buffer, mask_bytes(kMask)}});
  const Mask mask{mask_, Affine::stretch(kMask, kFrame)};
  compositor_.composite(frame, {std::span(&mask, 1)}, {.refine = false}, {output_, std::nullopt});
}

double TrialJob::run() {
  Stopwatch watch;
  submit();
  Buffer& pixels = *output_.planes[0].buffer;
  const uint8_t* bytes = pixels.map(Access::read);
  const double seconds = watch.lap();
  result_.assign(bytes, bytes + pixels.size());
  return seconds;
}

bool TrialJob::agrees_with(const TrialJob& other) const {
  constexpr int kMostCodes = 2;
  return std::ranges::equal(result_, other.result_,
                            [](int a, int b) { return std::abs(a - b) <= kMostCodes; });
}

}  // namespace cameo::vision
