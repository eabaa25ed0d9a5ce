// The interface between vision code and the reference, CPU and Vulkan kernels.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/device.h"
#include "kernels/ops/command.h"

namespace cameo {

struct Plan;
struct PlanOptions;
class Program;

// Runs the work of one stream, in order. One thread at a time may use it.
class Backend : Pinned {
 public:
  virtual ~Backend() = default;

  // Returns the instruction set or the GPU, for people to read.
  virtual std::string device_name() const = 0;
  // Returns the driver and its version, or nothing on the CPU.
  virtual std::string driver_name() const { return {}; }
  // Returns null on the CPU.
  virtual std::shared_ptr<Gpu> gpu() const { return nullptr; }

  // Returns working memory, with any content.
  virtual BufferPtr allocate(size_t size) { return allocate_host(size); }
  // The result must not outlive the back end.
  Allocator allocator() {
    return [this](size_t size) { return allocate(size); };
  }

  // A plan for compile() may use what these options allow, and nothing else.
  virtual PlanOptions plan_options() const = 0;
  virtual std::shared_ptr<Program> compile(Plan plan) = 0;
  // These return the bytes that compile() would take, and those that the device has left.
  virtual size_t memory_for(const Plan& plan) const;
  virtual size_t free_memory() const;

  // Runs the commands in order. They may read buffers of any origin, and write those of this back
  // end's device. The work may go on after the call; mapping a result waits for it.
  void submit(std::span<const Command> commands);
  void submit(const Command& command) { submit(std::span(&command, 1)); }

  // Waits for all submitted work, and throws if it failed.
  virtual void drain() {}

  // Makes a GPU ready for what `work` submits, so that no frame waits for a compiler. Nothing is
  // computed or counted, and results have any content. A CPU does not even call `work`.
  virtual void warm_up(const std::function<void()>& /*work*/) {}

  // Both run and wait, and return seconds, by a GPU's own timestamps if it has them. Two layers in
  // one dispatch count for the one whose shader it is.
  virtual double time(std::span<const Command> commands);
  virtual std::vector<double> time_layers(const Program& program) = 0;

 protected:
  static void check(std::span<const Command> commands);

 private:
  virtual void execute(std::span<const Command> commands) = 0;
};

}  // namespace cameo
