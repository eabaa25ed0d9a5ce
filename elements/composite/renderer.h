// Draws the fill and the key into buffers, on one back end.
#pragma once

#include "elements/common/results/stamps.h"
#include "elements/composite/picture.h"
#include "kernels/vision/composite/compositor.h"

namespace cameo {

// Fixed caps, and what they say.
struct FixedCaps {
  Ref<GstCaps> caps;
  VideoInfo info{};
};

class Renderer {
 public:
  struct Request {
    GstBuffer* input;
    vision::Pyramid frame;
    Orientation orientation;
    vision::People people;
    vision::Effect effect;
    PicturePtr background;
    bool keyed;
  };

  Renderer(Backend& backend, GstElement* element, const FixedCaps& input, const FixedCaps& output)
      : backend_(backend),
        input_(input),
        output_(output),
        compositor_(backend),
        stamps_(backend, element) {}

  // Compiles what frames with this effect need. They have masks, or else a key like the input.
  void prepare(const vision::Effect& effect, bool from_key, bool keyed,
               const PicturePtr& background);

  // Writes the fill, and returns the key if the request has one. Both get the input's metadata.
  // The fill may be the input itself, if the request's frame is mapped for writing.
  Ref<GstBuffer> render(const Request& request, GstBuffer* fill);

 private:
  // Frames besides the fill, on the back end's device.
  struct Pool {
    Ref<GstCaps> caps;
    Ref<GstBufferPool> frames;
  };

  Ref<GstBuffer> frame_from(Pool& pool, const FixedCaps& stream) const;
  void set_background(const PicturePtr& picture, const Orientation& orientation);

  Backend& backend_;
  const FixedCaps& input_;
  const FixedCaps& output_;
  PicturePtr given_;   // The background,
  PicturePtr stored_;  // and the same as the compositor has it.
  vision::Compositor compositor_;
  StampRelay stamps_;
  Pool keys_;
  Pool steps_;
  std::optional<std::pair<FrameInfo, FrameInfo>> prepared_;  // For this input and output.
};

}  // namespace cameo
