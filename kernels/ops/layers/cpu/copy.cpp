// Layers that only move values: Copy, Gather and Clear.
#include <cstring>
#include <numeric>

#include "kernels/ops/layers/cpu/kernels.h"

namespace cameo::cpu {
namespace {

constexpr int kRow = Copy::kRank - 2;

// Returns the same copy in the order of its target, with as few and as long loops as it can have.
Copy simplified(const Copy& copy) {
  std::array<int, Copy::kRank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](int axis) { return copy.to_stride[axis]; });
  Copy result{{1, 1, 1, 1, 1}, {}, {}, copy.to_offset, copy.from_offset};
  int place = Copy::kRank;
  for (const int axis : axes) {
    if (copy.extent[axis] == 1) continue;
    const auto continues = [&](auto strides) {
      return (copy.*strides)[axis] == int64_t{result.extent[place]} * (result.*strides)[place];
    };
    if (place == Copy::kRank || !continues(&Copy::from_stride) || !continues(&Copy::to_stride)) {
      --place;
      result.from_stride[place] = copy.from_stride[axis];
      result.to_stride[place] = copy.to_stride[axis];
    }
    result.extent[place] *= copy.extent[axis];
  }
  return result;
}

// Each makes the two innermost loops.
using CopyRows = void (*)(const Copy&, const float*, float*);

// A length that is known needs no call.
template <int kCount>
void copy_runs(const Copy& copy, const float* from, float* to) {
  const size_t bytes = sizeof(float) * (kCount != 0 ? kCount : copy.extent.back());
  const ptrdiff_t from_stride = copy.from_stride[kRow];
  const ptrdiff_t to_stride = copy.to_stride[kRow];
#pragma GCC unroll 4
  for (int rows = copy.extent[kRow]; rows > 0; --rows, from += from_stride, to += to_stride)
    std::memcpy(to, from, bytes);
}

// As a channel shuffle does with two, and a picture with three planes.
template <int kCount, int kPitch>
void interleave(const Copy& copy, const float* from, float* __restrict to) {
  const ptrdiff_t apart = copy.from_stride.back();
  for (ptrdiff_t i = 0; i < copy.extent[kRow]; ++i) {
    for (int part = 0; part < kCount; ++part) to[kPitch * i + part] = from[part * apart + i];
  }
}

void copy_each(const Copy& copy, const float* from, float* __restrict to) {
  const ptrdiff_t from_stride = copy.from_stride.back();
  const ptrdiff_t to_stride = copy.to_stride.back();
  for (int row = 0; row < copy.extent[kRow]; ++row) {
    for (int i = 0; i < copy.extent.back(); ++i) to[i * to_stride] = from[i * from_stride];
    from += copy.from_stride[kRow];
    to += copy.to_stride[kRow];
  }
}

CopyRows rows_kernel(const Copy& copy) {
  constexpr std::array kRuns{copy_runs<0>, copy_runs<1>, copy_runs<2>, copy_runs<3>, copy_runs<4>};
  const size_t count = copy.extent.back();
  if (copy.to_stride.back() != 1) return copy_each;
  if (copy.from_stride.back() == 1) return kRuns[count < kRuns.size() ? count : 0];
  const std::array shape{copy.extent.back(), copy.from_stride[kRow], copy.to_stride[kRow]};
  if (shape == std::array{2, 1, 2}) return interleave<2, 2>;
  return shape == std::array{3, 1, kQuad} ? interleave<3, kQuad> : copy_each;
}

template <int kAxis>
void copy_from_axis(const Copy& copy, CopyRows rows, const float* from, float* to) {
  if constexpr (kAxis == kRow) {
    rows(copy, from, to);
  } else {
    for (ptrdiff_t i = 0; i < copy.extent[kAxis]; ++i) {
      copy_from_axis<kAxis + 1>(copy, rows, from + i * copy.from_stride[kAxis],
                                to + i * copy.to_stride[kAxis]);
    }
  }
}

}  // namespace

RowKernel prepare(const BoundLayer& shape, const Copy& copy) {
  Copy row = copy;
  row.extent[Copy::kRows] = 1;
  row = simplified(row);
  const ptrdiff_t step = copy.to_stride[Copy::kRows];
  return {[row, step, kernel = rows_kernel(row)](const BoundLayer& layer, const Band& band) {
            for (int y = band.begin; y < band.end; ++y) {
              copy_from_axis<0>(row, kernel, layer.input.row(y),
                                layer.output.data + row.to_offset + y * step);
            }
          },
          static_cast<size_t>(shape.input.pitch)};
}

void run(const BoundLayer& layer, const Copy& copy, Workspace& workspace) {
  const Copy whole = simplified(copy);
  int axis = 0;
  while (axis + 1 < Copy::kRank && whole.extent[axis] == 1) ++axis;
  size_t cost = 16;  // Of a float that moves by itself.
  for (int inner = axis + 1; inner < Copy::kRank; ++inner) cost *= whole.extent[inner];
  workspace.pool.run_ranges(
      whole.extent[axis], grain_for(cost), [&](ptrdiff_t begin, int end, int /*thread*/) {
        Copy part = whole;
        part.extent[axis] = static_cast<int>(end - begin);
        copy_from_axis<0>(part, rows_kernel(part),
                          layer.input.data + copy.from_offset + begin * part.from_stride[axis],
                          layer.output.data + copy.to_offset + begin * part.to_stride[axis]);
      });
}

void run(const BoundLayer& layer, const Gather& /*op*/, Workspace& /*workspace*/) {
  const ptrdiff_t pitch = layer.output.pitch;
  for (ptrdiff_t i = 0; i < layer.output.pixels(); ++i) {
    const int pixel = Gather::pixel(layer.operand.data[i * kQuad], layer.input.pixels());
    std::copy_n(layer.input.data + pixel * pitch, pitch, layer.output.data + i * pitch);
  }
}

void run(const BoundLayer& layer, const Clear& /*op*/, Workspace& /*workspace*/) {
  std::fill_n(layer.output.data, layer.output.floats(), 0.0F);
}

}  // namespace cameo::cpu
