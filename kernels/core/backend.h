// The interface between vision code and the reference, CPU and Vulkan kernels.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/commands.h"
#include "kernels/core/plan.h"

namespace cameo {

// Totals that any thread may read. Buffers add to them, and may outlive their back end.
struct Counters {
  std::atomic<uint64_t> submits{0};
  std::atomic<uint64_t> dispatches{0};
  std::atomic<uint64_t> upload_bytes{0};    // Inputs that were copied to the GPU.
  std::atomic<uint64_t> readback_bytes{0};  // Working data, such as masks, that the host read.
};

// One stream of work, for one thread at a time.
class Backend : Pinned {
 public:
  virtual ~Backend() = default;

  // The instruction set or the GPU, for people to read.
  virtual std::string device_name() const = 0;
  // The driver and its version. Empty on the CPU.
  virtual std::string driver_name() const { return {}; }
  // Null on the CPU.
  virtual std::shared_ptr<Gpu> gpu() const { return nullptr; }

  // Working memory, with any content.
  virtual BufferPtr allocate(size_t size) { return allocate_host(size); }
  virtual std::shared_ptr<Program> compile(const Plan& plan) = 0;
  // Whether plans may have streamed tensors.
  virtual bool streams_rows() const { return false; }
  // The bytes that compile() would take, and those that the device has left.
  virtual size_t memory_for(const Plan& plan) const;
  virtual size_t free_memory() const;

  // Runs the commands in order. They may read buffers of any origin, and write those of this back
  // end's device. The work may go on after the call; mapping a result waits for it.
  void submit(std::span<const Command> commands) {
    for (const Command& command : commands) check(command);
    execute(commands);
  }

  // Waits for all submitted work, and throws if it failed.
  virtual void drain() {}

  // Makes a GPU ready for what `work` submits, so that no frame waits for a compiler. Nothing is
  // computed or counted, and results have any content. A CPU does not even call `work`.
  virtual void rehearse(const std::function<void()>& /*work*/) {}

  // Both run and wait, and return seconds, by a GPU's own timestamps if it has them.
  virtual double time(std::span<const Command> commands);
  virtual std::vector<double> time_layers(const Program& program) = 0;

 private:
  virtual void execute(std::span<const Command> commands) = 0;
};

// An open GPU. Its buffers pass between its back ends without a copy.
class Gpu : Pinned {
 public:
  virtual ~Gpu() = default;

  virtual std::unique_ptr<Backend> create_backend(std::shared_ptr<Counters> counters) = 0;
  // Memory for frames, with any content.
  virtual BufferPtr allocate(size_t size) = 0;
};

}  // namespace cameo
