// A model that is ready to run on one back end.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/nn/lowering.h"
#include "kernels/ops/backend.h"
#include "kernels/ops/layers/commands.h"

namespace cameo::nn {

// Fuses the layers of a lowered graph, and places its tensors.
Plan complete(Plan lowered, const PlanOptions& options);

class Network {
 public:
  // Plans and compiles the graph as it is; call optimise() first for speed. If it does not fit its
  // limit or the device, this throws before anything is allocated there.
  Network(Backend& backend, Graph graph);
  // For one that is planned already. It checks no limit.
  Network(Backend& backend, Plan plan) { compile(backend, std::move(plan)); }

  // The input and the outputs lie in the arena, where other commands can reach them.
  const BufferPtr& arena() const { return program_->arena(); }
  const Tensor& input() const { return input_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }

  RunProgram run() const { return {program_}; }

  // Adds run(), after the commands that a reset_states() still needs.
  void add_run(std::vector<Command>& commands);
  // Makes the next add_run() the first: the recurrent states become zero, on the device.
  void reset_states() { continues_ = false; }

  // Access from the host, by row, column and channel.
  void write_input(std::span<const float> values) const;
  std::vector<float> read_output(size_t index) const;

 private:
  void compile(Backend& backend, Plan plan);
  void write(const Tensor& tensor, std::span<const float> values) const;

  std::shared_ptr<Program> program_;
  Tensor input_;
  std::vector<Tensor> outputs_;
  std::vector<Tensor> states_;
  BufferPtr zeros_;  // As large as the largest state.
  bool continues_ = true;
};

}  // namespace cameo::nn
