// The numbers in the matte commands. Shaders include this file too. docs/matte.md explains them.
#ifndef CAMEO_MATTE_CONSTANTS_H
#define CAMEO_MATTE_CONSTANTS_H

#ifdef __cplusplus
namespace cameo::matte {
#endif

// Watch and FindPeople average squares of this many pixels of a model's input or output.
const int kBlock = 4;
// A block belongs to a person above this mean share.
const float kOccupied = 0.6F;

// Changes are differences of R, G or B in 0..1.
const float kMemory = 0.75F;      // How much of a block's remembered colour outlasts a frame,
const float kForgotten = 0.08F;   // and the change at which none does.
const float kMostNoise = 0.02F;   // A block adds no more than this to the picture's noise,
const float kMostChange = 0.25F;  // and no more than this to the picture's change.
const float kSumUnit = 1024.0F;   // Both are summed as whole numbers of these parts.
const float kCutStart = 0.09F;    // Between these changes of the picture, motion becomes a cut.
const float kCutEnd = 0.12F;
// A block counts as still up to kStill + kStillPerNoise * noise, and as moving from twice that.
const float kStill = 0.004F;
const float kStillPerNoise = 2.5F;

// How much of its past a denoised colour keeps in each frame,
const float kCalm = 0.95F;
// and the largest change of one pixel that counts as noise, as a share of all codes.
const float kGrain = 0.12F;

// Refine leaves shares within kSure of 0 or 1 alone, and trusts the colours fully from kUnsure on.
const float kSure = 0.02F;
const float kUnsure = 0.06F;
// The slope of the final curve, about a share of 0.5.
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
