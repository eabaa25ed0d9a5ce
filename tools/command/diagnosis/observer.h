// A back end that lets its owner see, change or time each command on its way to another.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <typeinfo>

#include "kernels/core/backend.h"

namespace cameo::command {

// Such as "Blend".
inline std::string name_of(const Command& command) {
  const char* mangled = std::visit([](const auto& one) { return typeid(one).name(); }, command);
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  const std::string name = plain ? plain.get() : mangled;
  return name.substr(name.rfind(':') + 1);
}

class Observer : public Backend {
 public:
  // `run` takes the place of inner.submit().
  Observer(Backend& inner, std::function<void(const Command&)> run)
      : inner_(inner), run_(std::move(run)) {}

  std::string device_name() const override { return inner_.device_name(); }
  std::shared_ptr<Gpu> gpu() const override { return inner_.gpu(); }
  BufferPtr allocate(size_t size) override { return inner_.allocate(size); }
  std::shared_ptr<Program> compile(const Plan& plan) override { return inner_.compile(plan); }
  bool streams_rows() const override { return inner_.streams_rows(); }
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
