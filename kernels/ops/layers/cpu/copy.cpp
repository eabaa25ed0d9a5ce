// Layers that only move values: Copy, Gather and Clear.
#include "kernels/ops/layers/cpu/kernels.h"

namespace cameo::cpu {
namespace {

// Moves dimensions of extent 1 outwards, so that the innermost loop is a long one.
Copy with_long_inner_loop(const Copy& copy) {
  Copy result{{1, 1, 1, 1, 1}, {}, {}, copy.to_offset, copy.from_offset};
  int place = Copy::kRank;
  for (int axis = Copy::kRank - 1; axis >= 0; --axis) {
    if (copy.extent[axis] == 1) continue;
    --place;
    result.extent[place] = copy.extent[axis];
    result.from_stride[place] = copy.from_stride[axis];
    result.to_stride[place] = copy.to_stride[axis];
  }
  return result;
}

// The template's values stand for the innermost loop's, unless they are 0. Known ones let the
// compiler unroll or vectorise it.
template <int kCount, int kFromStride, int kToStride>
void copy_rows(const Copy& copy, const float* from, float* __restrict to) {
  constexpr int kRow = Copy::kRank - 2;
  const int count = kCount != 0 ? kCount : copy.extent.back();
  const ptrdiff_t from_stride = kFromStride != 0 ? kFromStride : copy.from_stride.back();
  const ptrdiff_t to_stride = kToStride != 0 ? kToStride : copy.to_stride.back();
  for (int row = 0; row < copy.extent[kRow]; ++row) {
    for (int i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
    from += copy.from_stride[kRow];
    to += copy.to_stride[kRow];
  }
}

using CopyRows = void (*)(const Copy&, const float*, float*);

// A channel shuffle has a stride of two, and a picture three channels.
CopyRows rows_kernel(const Copy& copy) {
  const std::pair strides{copy.from_stride.back(), copy.to_stride.back()};
  if (strides == std::pair(1, 1))
    return copy.extent.back() == 3 ? copy_rows<3, 1, 1> : copy_rows<0, 1, 1>;
  if (strides == std::pair(2, 1)) return copy_rows<0, 2, 1>;
  if (strides == std::pair(1, 2)) return copy_rows<0, 1, 2>;
  return copy.extent.back() == 2 ? copy_rows<2, 0, 0> : copy_rows<0, 0, 0>;
}

template <int kAxis>
void copy_from_axis(const Copy& copy, CopyRows rows, const float* from, float* to) {
  if constexpr (kAxis == Copy::kRank - 2) {
    rows(copy, from, to);
  } else {
    for (ptrdiff_t i = 0; i < copy.extent[kAxis]; ++i) {
      copy_from_axis<kAxis + 1>(copy, rows, from + i * copy.from_stride[kAxis],
                                to + i * copy.to_stride[kAxis]);
    }
  }
}

}  // namespace

void run(const BoundLayer& layer, const Copy& copy, Workspace& workspace) {
  const Copy whole = with_long_inner_loop(copy);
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
