// The page's pictures, as SVG elements whose size does not grow with the run's length.
#pragma once

#include <string>

#include "tools/command/report/run.h"

namespace cameo::command {

std::string timeline_chart(const Run& run);
// The drift must have at least one point.
std::string drift_chart(const Run& run, const Drift& drift);

}  // namespace cameo::command
