#include "kernels/cpu/program.h"

#include <utility>

#include "kernels/core/stopwatch.h"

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

template <int kAxis>
void copy_from_axis(const Copy& copy, const float* from, float* to) {
  const ptrdiff_t from_stride = copy.from_stride[kAxis];
  const ptrdiff_t to_stride = copy.to_stride[kAxis];
  if (kAxis == Copy::kRank - 1 && from_stride == 1 && to_stride == 1 &&
      copy.extent[kAxis] > kQuad) {
    std::copy_n(from, copy.extent[kAxis], to);
    return;
  }
  for (int i = 0; i < copy.extent[kAxis]; ++i) {
    if constexpr (kAxis == Copy::kRank - 1) {
      to[i * to_stride] = from[i * from_stride];
    } else {
      copy_from_axis<kAxis + 1>(copy, from + i * from_stride, to + i * to_stride);
    }
  }
}

Step prepare(const BoundLayer& layer, const Copy& op) {
  return [layer, copy = with_long_inner_loop(op)](Workspace& /*workspace*/) {
    copy_from_axis<0>(copy, layer.input.data + copy.from_offset,
                      layer.output.data + copy.to_offset);
  };
}

Step prepare(const BoundLayer& layer, const Clear& /*op*/) {
  return [output = layer.output](Workspace& /*workspace*/) {
    std::fill_n(output.data, output.floats(), 0.0F);
  };
}

Step prepare_layer(const BoundLayer& whole, const Layer& layer) {
  const auto step_for = [&](const BoundLayer& bound) {
    return std::visit([&](const auto& op) { return prepare(bound, op); }, layer.op);
  };
  if (layer.before != Activation::logistic || std::holds_alternative<Elementwise>(layer.op)) {
    return step_for(whole);
  }
  // An exponential needs more registers than a tile leaves, so it gets a pass of its own.
  BoundLayer rest = whole;
  rest.input = whole.output;
  rest.operand = {};
  return [first = step_for({whole.input, whole.operand, {}, whole.output}),
          second = prepare(rest, Elementwise{})](Workspace& workspace) {
    first(workspace);
    second(workspace);
  };
}

}  // namespace

CpuProgram::CpuProgram(const Plan& plan) : Program(allocate_host(plan.arena_bytes)) {
  float* base = arena()->write_floats();
  const auto view = [&](int index) {
    if (index == kNoTensor) return View{};
    return View{plan.tensors[index], base + plan.tensors[index].offset / sizeof(float)};
  };
  for (const Layer& layer : plan.layers) {
    steps_.push_back(prepare_layer(
        {view(layer.input), view(layer.operand), view(layer.residual), view(layer.output),
         layer.before, layer.after, layer.before_bounds, layer.after_bounds},
        layer));
  }
}

void CpuProgram::run(Workspace& workspace) const {
  for (const Step& step : steps_) {
    workspace.reset();
    step(workspace);
  }
}

std::vector<double> CpuProgram::time(Workspace& workspace) const {
  std::vector<double> seconds;
  seconds.reserve(steps_.size());
  Stopwatch watch;
  for (const Step& step : steps_) {
    workspace.reset();
    step(workspace);
    seconds.push_back(watch.lap());
  }
  return seconds;
}

}  // namespace cameo::cpu
