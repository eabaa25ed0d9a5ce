// Brings a frame onto the GPU in one of the ways that need no copy by the CPU.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "elements/common/shell/engine.h"
#include "elements/common/stream/caps.h"
#include "lib/ref.h"

namespace cameo {

struct ImportRequest {
  GstElement* element;
  Engine& engine;  // A path may move it to the GPU that holds the frame.
  GstBuffer* buffer;
  const VideoInfo& info;
  uint64_t modifier;
  // A buffer on the engine's GPU with the frame's metadata, for a path that must rearrange pixels.
  std::function<Ref<GstBuffer>()> new_frame;
};

struct ImportResult {
  Ref<GstBuffer> buffer;  // Null if no path took the frame.
  const char* path = nullptr;
  std::string refusals;
};

// Returns the layouts of DMA-BUF in which the GPU can read every plane of the format.
std::vector<uint64_t> modifiers_for(Gpu& gpu, const Format& format);

// Tries each path in turn. With `images_only`, it tries just those for memory that the CPU cannot
// read. Throws if the buffer does not match its description.
ImportResult import_without_copy(const ImportRequest& request, bool images_only);

}  // namespace cameo
