// A back end that lets its owner see, change or time each command on its way to another.
#pragma once

#include "kernels/ops/backend.h"
#include "kernels/ops/layers/commands.h"
#include "kernels/ops/layers/plan.h"

namespace cameo::command {

class Observer : public Backend {
 public:
  // `run` takes the place of inner.submit().
  Observer(Backend& inner, std::function<void(const Command&)> run)
      : inner_(inner), run_(std::move(run)) {}

  std::string device_name() const override { return inner_.device_name(); }
  std::shared_ptr<Gpu> gpu() const override { return inner_.gpu(); }
  BufferPtr allocate(size_t size) override { return inner_.allocate(size); }
  std::shared_ptr<Program> compile(Plan plan) override { return inner_.compile(std::move(plan)); }
  PlanOptions plan_options() const override { return inner_.plan_options(); }
  size_t memory_for(const Plan& plan) const override { return inner_.memory_for(plan); }
  size_t free_memory() const override { return inner_.free_memory(); }
  void drain() override { inner_.drain(); }
  std::vector<double> time_layers(const Program& program) override {
    return inner_.time_layers(program);
  }

  // While it is set, submissions pass on whole and unseen.
  void set_bypass(bool bypass) { bypass_ = bypass; }

 private:
  void execute(std::span<const Command> commands) override {
    if (bypass_) {
      inner_.submit(commands);
      return;
    }
    for (const Command& command : commands) run_(command);
  }

  Backend& inner_;
  std::function<void(const Command&)> run_;
  bool bypass_ = false;
};

}  // namespace cameo::command
