// Finds, around each cell, the function of colour that tells person from background.
#include "kernels/ops/matte/cpu/refine.h"
#include "kernels/ops/matte/refine_constants.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/matte/cpu/fit_terms.cpp"
#include <hwy/foreach_target.h>  // Must precede the other headers of Highway.

#include "kernels/ops/matte/cpu/stretch-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cameo::cpu::HWY_NAMESPACE {
namespace {

using Vector = hn::Vec<Floats>;

constexpr int kReach = matte::kReach;
constexpr int kSide = 2 * kReach + 1;

// The planes that the fit reads. Colours are taken about mid-gray, which keeps their squares small.
enum Input { kRed, kGreen, kBlue, kBackground, kPerson, kKept, kInputs };
constexpr float kGray = 0.5F;

// What is summed over a window: each side's weight and weighted colour, and the six products of
// two primaries, weighted by both sides.
enum Moment { kBackgroundSums = 0, kPersonSums = 4, kProducts = 8, kMoments = 14 };

CellPlanes take_planes(int count, Size cells, Workspace& workspace) {
  const ptrdiff_t pitch = round_up(cells.width, kLanes) + kLanes;
  const ptrdiff_t plane_pitch = pitch * (cells.height + kReach);
  const ptrdiff_t lead = pitch * kReach + kLanes;
  auto* memory = workspace.take<float>(lead + count * plane_pitch);
  const CellPlanes planes{memory + lead, pitch, plane_pitch};
  std::fill_n(memory, lead, 0.0F);
  for (int plane = 0; plane < count; ++plane) {
    for (int y = 0; y < cells.height; ++y) {
      hn::StoreU(hn::Zero(Floats()), Floats(), planes.row(plane, y + 1) - kLanes);
    }
    std::fill_n(planes.row(plane, cells.height), pitch * kReach, 0.0F);
  }
  return planes;
}

// Lanes beyond the row become 0.
HWY_INLINE void store_cells(Vector value, float* row, int x, int width) {
  hn::StoreU(hn::IfThenElseZero(hn::FirstN(Floats(), width - x), value), Floats(), row + x);
}

// `alphas` is the mask's row at the cells' height.
void load_row(const float* quads, const float* alphas, const Columns& columns, int width, int y,
              const CellPlanes& to) {
  const Floats d;
  const auto weight = [&](Vector alpha) HWY_ATTR {
    const auto square = hn::Mul(alpha, alpha);
    return hn::MulAdd(square, square, hn::Set(d, matte::kLeastWeight));
  };
  for (int x = 0; x < width; x += kLanes) {
    const float* from = quads + kQuad * x;
    float tail[kQuad * kLanes];
    if (x + kLanes > width) {
      std::fill(std::copy_n(from, kQuad * (width - x), tail), std::end(tail), 0.0F);
      from = tail;
    }
    Vector colour[kQuad];
    hn::LoadInterleaved4(d, from, colour[0], colour[1], colour[2], colour[3]);
    for (int c = 0; c < 3; ++c) {
      store_cells(hn::Sub(colour[c], hn::Set(d, kGray)), to.row(kRed + c, y), x, width);
    }
    store_cells(colour[3], to.row(kKept, y), x, width);
    const auto alpha = stretch(alphas, columns, x);
    store_cells(weight(hn::Sub(hn::Set(d, 1.0F), alpha)), to.row(kBackground, y), x, width);
    store_cells(weight(alpha), to.row(kPerson, y), x, width);
  }
}

HWY_INLINE Vector sum_across(const float* row) {
  const Floats d;
  auto sum = hn::LoadU(d, row - kReach);
  for (int x = 1 - kReach; x <= kReach; ++x) sum = hn::Add(sum, hn::LoadU(d, row + x));
  return sum;
}

// Sums the moments of each column of a window.
void sum_moments(const CellPlanes& inputs, int width, int row, const CellPlanes& sums) {
  const Floats d;
  for (int x = 0; x < width; x += kLanes) {
    Vector sum[kMoments];
    for (Vector& each : sum) each = hn::Zero(d);
    for (int y = row - kReach; y <= row + kReach; ++y) {
      const auto input = [&](int plane) HWY_ATTR { return hn::LoadU(d, inputs.row(plane, y) + x); };
      const Vector colour[] = {input(kRed), input(kGreen), input(kBlue)};
      const auto background = input(kBackground);
      const auto person = input(kPerson);
      sum[kBackgroundSums] = hn::Add(sum[kBackgroundSums], background);
      sum[kPersonSums] = hn::Add(sum[kPersonSums], person);
      Vector* product = sum + kProducts;
      for (int i = 0; i < 3; ++i) {
        Vector* const part = sum + 1 + i;
        part[kBackgroundSums] = hn::MulAdd(background, colour[i], part[kBackgroundSums]);
        part[kPersonSums] = hn::MulAdd(person, colour[i], part[kPersonSums]);
        const auto weighted = hn::Mul(hn::Add(background, person), colour[i]);
        for (int j = i; j < 3; ++j, ++product) *product = hn::MulAdd(weighted, colour[j], *product);
      }
    }
    for (int i = 0; i < kMoments; ++i) hn::StoreU(sum[i], d, sums.row(i, 0) + x);
  }
}

// Solves s * result = v by LDL', which keeps its precision when the colours lie along a line.
// `s` is the upper triangle, row by row.
HWY_INLINE void solve(const Vector (&s)[6], const Vector (&v)[3], Vector (&result)[3]) {
  const auto one = hn::Set(Floats(), 1.0F);
  const auto first = hn::Div(one, s[0]);
  const auto l10 = hn::Mul(s[1], first);
  const auto l20 = hn::Mul(s[2], first);
  const auto second = hn::Div(one, hn::NegMulAdd(l10, s[1], s[3]));
  const auto s21 = hn::NegMulAdd(l20, s[1], s[4]);
  const auto l21 = hn::Mul(s21, second);
  const auto v1 = hn::NegMulAdd(l10, v[0], v[1]);
  result[2] = hn::Div(hn::NegMulAdd(l21, v1, hn::NegMulAdd(l20, v[0], v[2])),
                      hn::NegMulAdd(l21, s21, hn::NegMulAdd(l20, s[2], s[5])));
  result[1] = hn::NegMulAdd(l21, result[2], hn::Mul(v1, second));
  result[0] = hn::NegMulAdd(l20, result[2], hn::NegMulAdd(l10, result[1], hn::Mul(v[0], first)));
}

// The reference's discriminant(), for a row of cells.
void fit_row(const CellPlanes& sums, int width, int y, const CellPlanes& to) {
  const Floats d;
  const auto one = hn::Set(d, 1.0F);
  for (int x = 0; x < width; x += kLanes) {
    const auto moment = [&](int index) HWY_ATTR { return sum_across(sums.row(index, 0) + x); };
    const auto background = moment(kBackgroundSums);
    const auto person = moment(kPersonSums);
    const auto per_background = hn::Div(one, background);
    const auto per_person = hn::Div(one, person);
    const auto per_both = hn::Div(one, hn::Add(background, person));
    Vector behind[3];
    Vector front[3];
    Vector apart[3];
    for (int c = 0; c < 3; ++c) {
      behind[c] = hn::Mul(moment(kBackgroundSums + 1 + c), per_background);
      front[c] = hn::Mul(moment(kPersonSums + 1 + c), per_person);
      apart[c] = hn::Sub(front[c], behind[c]);
    }
    Vector covariance[6];
    for (int i = 0, index = 0; i < 3; ++i) {
      for (int j = i; j < 3; ++j, ++index) {
        auto scatter = moment(kProducts + index);
        scatter = hn::NegMulAdd(hn::Mul(background, behind[i]), behind[j], scatter);
        scatter = hn::NegMulAdd(hn::Mul(person, front[i]), front[j], scatter);
        covariance[index] =
            hn::MulAdd(scatter, per_both, hn::Set(d, i == j ? matte::kLeastVariance : 0.0F));
      }
    }
    Vector factors[3];
    solve(covariance, apart, factors);
    const auto scale = hn::Mul(hn::Min(hn::Min(background, person), hn::Set(d, matte::kPresent)),
                               hn::Set(d, 1 / (matte::kPresent * matte::kEvenDistance)));
    auto constant = hn::Zero(d);
    auto trust = hn::Zero(d);
    for (int c = 0; c < 3; ++c) {
      const auto factor = hn::Mul(factors[c], scale);
      constant = hn::NegMulAdd(factor, hn::Add(behind[c], hn::Set(d, kGray)), constant);
      trust = hn::MulAdd(factor, apart[c], trust);
      store_cells(factor, to.row(c, y), x, width);
    }
    store_cells(constant, to.row(3, y), x, width);
    store_cells(trust, to.row(4, y), x, width);
  }
}

// Averages the discriminants around a row of cells, and turns them into terms.
void average_row(const CellPlanes& fitted, const ColourMatrix& matrix, float strength, int width,
                 int row, const CellPlanes& sums, const CellPlanes& to) {
  const Floats d;
  for (int i = 0; i < Refine::kTerms; ++i) {
    for (int x = 0; x < width; x += kLanes) {
      auto sum = hn::Zero(d);
      for (int y = 0; y < kSide; ++y) {
        sum = hn::Add(sum, hn::LoadU(d, fitted.row(i, row - kReach + y) + x));
      }
      hn::StoreU(sum, d, sums.row(i, 0) + x);
    }
  }
  for (int x = 0; x < width; x += kLanes) {
    Vector sum[Refine::kTerms];
    for (int i = 0; i < Refine::kTerms; ++i) sum[i] = sum_across(sums.row(i, 0) + x);
    const auto scale = hn::Div(hn::Set(d, strength), hn::Add(sum[4], hn::Set(d, matte::kWindow)));
    for (int i = 0; i < 4; ++i) {
      auto term = i == 3 ? sum[3] : hn::Zero(d);
      for (int c = 0; c < 3; ++c) term = hn::MulAdd(sum[c], hn::Set(d, matrix[c][i]), term);
      store_cells(hn::Mul(term, scale), to.row(i, row), x, width);
    }
    store_cells(hn::Neg(hn::Mul(sum[4], scale)), to.row(4, row), x, width);
  }
}

CellPlanes run_fit_terms(const Refine& refine, int parity, Workspace& workspace) {
  static_assert(kKept == Refine::kTerms, "the terms take the place of the other inputs");
  const Size cells = refine.cells();
  const Size mask_size = refine.mask.size;
  const float* colours = refine.colours[parity].buffer->read_floats();
  const float* mask = refine.mask.buffer->read_floats();
  ColourMatrix matrix = rgb_from_codes(*refine.frame.format, refine.frame.colorimetry);
  for (auto& row : matrix) {
    for (int c = 0; c < 3; ++c) row[c] /= refine.code_scale();
  }

  const CellPlanes inputs = take_planes(kInputs, cells, workspace);
  const CellPlanes fitted = take_planes(Refine::kTerms, cells, workspace);
  // Each thread has one row of these.
  const CellPlanes sums = take_planes(kMoments, {cells.width, workspace.pool.threads()}, workspace);
  const auto sums_of = [&](int thread) {
    return CellPlanes{sums.row(0, thread), sums.pitch, sums.plane_pitch};
  };
  const auto alphas = workspace.take_per_thread<float>(mask_size.width + 1);
  const int padded = round_up(cells.width, kLanes);
  const Columns columns(padded, workspace);
  columns.fill(Axis::stretch(mask_size.width, cells.width), 0, 0, padded);

  const auto each_row = [&](const auto& task) HWY_ATTR {
    workspace.pool.run_ranges(cells.height, grain_for(size_t{128} * cells.width),
                              [&](int begin, int end, int thread) HWY_ATTR {
                                for (int y = begin; y < end; ++y) task(y, thread);
                              });
  };
  each_row([&](int y, int thread) HWY_ATTR {
    const Tap down = Axis::stretch(mask_size.height, cells.height).tap(y);
    mix_alphas(mask + down.first * mask_size.width, mask + down.second * mask_size.width,
               down.weight, mask_size.width, alphas[thread]);
    load_row(colours + ptrdiff_t{kQuad} * y * cells.width, alphas[thread], columns, cells.width, y,
             inputs);
  });
  each_row([&](int y, int thread) HWY_ATTR {
    sum_moments(inputs, cells.width, y, sums_of(thread));
    fit_row(sums_of(thread), cells.width, y, fitted);
  });
  each_row([&](int y, int thread) HWY_ATTR {
    average_row(fitted, matrix, refine.strength, cells.width, y, sums_of(thread), inputs);
  });
  return inputs;
}

}  // namespace
}  // namespace cameo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cameo::cpu {

HWY_EXPORT(run_fit_terms);

CellPlanes fit_terms(const Refine& refine, int parity, Workspace& workspace) {
  return CAMEO_DISPATCH(run_fit_terms)(refine, parity, workspace);
}

}  // namespace cameo::cpu
#endif
