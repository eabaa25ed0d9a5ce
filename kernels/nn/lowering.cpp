#include "kernels/nn/lowering.h"

#include <algorithm>
#include <map>
#include <utility>

namespace cameo::nn {
namespace {

using Strides = std::array<int, Copy::kRank>;

Strides strides_of(const Shape& shape, int pitch) { return {0, 0, shape.width * pitch, pitch, 1}; }
Strides extent_of(const Shape& shape) { return {1, 1, shape.height, shape.width, shape.channels}; }

bool is_dense(const Tensor& tensor) { return tensor.pitch == tensor.channels; }

class Lowering {
 public:
  explicit Lowering(Graph& graph) {
    std::vector<bool> computed(graph.values.size());
    std::vector<bool> used(graph.values.size());
    computed[graph.input] = true;
    for (const Node& node : graph.nodes) {
      std::vector<int> touched = node.sources();
      touched.push_back(node.output);
      for (const int value : touched) {
        used[value] = true;
        if (!node.rearranges()) computed[value] = true;
      }
    }
    for (const int value : graph.results()) used[value] = true;

    for (size_t index = 0; index < graph.values.size(); ++index) {
      Value& value = graph.values[index];
      const int tensor = add_tensor(value.shape, computed[index]);
      if (used[index] && !value.constant.empty()) {
        result_.constants.push_back({tensor, std::move(value.constant)});
      }
    }
    find_direct_parts(graph);
    for (Node& node : graph.nodes) {
      if (direct_parts_.contains(node.output)) continue;
      origin_ = node.origin;
      std::visit([&](auto& op) { add(node, std::move(op)); }, node.op);
    }
    origin_ = -1;
    result_.inputs = {graph.input};
    for (const Output& output : graph.outputs) {
      // The run ends by overwriting its states.
      const bool is_state = std::ranges::count(graph.states, output.value, &State::current) != 0;
      result_.outputs.push_back(is_state ? packed_copy(output.value) : dense(output.value));
    }
    for (const State& state : graph.states) {
      place(state.next, state.current);
      result_.states.push_back(state.current);
    }
  }

  Plan take() { return std::move(result_); }

 private:
  // A part of a concatenation that is itself only moved goes straight to its place there.
  struct DirectPart {
    int from;
    Move move;
  };

  void find_direct_parts(const Graph& graph) {
    const std::vector<int> readers = graph.reader_counts();
    std::vector<const Node*> producers(graph.values.size());
    for (const Node& node : graph.nodes) {
      producers[node.output] = &node;
      const auto* concat = std::get_if<Concat>(&node.op);
      // A part's pixels must follow each other there as they would by themselves.
      if (concat == nullptr || (concat->axis == 1 && graph.shape(node.output).height > 1)) continue;
      for (const int part : concat->parts) {
        const Node* source = readers[part] == 1 ? producers[part] : nullptr;
        const Shape shape = graph.shape(part);
        if (source == nullptr) continue;
        if (const auto* move = std::get_if<Move>(&source->op)) {
          direct_parts_[part] = {source->input, *move};
        } else if (source->is<Reshape>() && graph.shape(source->input).channels == shape.channels) {
          direct_parts_[part] = {source->input, Move::of_channels(shape)};
        }
      }
    }
  }

  Tensor tensor(int index) const { return result_.tensors[index]; }

  int add_tensor(Shape shape, bool quads) {
    result_.tensors.push_back({shape, round_up(shape.channels, quads ? kQuad : 1)});
    return static_cast<int>(result_.tensors.size()) - 1;
  }

  void copy(int from, int to, const Copy& op) {
    result_.layers.push_back({{.input = from, .output = to, .origin = origin_}, op});
  }

  // Copies all of `from` into `to`, starting at the given row, column and channel.
  void place(int from, int to, const std::array<int, 3>& corner = {}) {
    const Tensor in = tensor(from);
    const Tensor out = tensor(to);
    const int offset = (corner[0] * out.width + corner[1]) * out.pitch + corner[2];
    if (const auto part = direct_parts_.find(from); part != direct_parts_.end())
      return walk(part->second.from, to, part->second.move, offset);
    copy(from, to, {extent_of(in), strides_of(in, in.pitch), strides_of(out, out.pitch), offset});
  }

  void walk(int from, int to, const Move& move, int to_offset) {
    const auto floats = [&](Move::Distance distance, int index) {
      return distance.pixels * tensor(index).pitch + distance.channels;
    };
    Copy op{{1, 1, 1, 1, 1}, {}, {}, to_offset, floats(move.start, from)};
    size_t axis = Copy::kRank - move.loops.size();
    for (const Move::Loop& loop : move.loops) {
      op.extent.at(axis) = loop.count;
      op.from_stride[axis] = floats(loop.from, from);
      op.to_stride[axis++] = floats(loop.to, to);
    }
    copy(from, to, op);
  }

  void clear(int index) {
    result_.layers.push_back({{.output = index, .origin = origin_}, Clear{}});
  }

  // Copies leave the spare floats alone, and the arena holds leftovers.
  void clear_spare(int index) {
    if (!is_dense(tensor(index))) clear(index);
  }

  // A tensor with the same values and no spare floats.
  int dense(int index) { return is_dense(tensor(index)) ? index : packed_copy(index); }

  int packed_copy(int index) {
    const int packed = add_tensor(tensor(index), false);
    place(index, packed);
    return packed;
  }

  template <class Arithmetic>
  void add(const Wiring& wiring, Arithmetic op) {
    result_.layers.push_back({wiring, std::move(op)});
  }

  void add(const Wiring& wiring, Pad pad) {
    clear(wiring.output);
    place(wiring.input, wiring.output, {pad.top, pad.left, pad.front});
  }

  // A dense tensor can be walked in any shape, so the other one's is used.
  void add(const Wiring& wiring, Reshape /*op*/) {
    const Tensor out = tensor(wiring.output);
    if (is_dense(out)) {
      const Tensor in = tensor(wiring.input);
      copy(wiring.input, wiring.output,
           {extent_of(in), strides_of(in, in.pitch), strides_of(in, in.channels)});
      return;
    }
    const int from = dense(wiring.input);
    clear(wiring.output);
    copy(from, wiring.output,
         {extent_of(out), strides_of(out, out.channels), strides_of(out, out.pitch)});
  }

  void add(const Wiring& wiring, DepthToSpace spread) {
    const Tensor in = tensor(wiring.input);
    const Tensor out = tensor(wiring.output);
    const int block = spread.block;
    const int row = out.width * out.pitch;
    clear_spare(wiring.output);
    // By row, row in the block, column in the block, column and channel.
    copy(wiring.input, wiring.output,
         {{in.height, block, block, in.width, out.channels},
          {in.width * in.pitch, block * out.channels, out.channels, in.pitch, 1},
          {block * row, row, out.pitch, block * out.pitch, 1}});
  }

  void add(const Wiring& wiring, const Concat& concat) {
    clear_spare(wiring.output);
    std::array<int, 3> corner{};
    for (const int part : concat.parts) {
      place(part, wiring.output, corner);
      const Tensor in = tensor(part);
      corner[concat.axis] += std::array{in.height, in.width, in.channels}[concat.axis];
    }
  }

  void add(const Wiring& wiring, const Move& move) {
    clear_spare(wiring.output);
    walk(wiring.input, wiring.output, move, 0);
  }

  std::map<int, DirectPart> direct_parts_;
  int origin_ = -1;
  Plan result_;
};

}  // namespace

Plan lower(Graph graph) { return Lowering(graph).take(); }

}  // namespace cameo::nn
