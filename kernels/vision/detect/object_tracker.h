// Finds and follows the objects in a stream. It decides where the detectors look, and when.
#pragma once

#include "kernels/vision/detect/tracks.h"

namespace cameo::vision {

enum class Effort {
  // The detectors get a small share of each frame's time. It is enough for masks and poses, which
  // follow people by themselves.
  sparing,
  // Each frame on which something needs it has one search.
  thorough,
};

// Any of these may change from frame to frame.
struct DetectOptions {
  Orientation orientation;
  Effort effort = Effort::sparing;
  float min_confidence = 0.3F;
};

// It keeps nothing on a back end that it needs again, so the detectors may move to another.
class ObjectTracker {
 public:
  // It follows people, and the object model's other `classes`. With no models it finds nobody, but
  // still gives the cuts and the exposure.
  explicit ObjectTracker(DetectionModels models, std::vector<int> classes = {});

  const DetectionModels& models() const { return models_; }

  // Compiles all that such frames need, which otherwise happens at its first use.
  void prepare(Detectors& detectors, const FrameInfo& info) const;
  // `seconds` have passed since the last frame. It waits for the back end.
  Detections track(Detectors& detectors, const Pyramid& frame, double seconds,
                   const DetectOptions& options);

  // Has the next frame searched in full. People keep their ids if they are where they were.
  void restart() { changes_.reset(); }
  // The same, but whoever comes next gets a new id.
  void forget_people();

 private:
  // A changed area that a search could not clear of doubt.
  struct Suspect {
    Box box;
    double seconds_left;
    bool wants_search = false;  // With a window of its own.
  };

  void search_in_full(Search& search, Effort effort) const;
  void search_where_needed(Search& search, Effort effort);
  void search_window(Search& search, const Box& window, std::span<const ChangeMap::Area> areas);
  void clear_changes(const Search& search, const Box& window,
                     std::span<const ChangeMap::Area> areas);
  std::vector<Box> known_boxes() const;
  bool is_close(const Track& track) const;
  bool is_out_of_sight(const Track& track) const;
  bool is_part(const Track& track) const;
  bool is_faint(const Track& track) const;
  std::vector<const Track*> people_by_rank();
  Detections report(const View& view, bool cut, bool searched);

  DetectionModels models_;
  Search::Wanted wanted_;
  ChangeMap changes_;
  Tracks tracks_;
  Size scene_;
  Orientation orientation_;
  std::vector<Suspect> suspects_;
  // One look at the whole picture misses people. These windows are still to follow it.
  std::vector<Box> closer_looks_;
  bool looked_closer_ = false;  // On the last frame.
  double credit_ = 0;           // In runs of the face detector.
  double change_waiting_ = 0;   // Seconds since a changed area last had the search.
  std::optional<uint32_t> main_id_;
};

}  // namespace cameo::vision
