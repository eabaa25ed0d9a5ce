#include "kernels/vision/check/finding.h"

#include <array>

#include "kernels/core/error.h"

namespace cameo::vision {

std::span<const KindInfo> all_kinds() {
  static constexpr std::array<KindInfo, 20> kKinds{{
      {"pts-missing", "A frame has no timestamp", true, true},
      {"pts-backward", "A timestamp goes back", true, true},
      {"pts-duplicate", "A timestamp is repeated", true, true},
      {"gap", "Frames are lost", true, false},
      {"rate-drift", "Timestamps drift from the frame rate", false, false},
      {"clock-drift", "A live source drifts from the pipeline's clock", false, false},
      {"av-drift", "Audio drifts from the video", false, false},
      {"mask-lag", "A mask or pose belongs to another frame", false, true},
      {"stream-offset", "Two videos have slipped apart", false, false},
      {"timecode-jump", "The timecode jumps", true, false},
      {"freeze", "The picture is frozen", false, false},
      {"black", "The picture is black", false, false},
      {"illegal-value", "Codes are outside the total range, or have padding bits", false, true},
      {"out-of-gamut", "Colours are outside the preferred range of EBU R 103", false, true},
      {"pixel-drift", "Pixels have changed since they were stamped", false, true},
      {"mask-offset", "A mask is shifted against the CPU's", false, false},
      {"mask-mismatch", "A mask differs from the CPU's", false, false},
      {"mask-invalid", "A mask has values that are not between 0 and 1", false, true},
      {"mask-empty", "A mask is empty although a person was found", false, true},
      {"pose-invalid", "A pose has impossible values", false, true},
  }};
  static_assert(kKinds.size() == static_cast<size_t>(Kind::pose_invalid) + 1);
  return kKinds;
}

std::string counted(int64_t count, const char* noun) {
  return text(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace cameo::vision
