// The self-test must find and name the faults that are planted here.
#include <gmock/gmock.h>

#include <set>

#include "kernels/ops/backends.h"
#include "kernels/ops/trial.h"
#include "tools/command/diagnosis/networks.h"
#include "tools/command/diagnosis/observer.h"

namespace cameo::command {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// The CPU, with a plan that is changed on its way there.
class Faulty : public Observer {
 public:
  Faulty(Backend& cpu, void (*damage)(Plan&))
      : Observer(cpu, [&cpu](const Command& command) { cpu.submit(command); }), damage_(damage) {}

  std::shared_ptr<Program> compile(Plan plan) override {
    damage_(plan);
    return Observer::compile(std::move(plan));
  }

 private:
  void (*damage_)(Plan&);
};

std::string finding_with(void (*damage)(Plan&), nn::Graph graph = every_layer_graph()) {
  const auto cpu = cpu::create_backend(1);
  Faulty faulty(*cpu, damage);
  const auto difference = NetworkCheck(std::move(graph)).run(faulty);
  return difference ? difference->describe() : "nothing";
}

TEST(SelfTest, FindsNothingInASoundBackEnd) {
  EXPECT_EQ(finding_with([](Plan&) {}), "nothing");
}

TEST(SelfTest, NamesTheFirstWrongLayerAndItsOffset) {
  EXPECT_THAT(finding_with([](Plan& plan) { ++std::get<Depthwise>(plan.layers[1].op).window.top; }),
              AllOf(HasSubstr("layer 1, depthwise 23x34x19"), HasSubstr("dx=0, dy=1")));
  EXPECT_THAT(
      finding_with([](Plan& plan) { --std::get<Depthwise>(plan.layers[2].op).window.left; }),
      AllOf(HasSubstr("layer 2,"), HasSubstr("dx=-1, dy=0")));
}

TEST(SelfTest, NamesABiasAndAResultOfZeros) {
  EXPECT_THAT(finding_with([](Plan& plan) { std::get<Conv>(plan.layers[1].op).bias[0] -= 0.25F; },
                           tall_graph()),
              AllOf(HasSubstr("65601 values differ"), HasSubstr("off by about -0.25")));
  EXPECT_THAT(finding_with([](Plan& plan) { plan.layers[1].op = Clear{}; }, tall_graph()),
              HasSubstr("all zero"));
}

TEST(SelfTest, TakesNanForWrong) {
  const Result expected{"x", {1, 2, 1}, {1, 2}, 0.5F};
  EXPECT_FALSE(compare({"x", {1, 2, 1}, {1.5F, 2}}, expected));
  EXPECT_EQ(compare({"x", {1, 2, 1}, {1, NAN}}, expected).value().column, 1);
}

TEST(SelfTest, UsesEveryKindOfLayerAndCommand) {
  std::set<size_t> kinds;
  for (const Layer& layer : nn::lower(every_layer_graph()).layers) kinds.insert(layer.op.index());
  EXPECT_EQ(kinds.size(), std::variant_size_v<decltype(Layer::op)>);

  const auto cpu = cpu::create_backend(1);
  for (const KernelTest& test : kernel_tests()) {
    std::set<std::string> commands;
    Observer observer(*cpu, [&](const Command& command) {
      commands.insert(command.name());
      cpu->submit(command);
    });
    Trial trial(observer);
    test.run(trial);
    EXPECT_THAT(commands, testing::Contains(test.name));
    EXPECT_FALSE(trial.results.empty()) << test.name;
  }
}

}  // namespace
}  // namespace cameo::command
