// A person's pose, as the tracker finds it and as the metadata carries it.
#pragma once

#include <array>
#include <cstdint>

namespace cameo {

inline constexpr int kLandmarks = 33;
inline constexpr int kMaxPoses = 16;

// x and y are fractions of the frame, and z is on the scale of x. The world is in metres.
struct Landmark {
  float x, y, z;
  float visibility, presence;
  float world_x, world_y, world_z;
};

struct Pose {
  uint32_t id = 0;
  float score = 0;
  std::array<Landmark, kLandmarks> landmarks{};
};

}  // namespace cameo
