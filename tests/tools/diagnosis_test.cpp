// The self-test must find and name the faults that are planted here.
#include <gmock/gmock.h>

#include <set>

#include "kernels/cpu/cpu.h"
#include "tools/command/diagnosis/networks.h"
#include "tools/command/diagnosis/observer.h"
#include "tools/command/diagnosis/scenes.h"

namespace cameo::command {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// The CPU, with a plan that is changed on its way there.
class Faulty : public Observer {
 public:
  Faulty(Backend& cpu, void (*damage)(Plan&))
      : Observer(cpu, [&cpu](const Command& command) { cpu.submit(std::span(&command, 1)); }),
        damage_(damage) {}

  std::shared_ptr<Program> compile(const Plan& plan) override {
    Plan damaged = plan;
    damage_(damaged);
    return Observer::compile(damaged);
  }

 private:
  void (*damage_)(Plan&);
};

std::string finding_with(void (*damage)(Plan&), infer::Graph graph = every_layer_graph()) {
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
  for (const Layer& layer : infer::lower(every_layer_graph()).plan.layers)
    kinds.insert(layer.op.index());
  EXPECT_EQ(kinds.size(), std::variant_size_v<decltype(Layer::op)>);

  const auto cpu = cpu::create_backend(1);
  std::set<std::string> commands;
  Observer observer(*cpu, [&](const Command& command) {
    commands.insert(name_of(command));
    cpu->submit(std::span(&command, 1));
  });
  for (const Scene& scene : all_scenes()) scene.run(observer);
  EXPECT_FALSE(NetworkCheck(every_layer_graph()).run(observer));
  EXPECT_EQ(commands.size(), std::variant_size_v<Command>) << testing::PrintToString(commands);
}

}  // namespace
}  // namespace cameo::command
