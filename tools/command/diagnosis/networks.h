// Holds each layer of a network to the reference.
#pragma once

#include "kernels/nn/network.h"
#include "kernels/ops/backends.h"
#include "tools/command/diagnosis/difference.h"

namespace cameo::command {

// Returns text such as "conv 64x64x16 (operator 7, CONV_2D)".
std::string describe_layer(const Plan& plan, size_t index,
                           const std::vector<std::string>& operators);

// Each takes a picture. One has every kind of layer and fusion at odd sizes, and one has over
// 65,535 rows.
nn::Graph every_layer_graph();
nn::Graph tall_graph();

class NetworkCheck {
 public:
  // Runs the reference on a picture. The graph must take (R, G, B). The precision is that of
  // the back ends to be checked.
  explicit NetworkCheck(nn::Graph graph, vulkan::Precision precision = vulkan::Precision::fp32);

  // Returns the first layer that differs, if any does.
  std::optional<Difference> run(Backend& backend) const;

 private:
  nn::Network compute(Backend& backend) const;
  std::optional<Difference> check_layers(Buffer& actual) const;

  bool halves_;
  nn::Graph graph_;
  Plan spread_;  // Every tensor is an output, and so has the same place on every back end.
  std::vector<float> input_;
  BufferPtr expected_;  // An arena.
};

}  // namespace cameo::command
