// Fills a model's input from a frame.
#pragma once

#include <vector>

#include "kernels/ops/command.h"
#include "kernels/ops/frames/commands.h"

namespace cameo::vision {

// Adds a SampleArea or a SampleRegion. Models know only ordinary pictures, so the samples of an HDR
// or wide-gamut frame are then converted to those.
template <class Sample>
void add_model_input(const Sample& sample, std::vector<Command>& commands) {
  commands.emplace_back(sample);
  const ColourSpace space = sample.frame.colorimetry.space;
  if (space == ColourSpace{}) return;
  ConvertColours convert{sample.to, sample.to_offset, sample.size, space, {}};
  if constexpr (std::is_same_v<Sample, SampleRegion>) convert.low = sample.low;
  commands.emplace_back(std::move(convert));
}

}  // namespace cameo::vision
