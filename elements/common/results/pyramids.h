// Lets a frame's pyramid ride on its buffer, so that a chain of elements makes it once.
#pragma once

#include "elements/common/results/needs_query.h"
#include "elements/common/shell/engine.h"
#include "kernels/vision/common/pyramid.h"

namespace cameo {

// Returns the buffer's frame, with the levels that an earlier element made of these very pixels on
// the engine's device, if there are any.
vision::Pyramid pyramid_on(GstBuffer* buffer, const Frame& frame, const Engine& engine);

// The buffer is writable.
void remove_pyramid(GstBuffer* buffer);

class PyramidSource {
 public:
  // Compiles what such frames need.
  void prepare(const Engine& engine, const FrameInfo& info);
  // Returns pyramid_on(), and makes the levels that are missing.
  vision::Pyramid find(GstBuffer* buffer, const Frame& frame, const Engine& engine);
  // Does the same for a writable buffer, and leaves the levels on it only if they are needed.
  vision::Pyramid share(GstBuffer* buffer, const Frame& frame, const Engine& engine,
                        const Needs& needs);

 private:
  vision::Pyramid complete(vision::Pyramid pyramid, const Engine& engine);

  OnBackend<vision::PyramidMaker> maker_;
};

}  // namespace cameo
