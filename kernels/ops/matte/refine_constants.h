// The tuning of Denoise and Refine, which docs/matte.md explains. Shaders include this file too.
#ifndef CAMEO_REFINE_CONSTANTS_H
#define CAMEO_REFINE_CONSTANTS_H

#ifdef __cplusplus
namespace cameo::matte {
#endif

// How much of its past a denoised colour keeps in each frame,
const float kCalm = 0.95F;
// and the largest change of one pixel that counts as noise, as a fraction of all codes.
const float kGrain = 0.12F;

// Refine leaves alphas within kSure of 0 or 1 alone, and trusts the colours fully from kUnsure on.
const float kSure = 0.02F;
const float kUnsure = 0.06F;
// The slope of the final curve, about an alpha of 0.5.
const float kSteepness = 1.5F;
// Colours are gathered, and the results then averaged, over this many cells to each side.
const int kReach = 2;
const float kWindow = 25.0F;
// Every cell weighs at least this for each side, which keeps the sides' means finite.
const float kLeastWeight = 1e-5F;
// A side is fully present in a window once it weighs this much.
const float kPresent = 1.25F;
// Added to the variance of each primary. It is that of 2.5 codes of noise.
const float kLeastVariance = 1e-4F;
// At this squared Mahalanobis distance between the sides, colour counts as much as the mask.
const float kEvenDistance = 3.0F;

#ifdef __cplusplus
}  // namespace cameo::matte
#endif

#endif
