// The definition of the measuring commands.
#pragma once

#include "kernels/core/commands/measure.h"

namespace cameo::reference {

void run(const Survey& survey);
void run(const Fingerprint& print);
inline void run(const CountChanges& changes) { count_changes(changes); }
inline void run(const SurveyMask& survey) { survey_mask(survey); }

}  // namespace cameo::reference
