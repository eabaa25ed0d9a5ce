// The CPU's measuring kernels.
#pragma once

#include "kernels/core/commands/measure.h"
#include "kernels/cpu/workspace.h"

namespace cameo::cpu {

void run(const Survey& survey, Workspace& workspace);
void run(const Fingerprint& print, Workspace& workspace);
inline void run(const CountChanges& changes, Workspace& /*workspace*/) { count_changes(changes); }
inline void run(const SurveyMask& survey, Workspace& /*workspace*/) { survey_mask(survey); }

}  // namespace cameo::cpu
