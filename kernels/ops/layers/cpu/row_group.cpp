#include "kernels/ops/layers/cpu/row_group.h"

#include <utility>

#include "kernels/core/error.h"
#include "kernels/core/stopwatch.h"

namespace cameo::cpu {
namespace {

constexpr size_t kMostMembers = 16;
constexpr size_t kVectorFloats = kVectorBytes / sizeof(float);
constexpr std::array kRoles{&BoundLayer::input, &BoundLayer::operand, &BoundLayer::residual};

// Enough for a convolution to reuse its weights, and a window its inputs. It depends on the width
// alone, so tensors of one size wrap around their rings between the same bands.
int band_for(const Tensor& tensor) {
  constexpr int kLeastPixels = 56;
  return std::max(divide_up(kLeastPixels, tensor.width), 2);
}

RowKernel prepare_layer(const BoundLayer& whole, const Layer& layer) {
  const auto kernel_for = [&](const BoundLayer& bound) {
    return std::visit(
        [&](const auto& op) -> RowKernel {
          if constexpr (requires { prepare(bound, op); }) return prepare(bound, op);
          throw Error(Fault::internal,
                      "Bug in Cameo: a layer cannot run by rows. Please report it.");
        },
        layer.op);
  };
  if (!needs_own_pass(layer.before) || std::holds_alternative<Elementwise>(layer.op)) {
    return kernel_for(whole);
  }
  const auto first_of = [](const BoundLayer& bound) {
    return BoundLayer{bound.input, bound.operand, {}, bound.output};
  };
  const auto rest_of = [](BoundLayer bound) {
    bound.input = bound.output;
    bound.operand = {};
    return bound;
  };
  RowKernel kernel = kernel_for(first_of(whole));
  kernel.run = [=, first = kernel.run, rest = prepare(rest_of(whole), Elementwise{}).run](
                   const BoundLayer& bound, const Band& band) {
    first(first_of(bound), band);
    rest(rest_of(bound), band);
  };
  return kernel;
}

// The first and the last input row for an output row. They may lie outside.
std::pair<int, int> input_rows(const Layer& layer, int y) {
  return std::visit(
      [&](const auto& op) -> std::pair<int, int> {
        if constexpr (requires { op.window; }) {
          const int top = y * op.window.stride_y - op.window.top;
          return {top, top + op.window.span_y() - 1};
        } else if constexpr (std::is_same_v<decltype(op), const Resize&>) {
          return {op.tap(op.y, y).first, op.tap(op.y, y).second};
        } else {
          return {y, y};
        }
      },
      layer.op);
}

}  // namespace

BoundLayer bind(const Plan& plan, const Layer& layer, float* arena) {
  const auto view = [&](int index) {
    if (index == kNoTensor) return View{};
    const Tensor& tensor = plan.tensors[index];
    return View{tensor, tensor.line_buffered() ? nullptr : arena + tensor.offset / sizeof(float),
                tensor.height};
  };
  return {view(layer.input), view(layer.operand), view(layer.residual), view(layer.output),
          layer.before,      layer.after,         layer.before_bounds,  layer.after_bounds};
}

RowGroup::Rows RowGroup::Member::needs(size_t role, int row) const {
  Rows rows{row, std::min(row + band, layer.output.height)};
  if (sources[role] != sources[0]) return rows;
  const Rows window = reads[row / band];
  if (sources[1] != sources[0] && sources[2] != sources[0]) return window;
  return {std::min(rows.begin, window.begin), std::max(rows.end, window.end)};
}

// One thread's part of a run.
class RowGroup::Worker {
 public:
  Worker(const RowGroup& group, float* memory, const float* setups, std::span<double> seconds)
      : group_(group), memory_(memory), setups_(setups), seconds_(seconds) {
    for (size_t index = 0; index < group.members_.size(); ++index) {
      const Member& member = group.members_[index];
      BoundLayer& layer = layers_[index] = member.layer;
      if (layer.output.line_buffered())
        layer.output.data = memory + group.scratch_floats_ + member.ring;
      for (size_t role = 0; role < kRoles.size(); ++role) {
        if (member.sources[role] >= 0) layer.*kRoles[role] = layers_[member.sources[role]].output;
      }
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the group has layers.
  void make(int index, Rows rows) {
    const Member& member = group_.members_[index];
    const BoundLayer& layer = layers_[index];
    int& next = made_[index];
    for (next = std::max(next, rows.begin - rows.begin % member.band); next < rows.end;
         next += member.band) {
      for (size_t role = 0; role < kRoles.size(); ++role) {
        if (member.sources[role] >= 0) make(member.sources[role], member.needs(role, next));
      }
      member.kernel.run(layer, {next, std::min(next + member.band, layer.output.height), memory_,
                                setups_ + member.setup});
      if (!seconds_.empty()) seconds_[member.index] += watch_.lap();
    }
  }

 private:
  const RowGroup& group_;
  float* memory_;
  const float* setups_;
  std::span<double> seconds_;
  Stopwatch watch_;
  std::array<BoundLayer, kMostMembers> layers_;
  std::array<int, kMostMembers> made_{};  // The first row that each has not made.
};

RowGroup::RowGroup(const Plan& plan, int last_layer, std::span<const int> producers, float* arena) {
  add_member(plan, last_layer, producers, arena);
  require(members_.size() <= kMostMembers, "too many layers stream into one");
  row_cost_ /= members_.back().layer.output.height;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the group has layers.
int RowGroup::add_member(const Plan& plan, int index, std::span<const int> producers,
                         float* arena) {
  const Layer& layer = plan.layers[index];
  Member member{index, bind(plan, layer, arena)};
  const std::array reads = layer.reads();
  for (size_t role = 0; role < reads.size(); ++role) {
    if (reads[role] == kNoTensor || !plan.tensors[reads[role]].line_buffered()) continue;
    const size_t first = std::find(reads.begin(), reads.end(), reads[role]) - reads.begin();
    member.sources[role] = first < role
                               ? member.sources[first]
                               : add_member(plan, producers[reads[role]], producers, arena);
  }
  const View& output = member.layer.output;
  member.kernel = prepare_layer(member.layer, layer);
  member.band = band_for(output);
  for (int row = 0; member.sources[0] >= 0 && row < output.height; row += member.band) {
    const int last = std::min(row + member.band, output.height) - 1;
    const int height = member.layer.input.height;
    member.reads.push_back({std::clamp(input_rows(layer, row).first, 0, height),
                            std::clamp(input_rows(layer, last).second + 1, 0, height)});
  }
  size_rings(member);
  member.setup = setup_floats_;
  setup_floats_ += round_up(member.kernel.setup_floats, kVectorFloats);
  scratch_floats_ = std::max(scratch_floats_,
                             round_up(member.kernel.scratch_floats, kVectorFloats) + kVectorFloats);
  row_cost_ += member.kernel.cost * output.pixels();
  members_.push_back(std::move(member));
  return static_cast<int>(members_.size()) - 1;
}

void RowGroup::size_rings(Member& reader) {
  for (size_t role = 0; role < kRoles.size(); ++role) {
    const auto* earlier = reader.sources.data() + role;
    if (*earlier < 0 ||
        std::find(std::as_const(reader.sources).data(), earlier, *earlier) != earlier)
      continue;
    Member& source = members_[reader.sources[role]];
    int held = source.band;
    for (int row = 0; row < reader.layer.output.height; row += reader.band) {
      const Rows rows = reader.needs(role, row);
      held = std::max(held, round_up(round_up(rows.end, source.band) - rows.begin, source.band));
    }
    source.layer.output.rows_held = held;
    source.ring = ring_floats_;
    ring_floats_ += round_up(held * source.layer.output.row_floats(), kVectorFloats);
  }
}

void RowGroup::run(Workspace& workspace, std::span<double> seconds) const {
  auto* const setups = workspace.take<float>(setup_floats_);
  const auto memory = workspace.take_per_thread<float>(scratch_floats_ + ring_floats_);
  for (const Member& member : members_) {
    if (member.kernel.set_up) member.kernel.set_up(member.layer, setups + member.setup);
  }
  const Member& last = members_.back();
  const int height = last.layer.output.height;
  if (members_.size() == 1) {
    // Halves of a small picture are worth reading the weights twice.
    const int least = std::min(last.band, divide_up(height, 2));
    const int grain =
        std::max(grain_for(row_cost_), last.layer.output.pixels() > 32 ? least : height);
    workspace.pool.run_ranges(height, grain, [&](int begin, int end, int thread) {
      last.kernel.run(last.layer, {begin, end, memory[thread], setups});
    });
    return;
  }
  // One range a thread, since each computes the rows around it again.
  const int portion = std::max(grain_for(row_cost_), divide_up(height, workspace.pool.threads()));
  workspace.pool.run_ranges(
      height, round_up(portion, last.band), [&](int begin, int end, int thread) {
        Worker(*this, memory[thread], setups, thread == 0 ? seconds : std::span<double>())
            .make(static_cast<int>(members_.size()) - 1, {begin, end});
      });
}

}  // namespace cameo::cpu
