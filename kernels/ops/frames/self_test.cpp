#include "kernels/ops/frames/commands.h"
#include "kernels/ops/trial.h"

namespace cameo {

void self_test(Tag<CopyBytes> /*kernel*/, Trial& trial) {
  const Grid copy = trial.grid(Trial::kSmall, 1);
  trial.run(CopyBytes{figure_mask(Trial::kSmall).buffer, 0, copy.buffer, copy.buffer->size()});
  trial.keep("a mask", copy, 1, 0);
}

void self_test(Tag<CopyFrame> /*kernel*/, Trial& trial) {
  for (const char* format : Trial::kFormats) {
    const Frame frame = figure_frame(format, Trial::kFrame);
    const Frame copy = trial.frame(frame);
    trial.run(CopyFrame{frame, copy});
    trial.keep(copy, 0);
  }
}

void self_test(Tag<SampleRegion> /*kernel*/, Trial& trial) {
  const Grid to = trial.grid(Trial::kSmall, 4);
  for (const char* format : Trial::kFormats) {
    trial.run(SampleRegion{figure_frame(format, Trial::kFrame),
                           to.buffer,
                           0,
                           Trial::kSmall,
                           {2.5, 0.5, 20, -0.5, 2.5, 50}});
    trial.keep(format, to, 4);
  }
}

void self_test(Tag<ConvertColours> /*kernel*/, Trial& trial) {
  const Grid colours = trial.grid(Trial::kSmall, 4);
  trial.run(
      SampleRegion{figure_frame("NV12", Trial::kSmall), colours.buffer, 0, Trial::kSmall, {}});
  ColourSpace from;
  for (const auto& [name, to] :
       {std::pair<const char*, ColourSpace>{"to HLG", {Primaries::bt2020, Transfer::hlg}},
        {"to PQ", {Primaries::bt2020, Transfer::pq}},
        {"to SDR", {}}}) {
    trial.run(ConvertColours{colours.buffer, 0, Trial::kSmall, from, to});
    trial.keep(name, colours, 4);
    from = to;
  }
}

void self_test(Tag<RefinePoints> /*kernel*/, Trial& trial) {
  const Grid point = trial.grid({1, 1}, RefinePoints::kPointFloats);
  point.buffer->write_floats()[0] = 33;
  point.buffer->write_floats()[1] = 15;
  trial.run(RefinePoints{point.buffer, 1, figure_mask(Trial::kSmall).buffer, 0, Trial::kSmall, 1});
  trial.keep("a point", point, RefinePoints::kPointFloats);
}

void self_test(Tag<Paint> /*kernel*/, Trial& trial) {
  const Grid pixels = trial.grid(Trial::kSmall, 1);
  trial.run(Paint{figure_mask(Trial::kSmall).buffer, 0, 1, 0, 1, pixels});
  trial.keep(
      {{find_format("RGBA"), Trial::kSmall}, {{{pixels.buffer, 0, 4 * Trial::kSmall.width}}}}, 1);
}

void self_test(Tag<Draw> /*kernel*/, Trial& trial) {
  for (const char* format : Trial::kFormats) {
    const Frame frame = figure_frame(format, Trial::kFrame);
    const Frame to = trial.frame(frame);
    const Codes colour = encode_colour(0xffff8a00, *frame.format, frame.colorimetry);
    trial.run(CopyFrame{frame, to});
    trial.run(Draw{to, {{20, 30, 290, 150, 4, 0.8F, colour}}});
    trial.keep(to, 1);
  }
}

}  // namespace cameo
