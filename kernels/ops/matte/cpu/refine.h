// The steps of Refine on the CPU, which have a source each.
#pragma once

#include "kernels/core/workspace.h"
#include "kernels/ops/matte/commands.h"

namespace cameo::cpu {

// Planes of floats for a grid of cells, with zeros around each.
struct CellPlanes {
  float* origin;
  ptrdiff_t pitch;
  ptrdiff_t plane_pitch;

  float* row(int plane, int y) const { return origin + plane * plane_pitch + y * pitch; }
};

// This is the first step. It fills the tiles, and returns the mask's alphas: clamped, and
// with a 0 and a spare vector after each row.
CellPlanes sort_tiles(const Refine& refine, Workspace& workspace);

// The second step returns, for one field, a plane for each term, and then one with the fourth
// values of its colours. The terms include the strength, and are for codes at the top of 16 bits.
CellPlanes fit_terms(const Refine& refine, int parity, Workspace& workspace);

}  // namespace cameo::cpu
