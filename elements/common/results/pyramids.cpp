#include "elements/common/results/pyramids.h"

#include <algorithm>

#include "elements/common/results/shared_meta.h"
#include "kernels/vision/common/warm_up.h"
#include "lib/ref.h"

namespace cameo {
namespace {

// Levels of changed pixels would bring back what an element has painted over. So this holds the
// frame's memory as a second buffer would: whoever writes gets a copy, which is told by its
// address.
class HeldLevels : Pinned {
 public:
  // Returns null if somebody is writing to the memory.
  static std::shared_ptr<const HeldLevels> of(GstBuffer* buffer, const vision::Pyramid& pyramid) {
    auto levels = std::make_shared<HeldLevels>(pyramid);
    for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
      Ref<GstMemory> memory = own(gst_buffer_get_memory(buffer, i));
      if (!gst_memory_lock(memory.get(), GST_LOCK_FLAG_EXCLUSIVE)) return nullptr;
      levels->memories_.push_back(std::move(memory));
    }
    return levels;
  }

  explicit HeldLevels(vision::Pyramid pyramid) : pyramid_(std::move(pyramid)) {
    for (Plane& plane : pyramid_.planes) plane.buffer.reset();  // They keep the memory mapped.
  }
  ~HeldLevels() {
    for (const auto& memory : memories_) gst_memory_unlock(memory.get(), GST_LOCK_FLAG_EXCLUSIVE);
  }

  const std::vector<Frame>& frames() const { return pyramid_.levels; }

  bool belong_to(GstBuffer* buffer) const {
    guint index = 0;
    return gst_buffer_n_memory(buffer) == memories_.size() &&
           std::ranges::all_of(memories_, [&](const Ref<GstMemory>& memory) {
             return gst_buffer_peek_memory(buffer, index++) == memory.get();
           });
  }

  // New caps or a crop make another picture of the same memory.
  bool show(const Frame& frame) const {
    return FrameInfo(frame) == pyramid_ &&
           std::ranges::equal(frame.planes, pyramid_.planes, [](const Plane& a, const Plane& b) {
             return a.offset == b.offset && a.stride == b.stride;
           });
  }

 private:
  vision::Pyramid pyramid_;
  std::vector<Ref<GstMemory>> memories_;
};

struct PyramidKind {
  using Value = HeldLevels;
  static constexpr const char* kName = "GstCameoPyramidMeta";
  static constexpr const char* kTag = GST_META_TAG_MEMORY_STR;
  static bool follows(const Value& levels, GstBuffer* buffer) { return levels.belong_to(buffer); }
};
using PyramidMeta = SharedMeta<PyramidKind>;

}  // namespace

vision::Pyramid pyramid_on(GstBuffer* buffer, const Frame& frame, const Engine& engine) {
  vision::Pyramid pyramid(frame);
  const HeldLevels* levels = PyramidMeta::on(buffer);
  if (levels != nullptr && levels->belong_to(buffer) && levels->show(frame) &&
      levels->frames().front().planes[0].buffer->gpu() == engine.gpu()) {
    pyramid.levels = levels->frames();
  }
  return pyramid;
}

void remove_pyramid(GstBuffer* buffer) { PyramidMeta::set(buffer, nullptr); }

void PyramidSource::prepare(const Engine& engine, const FrameInfo& info) {
  vision::warm_up(engine.backend(), info, [&](const Frame& frame) { complete(frame, engine); });
}

vision::Pyramid PyramidSource::find(GstBuffer* buffer, const Frame& frame, const Engine& engine) {
  return complete(pyramid_on(buffer, frame, engine), engine);
}

vision::Pyramid PyramidSource::share(GstBuffer* buffer, const Frame& frame, const Engine& engine,
                                     const Needs& needs) {
  vision::Pyramid pyramid = find(buffer, frame, engine);
  const bool needed = (needs.uses & Needs::kPyramid) != 0 && !pyramid.levels.empty();
  PyramidMeta::set(buffer, needed ? HeldLevels::of(buffer, pyramid) : nullptr);
  return pyramid;
}

vision::Pyramid PyramidSource::complete(vision::Pyramid pyramid, const Engine& engine) {
  std::vector<Command> commands;
  pyramid = maker_.get(engine).complete(std::move(pyramid), commands);
  if (!commands.empty()) engine.backend().submit(commands);
  return pyramid;
}

}  // namespace cameo
