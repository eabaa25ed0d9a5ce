// Holds each layer of a network to the reference.
#pragma once

#include "kernels/infer/network.h"
#include "kernels/vulkan/vulkan.h"
#include "tools/command/diagnosis/difference.h"

namespace cameo::command {

// Such as "conv 64x64x16 (operator 7, CONV_2D)".
std::string describe_layer(const Plan& plan, size_t index,
                           const std::vector<std::string>& operators);

// Each takes a picture. One has every kind of layer and fusion at odd sizes, and one has over
// 65,535 rows.
infer::Graph every_layer_graph();
infer::Graph tall_graph();

class NetworkCheck {
 public:
  // Runs the reference on a picture. The graph must take (R, G, B). The precision is that of
  // the back ends to be checked.
  explicit NetworkCheck(infer::Graph graph, vulkan::Precision precision = vulkan::Precision::fp32);

  // The first layer that differs.
  std::optional<Difference> run(Backend& backend) const;

 private:
  infer::Network compute(Backend& backend) const;
  std::optional<Difference> check_layers(Buffer& actual) const;

  bool halves_;
  infer::Graph graph_;
  infer::Lowered spread_;
  std::vector<float> input_;
  BufferPtr expected_;  // An arena.
};

}  // namespace cameo::command
