// The definition of the matte commands.
#pragma once

#include "kernels/core/commands/matte.h"

namespace cameo::reference {

void run(const JoinMask& join);
void run(const SampleArea& sample);
void run(const Watch& watch);
void run(const Smooth& smooth);
void run(const FindPeople& find);
void run(const Denoise& denoise);
void run(const Refine& refine);

}  // namespace cameo::reference
