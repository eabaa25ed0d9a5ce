#include <cstring>

#include "kernels/gpu/sync_file.h"
#include "kernels/gpu/timestamps.h"
#include "kernels/ops/backends.h"
#include "kernels/ops/families.h"
#include "kernels/ops/frames/vulkan/images.h"
#include "kernels/ops/layers/vulkan/program.h"

namespace cameo::vulkan {
namespace {

// The copies on the device of buffers from elsewhere.
using Uploads = std::vector<std::pair<std::weak_ptr<Buffer>, BufferPtr>>;

// Puts the inputs of one submission on the device. Each foreign buffer is copied once for it, and a
// constant one, such as a frame, once for all.
class Inputs final : public InputVisitor {
 public:
  Inputs(const Gpu& gpu, BufferPool& pool, Counters& counters, Uploads& uploads)
      : gpu_(gpu), pool_(pool), counters_(counters), uploads_(uploads) {
    std::erase_if(uploads, [](const auto& upload) {
      const BufferPtr original = upload.first.lock();
      return !original || !original->is_constant();
    });
  }

  using InputVisitor::operator();
  void operator()(BufferPtr& buffer) const override {
    if (buffer->gpu().get() == &gpu_) return;
    for (const auto& [original, copy] : uploads_) {
      if (original.lock() != buffer) continue;
      buffer = copy;
      return;
    }
    BufferPtr copy = pool_.take(buffer->size());
    std::memcpy(copy->map(Access::write_only), buffer->map(Access::read), buffer->size());
    counters_.upload_bytes += buffer->size();
    uploads_.emplace_back(buffer, copy);
    buffer = std::move(copy);
  }

 private:
  const Gpu& gpu_;
  BufferPool& pool_;
  Counters& counters_;
  Uploads& uploads_;
};

class VulkanBackend final : public ImageBackend {
 public:
  VulkanBackend(std::shared_ptr<Device> device, std::shared_ptr<Counters> counters,
                Precision precision)
      : device_(std::move(device)),
        precision_(precision),
        counters_(counters ? std::move(counters) : std::make_shared<Counters>()),
        stream_(*device_, counters_) {}

  std::string device_name() const override { return device_->name(); }
  std::string driver_name() const override { return device_->driver(); }
  std::shared_ptr<Gpu> gpu() const override { return device_; }

  BufferPtr allocate(size_t size) override { return device_->allocate_working(size, counters_); }

  PlanOptions plan_options() const override { return vulkan::plan_options(precision_); }
  std::shared_ptr<Program> compile(Plan plan) override {
    auto program = std::make_shared<VulkanProgram>(*device_, plan, precision_, allocator());
    recordings_ += program->recorder().work().recordings;
    return program;
  }
  size_t memory_for(const Plan& plan) const override { return vulkan::memory_for(plan); }
  size_t free_memory() const override { return device_->free_memory(); }

  WorkCounters work() const { return WorkCounters{.recordings = recordings_} += stream_.work(); }

  void drain() override { stream_.drain(); }

  // Some drivers finish compiling a pipeline only at its first dispatch.
  void warm_up(const std::function<void()>& work) override {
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
    check(commands);
    return time_steps(*device_, stream_, 1, [&](Recorder& recorder, size_t /*step*/) {
      record_all(recorder, commands);
    })[0];
  }

  std::vector<double> time_layers(const Program& program) override {
    return dynamic_cast<const VulkanProgram&>(program).time(*device_, stream_);
  }

  void read_images(std::span<const Image> from, const Frame& to,
                   std::shared_ptr<void> owner) override {
    to.check();
    stream_.submit([&](Recorder& recorder) {
      recorder.hold(std::move(owner));
      record_read(recorder, from, to);
    });
  }

  void write_images(const Frame& from, std::span<const Image> to,
                    std::shared_ptr<void> owner) override {
    from.check();
    stream_.submit([&](Recorder& recorder) {
      recorder.hold(std::move(owner));
      Frame local = from;
      Inputs(*device_, recorder.scratch(), *counters_, uploads_)(local);
      record_write(recorder, local, to);
    });
  }

  void await(int dma_buf, Access access) override {
    await_dma_buf(*device_, stream_, dma_buf, access);
  }
  void signal(int dma_buf) override { signal_dma_buf(*device_, stream_, dma_buf); }

 private:
  void execute(std::span<const Command> commands) override {
    stream_.submit([&](Recorder& recorder) { record_all(recorder, commands); });
  }

  void record_all(Recorder& recorder, std::span<const Command> commands) {
    Inputs inputs(*device_, recorder.scratch(), *counters_, uploads_);
    for (const Command& command : commands) {
      visit_kernel(command, [&](auto local) {
        local.inputs(inputs);
        record(recorder, local);
      });
    }
  }

  std::shared_ptr<Device> device_;
  Precision precision_;
  uint64_t recordings_ = 0;
  std::shared_ptr<Counters> counters_;
  Stream stream_;
  Uploads uploads_;
};

}  // namespace

std::unique_ptr<Backend> create_backend(Gpu& gpu, std::shared_ptr<Counters> counters,
                                        Precision precision) {
  return std::make_unique<VulkanBackend>(device_of(gpu).shared_from_this(), std::move(counters),
                                         precision);
}

WorkCounters work_of(const Backend& backend) {
  const auto* own = dynamic_cast<const VulkanBackend*>(&backend);
  return own != nullptr ? own->work() : WorkCounters{};
}

}  // namespace cameo::vulkan
