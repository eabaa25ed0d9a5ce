#include <cstring>

#include "kernels/core/recycler.h"
#include "kernels/vulkan/composite/kernels.h"
#include "kernels/vulkan/constants.h"
#include "kernels/vulkan/kernels.h"
#include "kernels/vulkan/matte/kernels.h"
#include "kernels/vulkan/measure/kernels.h"
#include "kernels/vulkan/program.h"
#include "kernels/vulkan/timestamps.h"

namespace cameo::vulkan {
namespace {

// Puts the inputs of one submission on the device, copying each foreign buffer once.
class Inputs final : public InputVisitor {
 public:
  Inputs(const Gpu& gpu, Recycler& recycler, Counters& counters)
      : gpu_(gpu), recycler_(recycler), counters_(counters) {}

  using InputVisitor::operator();
  void operator()(BufferPtr& buffer) const override {
    if (buffer->gpu().get() == &gpu_) return;
    for (const auto& [original, copy] : copies_) {
      if (original != buffer.get()) continue;
      buffer = copy;
      return;
    }
    BufferPtr copy = recycler_.take(buffer->size());
    std::memcpy(copy->map(Access::write), buffer->map(Access::read), buffer->size());
    counters_.upload_bytes += buffer->size();
    copies_.emplace_back(buffer.get(), copy);
    buffer = std::move(copy);
  }

 private:
  const Gpu& gpu_;
  Recycler& recycler_;
  Counters& counters_;
  mutable std::vector<std::pair<const Buffer*, BufferPtr>> copies_;
};

void add(Job& job, const RunProgram& run) {
  auto& program = dynamic_cast<VulkanProgram&>(*run.program);
  job.held.push_back(run.program);
  if (job.recorder.dry()) {
    program.rehearse(job.recorder);
  } else {
    job.recorder.include(program.recorder());
  }
}

void add(Job& job, const CopyBytes& copy) {
  if (copy.size == 0) return;
  job.recorder.copy({copy.from, copy.from_offset, copy.size}, {copy.to, copy.to_offset, copy.size});
}

template <class PictureCommand>
void add(Job& job, const PictureCommand& command) {
  record(job.recorder, command);
}

class VulkanBackend final : public ImageBackend {
 public:
  VulkanBackend(std::shared_ptr<Device> device, std::shared_ptr<Counters> counters,
                Precision precision)
      : device_(std::move(device)),
        precision_(precision),
        counters_(counters ? std::move(counters) : std::make_shared<Counters>()),
        scratch_([this](size_t size) { return device_->allocate(size); }),
        stream_(*device_, counters_) {}

  std::string device_name() const override { return device_->name(); }
  std::string driver_name() const override { return device_->driver(); }
  std::shared_ptr<Gpu> gpu() const override { return device_; }

  BufferPtr allocate(size_t size) override {
    return std::make_shared<DeviceBuffer>(device_, size, counters_);
  }

  std::shared_ptr<Program> compile(const Plan& plan) override {
    check_fits(*device_, plan);
    Network network{Schedule(plan, precision_)};
    network.arena = allocate(network.schedule.plan.arena_bytes);
    network.constants = upload_constants(*device_, plan, network.schedule);
    auto program = std::make_shared<VulkanProgram>(*device_, std::move(network));
    recordings_ += program->recorder().tally().recordings;
    return program;
  }
  size_t memory_for(const Plan& plan) const override { return vulkan::memory_for(plan); }
  size_t free_memory() const override { return device_->free_memory(); }

  Tally tally() const { return Tally{.recordings = recordings_} += stream_.tally(); }

  void drain() override { stream_.drain(); }

  // Some drivers finish compiling a pipeline only at its first dispatch.
  void rehearse(const std::function<void()>& work) override {
    const uint64_t read = counters_->readback_bytes;
    const uint64_t uploaded = counters_->upload_bytes;
    stream_.set_dry(true);
    try {
      work();
    } catch (...) {
      stream_.set_dry(false);
      throw;
    }
    stream_.set_dry(false);
    stream_.drain();
    counters_->readback_bytes = read;
    counters_->upload_bytes = uploaded;
    device_->pipelines().save();
  }

  double time(std::span<const Command> commands) override {
    for (const Command& command : commands) cameo::check(command);
    return time_steps(*device_, stream_, 1,
                      [&](Job& job, size_t /*step*/) { record_all(job, commands); })[0];
  }

  std::vector<double> time_layers(const Program& given) override {
    const auto& program = dynamic_cast<const VulkanProgram&>(given);
    return time_steps(*device_, stream_, program.layers(),
                      [&](Job& job, size_t step) { program.record_layer(job.recorder, step); });
  }

  void read_images(std::span<const Image> from, const Frame& to,
                   std::shared_ptr<void> owner) override {
    to.check();
    stream_.submit([&](Job& job) {
      job.held.push_back(std::move(owner));
      record_read(job.recorder, from, to, scratch_);
    });
  }

  void write_images(const Frame& from, std::span<const Image> to,
                    std::shared_ptr<void> owner) override {
    from.check();
    stream_.submit([&](Job& job) {
      job.held.push_back(std::move(owner));
      Frame local = from;
      Inputs(*device_, scratch_, *counters_)(local);
      record_write(job.recorder, local, to, scratch_);
    });
  }

 private:
  void execute(std::span<const Command> commands) override {
    stream_.submit([&](Job& job) { record_all(job, commands); });
  }

  void record_all(Job& job, std::span<const Command> commands) {
    Inputs inputs(*device_, scratch_, *counters_);
    for (const Command& command : commands) {
      std::visit(
          [&](auto local) {
            local.inputs(inputs);
            if constexpr (std::is_same_v<decltype(local), Draw>) {
              record(job.recorder, local, scratch_);
            } else {
              add(job, local);
            }
          },
          command);
    }
  }

  std::shared_ptr<Device> device_;
  Precision precision_;
  uint64_t recordings_ = 0;
  std::shared_ptr<Counters> counters_;
  Recycler scratch_;
  Stream stream_;
};

}  // namespace

std::unique_ptr<Backend> Device::create_backend(std::shared_ptr<Counters> counters) {
  return vulkan::create_backend(*this, std::move(counters), Precision::fp32);
}

std::unique_ptr<Backend> create_backend(Gpu& gpu, std::shared_ptr<Counters> counters,
                                        Precision precision) {
  return std::make_unique<VulkanBackend>(device_of(gpu).shared_from_this(), std::move(counters),
                                         precision);
}

Tally tally_of(const Backend& backend) {
  const auto* own = dynamic_cast<const VulkanBackend*>(&backend);
  return own != nullptr ? own->tally() : Tally{};
}

}  // namespace cameo::vulkan
