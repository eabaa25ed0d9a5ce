// The inside of Cameo's metadata. It is private to the library and the plugin of one build.
#pragma once

#include <gst/cameo/cameo.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/detections.h"
#include "kernels/core/frame.h"
#include "kernels/core/pose.h"

namespace cameo {

namespace vision {
struct Inference;
}

inline constexpr const char* kMaskMetaName = "GstCameoMaskMeta";
inline constexpr const char* kObjectMetaName = "GstCameoObjectMeta";
inline constexpr const char* kPoseMetaName = "GstCameoPoseMeta";
inline constexpr const char* kTensorMetaName = "GstCameoTensorMeta";
inline constexpr const char* kFrameMetaName = "GstCameoFrameMeta";

struct MaskRecord {
  Mask mask;
  Size frame;  // The size that `mask.to_frame` leads to.
  std::string producer;
  GstCameoFrameId source{};  // The frame that the model saw.
  uint32_t age = 0;          // How many frames ago that was, when a mask is reused on purpose.
  // Only on the frames that a checker asked for.
  std::shared_ptr<const vision::Inference> inference = nullptr;
  std::shared_ptr<const Outline> outline = nullptr;  // Only from cameosegment.
};

struct ObjectRecord {
  std::shared_ptr<const Detections> found;
  Size frame;  // The size that the boxes are fractions of.
  GstCameoFrameId source{};
  bool requested = false;  // By a cameodetect. Other elements detect for their own use.
  guint64 origin = 0;      // The key_of() the detections that these were moved or sent from.
};

struct PoseRecord {
  std::vector<Pose> poses;
  Size frame;  // The size that the landmarks are fractions of.
  GstCameoFrameId source{};
};

struct TensorRecord {
  BufferPtr values;  // Floats, and nothing else.
  std::string name;
  std::vector<int> dimensions;
  std::string producer;
  GstCameoFrameId source{};
};

struct FrameMeta {
  GstMeta meta;
  GstCameoFrameId id;
  bool passed_over;  // An element has left its results off, since the compositor was bypassed.
};

// Returns a size from the public functions. One that is too large stays so.
Size size_of(guint width, guint height);

// The number of a new stream of frames. No other stream, in any process, is likely to have it.
guint64 new_stream_id();

// Returns null if the frame has no identity yet.
FrameMeta* find_frame_meta(GstBuffer* buffer);

// Returns the frame's identity, which becomes `fresh` if it has none. The buffer is writable.
GstCameoFrameId identify_frame(GstBuffer* buffer, GstCameoFrameId fresh);

GstCameoMaskMeta* attach_mask(GstBuffer* buffer, MaskRecord record);
GstCameoPoseMeta* attach_poses(GstBuffer* buffer, PoseRecord record);
GstCameoObjectMeta* attach_objects(GstBuffer* buffer, ObjectRecord record);
GstCameoTensorMeta* attach_tensor(GstBuffer* buffer, TensorRecord record);

// Returns the metadata of this type at this place in the order of attaching, or null.
GstMeta* nth_meta(GstBuffer* buffer, GType api, guint index);
// Turns a buffer's failure into a GError.
Buffer::Fail into(GError** error);
// Returns null, with an error, if the GPU has failed.
const float* map_floats(Buffer& values, GError** error);

// These return the masks, the poses and the detections that a frame of this size can use.
std::vector<Mask> masks_on(GstBuffer* buffer, Size frame);
std::span<const Pose> poses_on(GstBuffer* buffer, Size frame);
// Of several, it is the last that could look for people. It is null if there is none.
const ObjectRecord* detections_on(GstBuffer* buffer, Size frame);

}  // namespace cameo

struct GstCameoMaskMeta {
  GstMeta meta;
  cameo::MaskRecord record;
};

struct GstCameoObjectMeta {
  GstMeta meta;
  cameo::ObjectRecord record;
};

struct GstCameoTensorMeta {
  GstMeta meta;
  cameo::TensorRecord record;
};

struct GstCameoPoseMeta {
  GstMeta meta;
  cameo::PoseRecord record;
};
