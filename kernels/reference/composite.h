// The definition of the composite commands.
#pragma once

#include "kernels/core/commands/composite.h"

namespace cameo::reference {

void run(const Enlarge& enlarge);
void run(const ReadKey& key);
void run(const Shrink& shrink);
void run(const Blur& blur);
void run(const Mosaic& mosaic);
void run(const Blend& blend);
void run(const Convert& convert);

}  // namespace cameo::reference
