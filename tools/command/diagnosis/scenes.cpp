#include "tools/command/diagnosis/scenes.h"

#include <cstring>

#include "kernels/core/error.h"
#include "kernels/vision/composite/compositor.h"
#include "kernels/vision/rehearsal.h"
#include "tools/command/diagnosis/figure.h"

namespace cameo::command {
namespace {

using Results = std::vector<Result>;

constexpr Size kFrame{322, 182};
constexpr Size kSmall{85, 48};
// Bytes in planes, packed bytes, 16-bit words, and three codes to a word.
constexpr std::array kFormats{"NV12", "BGRA", "P010_10LE", "v210"};
// A quarter of a code of 8 bits.
constexpr float kShareTolerance = 1e-3F;

void submit(Backend& backend, const Command& command) { backend.submit(std::span(&command, 1)); }

Grid new_grid(Backend& backend, Size size, int channels) {
  return {backend.allocate(mask_bytes(size) * channels), size};
}

Result floats_of(std::string name, const Grid& grid, int channels,
                 float tolerance = kShareTolerance) {
  const Shape shape{grid.size.height, grid.size.width, channels};
  const float* values = grid.buffer->read_floats();
  return {std::move(name), shape, {values, values + shape.elements()}, tolerance};
}

// Exactly, as a row of bytes.
Result bytes_of(std::string name, Buffer& buffer) {
  const uint8_t* bytes = buffer.map(Access::read);
  return {std::move(name), {1, static_cast<int>(buffer.size()), 1}, {bytes, bytes + buffer.size()}};
}

// `tolerance` is in codes of 8 bits.
void add_frame(Results& results, const std::string& name, const Frame& frame, float tolerance) {
  const Format& format = *frame.format;
  for (int index = 0; index < visible_components(format); ++index) {
    const Size size = format.components[index].samples(frame.size);
    const Component& component = format.components[index];
    const Rows rows = map_planes(frame, Access::read)[component.plane];
    Result result{text(name, " in ", format.name, ", component ", index),
                  {size.height, size.width, 1},
                  {},
                  tolerance * (1 << (format.depth - 8))};
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        result.values.push_back(
            load_slot(format.packing, rows[y], component.offset + x * component.step));
      }
    }
    results.push_back(std::move(result));
  }
}

Grid sampled(Backend& backend, const Frame& frame) {
  Grid to = new_grid(backend, kSmall, 4);
  submit(backend, SampleArea{frame, {0, 0, frame.size}, to.buffer, 0, kSmall});
  return to;
}

Results copying(Backend& backend) {
  Results results;
  for (const char* format : kFormats) {
    const Frame frame = figure_frame(format, kFrame);
    const Frame copy = vision::spare_frame(backend, frame);
    submit(backend, CopyFrame{frame, copy});
    add_frame(results, "CopyFrame", copy, 0);
  }
  const Grid mask = figure_mask(kSmall);
  const Grid copy = new_grid(backend, kSmall, 1);
  submit(backend, CopyBytes{mask.buffer, 0, copy.buffer, copy.buffer->size()});
  results.push_back(floats_of("CopyBytes", copy, 1, 0));
  return results;
}

Results sampling(Backend& backend) {
  Results results;
  const Grid to = new_grid(backend, kSmall, 4);
  for (const char* format : kFormats) {
    const Frame frame = figure_frame(format, kFrame);
    results.push_back(floats_of(text("SampleArea in ", format), sampled(backend, frame), 4));
    submit(backend, SampleRegion{frame, to.buffer, 0, kSmall, {2.5, 0.5, 20, -0.5, 2.5, 50}});
    results.push_back(floats_of(text("SampleRegion in ", format), to, 4));
  }
  const Grid colours = sampled(backend, figure_frame("NV12", kFrame));
  const std::array<ColourSpace, 4> spaces{
      {{}, {Primaries::bt2020, Transfer::hlg}, {Primaries::bt2020, Transfer::pq}, {}}};
  for (size_t step = 1; step < spaces.size(); ++step) {
    submit(backend, ConvertColours{colours.buffer, 0, kSmall, spaces[step - 1], spaces[step]});
    results.push_back(floats_of(text("ConvertColours, step ", step), colours, 4));
  }
  return results;
}

Results drawing(Backend& backend) {
  Results results;
  for (const char* format : kFormats) {
    const Frame frame = figure_frame(format, kFrame);
    const Frame to = vision::spare_frame(backend, frame);
    const Codes colour = encode_colour(0xffff8a00, *frame.format, frame.colorimetry);
    submit(backend, CopyFrame{frame, to});
    submit(backend, Draw{to, {{20, 30, 290, 150, 4, 0.8F, colour}}});
    add_frame(results, "Draw", to, 1);
  }
  const Grid pixels = new_grid(backend, kSmall, 1);
  submit(backend, Paint{figure_mask(kSmall).buffer, 0, 1, 0, 1, pixels});
  add_frame(results, "Paint",
            {{find_format("RGBA"), kSmall}, {{{pixels.buffer, 0, 4 * kSmall.width}}}}, 1);
  return results;
}

Results masks(Backend& backend) {
  const Grid mask = figure_mask(kSmall);
  const Grid joined = new_grid(backend, {120, 70}, 1);
  submit(backend, JoinMask{mask, joined, {0.9, 0.1, -12, -0.1, 0.9, 2}, true});
  Results results{floats_of("JoinMask", joined, 1)};

  Changes changes{nullptr, Changes::blocks_of(kSmall)};
  changes.buffer = backend.allocate(changes.bytes());
  const Grid calm = new_grid(backend, kSmall, 4);
  for (const int moment : {0, 1}) {
    const Grid colours = sampled(backend, figure_frame("NV12", kFrame, moment));
    submit(backend, Watch{colours.buffer, 0, kSmall, changes, moment == 0});
    submit(backend, Denoise{colours, calm, 0.02F, moment == 0});
  }
  results.push_back(floats_of("Denoise", calm, 4, 4 * kShareTolerance));
  const Grid smooth = new_grid(backend, kSmall, 1);
  submit(backend, Smooth{mask, {allocate_host(mask_bytes(kSmall)), kSmall}, changes, 0.5F, smooth});
  results.push_back(floats_of("Watch and Smooth", smooth, 1, 4 * kShareTolerance));

  const BufferPtr extent = backend.allocate(sizeof(FindPeople::Extent));
  submit(backend, FindPeople{mask, extent});
  results.push_back(bytes_of("FindPeople", *extent));

  const Grid point = new_grid(backend, {1, 1}, RefinePoints::kPointFloats);
  std::ranges::copy(std::array{33.0F, 15.0F, 0.0F, 0.0F, 0.0F}, point.buffer->write_floats());
  submit(backend, RefinePoints{point.buffer, 1, mask.buffer, 0, kSmall, 1});
  results.push_back(floats_of("RefinePoints", point, RefinePoints::kPointFloats));
  return results;
}

Results measuring(Backend& backend) {
  const auto zeros = [&](size_t size) {
    BufferPtr buffer = backend.allocate(size);
    std::memset(buffer->map(Access::write), 0, size);
    return buffer;
  };
  Results results;
  for (const char* format : kFormats) {
    const Frame frame = figure_frame(format, kFrame);
    std::memset(map_planes(frame, Access::write)[0][100] + 40, 0, 24);
    const BufferPtr counts = zeros(sizeof(Survey::Counts));
    const BufferPtr print = zeros(Fingerprint::bytes(frame));
    submit(backend, Survey{frame, {counts}, 100});
    submit(backend, Fingerprint{frame, print});
    results.push_back(bytes_of(text("Survey in ", format), *counts));
    results.push_back(bytes_of(text("Fingerprint in ", format), *print));
  }
  const Grid mask = figure_mask(kSmall);
  const BufferPtr counts = zeros(sizeof(SurveyMask::Counts));
  submit(backend, SurveyMask{mask, {counts}});
  results.push_back(bytes_of("SurveyMask", *counts));
  const BufferPtr changed = zeros(sizeof(uint32_t));
  submit(backend, CountChanges{mask.buffer, allocate_host(mask.buffer->size()), {changed}});
  results.push_back(bytes_of("CountChanges", *changed));
  return results;
}

Results compositing(Backend& backend) {
  using vision::Mode;
  const std::array people{Mask{figure_mask(kSmall), Affine::stretch(kSmall, kFrame)}};
  Results results;
  const auto add = [&](const char* name, const char* format, const vision::People& found,
                       const vision::Effect& effect) {
    const Frame frame = figure_frame(format, kFrame);
    const Frame to = vision::spare_frame(backend, frame);
    vision::Compositor compositor(backend);
    compositor.set_background(figure_frame("I420", {200, 150}, 20));
    compositor.composite(frame, found, effect, {to, std::nullopt});
    add_frame(results, name, to, 1);
  };
  for (const char* format : kFormats) {
    add("Enlarge and Blend", format, {people}, {.mode = Mode::color, .refine = false});
    add("Shrink and Blur", format, {people}, {.blur_sigma = 40, .refine = false});
  }
  add("Mosaic", "NV12", {people}, {.mode = Mode::pixelate, .refine = false});
  add("Convert", "NV12", {people}, {.mode = Mode::replace, .refine = false});
  add("ReadKey", "NV12", {.key = figure_frame("GRAY8", kFrame)}, {.mode = Mode::color});
  add("Refine", "NV12", {people}, {.mode = Mode::mask});
  return results;
}

constexpr Scene kScenes[] = {{"copying", copying},     {"sampling", sampling},
                             {"drawing", drawing},     {"masks", masks},
                             {"measuring", measuring}, {"compositing", compositing}};

}  // namespace

std::span<const Scene> all_scenes() { return kScenes; }

}  // namespace cameo::command
