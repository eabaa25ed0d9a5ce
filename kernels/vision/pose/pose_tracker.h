// Follows people from frame to frame: detects them, and then looks where each one last was.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "kernels/core/detections.h"
#include "kernels/vision/common/landmarker.h"
#include "kernels/vision/pose/head_cover.h"
#include "kernels/vision/pose/one_euro.h"
#include "kernels/vision/pose/pose_detector.h"

namespace cameo::vision {

struct Tracking {
  uint32_t max_poses = 1;
  uint32_t detect_interval = 4;  // In frames.
  double min_detection_confidence = 0.5;
  double min_tracking_confidence = 0.5;
  bool smoothing = true;
};

struct Tracked {
  std::vector<Pose> poses;   // By id.
  std::optional<Mask> mask;  // Of all of them, if the landmark model makes masks.
  bool detected = false;     // Whether the detector ran.
};

class PoseTracker {
 public:
  // Both models are compiled here, whether or not anybody is ever in view.
  PoseTracker(Backend& backend, nn::Graph detector, nn::Graph landmarker, bool masks,
              uint32_t first_id = 0);

  // Compiles all that such frames need, which otherwise happens at its first use.
  void prepare(const FrameInfo& info, const Tracking& tracking);

  // `seconds`, which is above 0, have passed since the last frame. People are looked for in the
  // upright picture, and reported in the frame as it is stored. Unless the detections are blind,
  // each pose is that of one of their people, and has that person's id.
  Tracked track(const Frame& frame, Orientation orientation, double seconds,
                const Detections& found, const Tracking& tracking);

  // Keeps the next frame from being smoothed with earlier ones, after a gap in the stream.
  void reset_filters();
  // Has people detected anew after a jump. They keep their ids if they are where they were.
  void drop_tracks();
  // Gives whoever comes next a new id, wherever they stand.
  void forget_people();

  uint32_t next_id() const { return next_id_; }

 private:
  struct Filters {
    std::array<std::array<OneEuro, 6>, kLandmarks> landmarks;
    std::array<OneEuro, 4> region;
    std::optional<std::array<float, kLandmarks>> visibility;

    void apply(Body& body, double seconds);
  };

  struct Track {
    uint32_t id;
    Body body;
    Filters filters;
    double unconfirmed = 0;  // Seconds since a detected person was last there.
  };

  // A detected person, in the Scene.
  struct Place {
    uint32_t id;
    float score;
    Box box, head;
    bool has_face, lost;

    bool holds(const Body& body) const;
  };

  struct Memory {
    uint32_t id;
    Body body;
    uint64_t frame;  // When the track was lost.
  };

  // A look at one person, past the heads of the others.
  struct Look {
    std::optional<Landmarker::Ticket> covered;
    std::optional<Landmarker::Ticket> whole;  // For the mask, if a cover would leave a hole in it.

    std::optional<Body> body(const Tracking& tracking) const;
  };

  Look look(const Sight& sight, const Region& region, const Head& own, std::span<const Head> heads,
            const std::optional<Mask>& earlier, std::vector<Command>& commands);
  // Submits a first look, and waits for it.
  std::optional<Body> find(const Sight& sight, const Region& region, const Head& own,
                           std::span<const Head> heads, const Tracking& tracking);
  void follow(const Sight& sight, const Tracking& tracking);
  void recruit(const Sight& sight, const Tracking& tracking);
  void recruit_from_boxes(const Sight& sight, const Tracking& tracking);
  bool recruit_from(const Place& place, const Sight& sight, const Tracking& tracking);
  bool start_track(std::optional<Body> body, const Tracking& tracking);
  void confirm(double seconds);
  const Place* place_of(const Body& body) const;
  bool has_pose(const Place& place) const;
  std::vector<Head> tracked_heads() const;
  bool is_tracked(const Body& body) const;
  void lose(Track track);
  uint32_t id_for(const Body& body);
  Mask joined_mask(const Scene& scene, Size frame);

  Backend& backend_;
  PoseDetector detector_;
  Landmarker landmarker_;
  HeadCover cover_;
  std::optional<Grid> nobody_;  // Only with masks.
  BufferPool joined_;

  std::vector<Track> tracks_;                 // The oldest first.
  std::optional<std::vector<Place>> places_;  // Empty while nothing detects people.
  std::map<uint32_t, uint64_t> failures_;     // The frame of each person's last failed trial.
  std::vector<Memory> lost_;
  Size size_;  // Of the scene.
  Orientation orientation_;
  uint64_t frame_ = 0;
  std::optional<uint64_t> last_detection_;  // Empty when the detector is due at once.
  uint32_t next_id_;
};

}  // namespace cameo::vision
