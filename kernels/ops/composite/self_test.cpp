#include "kernels/ops/composite/commands.h"
#include "kernels/ops/trial.h"

namespace cameo {
namespace {

Matte person(Trial& trial) {
  Matte matte = trial.matte(figure_mask(Trial::kSmall));
  trial.run(Upsample{matte.coarse, matte, Trial::kFrame});
  return matte;
}

LowResPlane background(Trial& trial, const char* format) {
  constexpr Size kCell{4, 4};
  LowResPlane cells{trial.grid(LowResPlane::count(Trial::kFrame, kCell), 4), kCell};
  trial.run(Downsample{figure_frame(format, Trial::kFrame), Alphas{person(trial)}, cells});
  return cells;
}

// Cells hold codes, so this is half of one.
constexpr float kCellTolerance = 0.5F;

}  // namespace

void self_test(Tag<Upsample> /*kernel*/, Trial& trial) {
  trial.keep("a mask", person(trial), Trial::kTolerance);
}

void self_test(Tag<ReadKey> /*kernel*/, Trial& trial) {
  const Matte matte = trial.matte({});
  trial.run(ReadKey{figure_frame("GRAY8", Trial::kFrame), matte});
  trial.keep("GRAY8", matte, Trial::kTolerance);
}

void self_test(Tag<FilterMatte> /*kernel*/, Trial& trial) {
  using Kind = FilterMatte::Kind;
  for (const auto& [name, kind] :
       {std::pair("least", Kind::least), {"largest", Kind::largest}, {"mean", Kind::mean}}) {
    const Matte matte = trial.matte({});
    trial.run(FilterMatte{person(trial), matte, kind, 1, -1, 41});
    trial.keep(name, matte, Trial::kTolerance);
  }
}

void self_test(Tag<Reduce> /*kernel*/, Trial& trial) {
  for (const char* format : Trial::kFormats) {
    const Frame frame = figure_frame(format, Trial::kFrame);
    const Frame level = trial.frame(Reduce::result_of(frame, 2));
    trial.run(Reduce{frame, level});
    trial.keep_exactly(format, *level.planes[0].buffer);
  }
}

void self_test(Tag<Downsample> /*kernel*/, Trial& trial) {
  for (const char* format : Trial::kFormats)
    trial.keep(format, background(trial, format).grid, 4, kCellTolerance);
}

void self_test(Tag<Blur> /*kernel*/, Trial& trial) {
  const Grid cells = background(trial, "NV12").grid;
  trial.run(Blur{cells, trial.buffer(cell_bytes(cells.size)), {1.6F}, {1.6F}});
  trial.keep("NV12", cells, 4, kCellTolerance);
}

void self_test(Tag<Mosaic> /*kernel*/, Trial& trial) {
  const Grid cells = background(trial, "NV12").grid;
  trial.run(Mosaic{cells, trial.buffer(cell_bytes(cells.size)), {3, 2}});
  trial.keep("NV12", cells, 4, kCellTolerance);
}

void self_test(Tag<Blend> /*kernel*/, Trial& trial) {
  for (const char* format : Trial::kFormats) {
    const Frame frame = figure_frame(format, Trial::kFrame);
    const LowResPlane cells = background(trial, format);
    trial.run(Blur{cells.grid, trial.buffer(cell_bytes(cells.grid.size)), {1.6F}, {1.6F}});
    Blend blend{.to = trial.frame(frame),
                .alphas = {person(trial)},
                .foreground = frame,
                .keep_alpha = true};
    for (const auto& behind : std::array<decltype(blend.background), 3>{
             encode_colour(0xff00ff00, *frame.format, frame.colorimetry),
             figure_frame(format, Trial::kFrame, 20), cells}) {
      blend.background = behind;
      trial.run(blend);
      trial.keep(blend.to, 1);
    }
  }
}

void self_test(Tag<Convert> /*kernel*/, Trial& trial) {
  const Frame from = figure_frame("I420", {200, 150});
  const Frame to = trial.frame({find_format("NV12"), Trial::kFrame});
  const auto resampling = Resampling::of(from, {0, 200}, {18, 114}, to);
  const BufferPtr entries = trial.buffer(resampling->entries.size() * sizeof(uint32_t));
  std::ranges::copy(resampling->entries, reinterpret_cast<uint32_t*>(entries->map(Access::write)));
  trial.run(Convert{from, to, resampling, entries});
  trial.keep(to, 1);
}

}  // namespace cameo
