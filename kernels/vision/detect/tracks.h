// Follows objects from frame to frame, and gives each an id. It knows no model.
#pragma once

#include "kernels/vision/detect/change_map.h"
#include "kernels/vision/detect/search.h"

namespace cameo::vision {

// How an object looked when it was last seen clearly.
struct Sighting {
  Box box;
  Appearance appearance;
  std::optional<Appearance> under_face;  // It does not depend on the detector's box.
  double age = 0;                        // In seconds.
};

// Its box and its face are those of the last match, moved along with the picture since.
struct Track : Candidate {
  uint32_t id = 0;
  Appearance appearance;
  std::optional<Sighting> clearly;
  // Seconds for which it is not yet reported, since it may be a mistake or somebody who was lost.
  double tentative = 0;
  Point velocity;            // For each frame.
  bool stirred = false;      // The picture in its box has changed since the last match.
  bool has_moved = false;    // At any time.
  bool only_hinted = false;  // Its last match was too faint to start a track.
  int misses = 0;            // Searches in a row that should have found it.
  int face_misses = 0;       // The same for its face.
  double unsearched = 0;     // Seconds since a search last saw its place,
  double unmeasured = 0;     // since its body was last found,
  double missing = 0;        // since the first of the misses,
  double absent = 0;         // and since there was last a sign of it.

  // A lost track is not reported, but waits for its object to come back.
  bool is_lost() const { return misses >= 2; }
  // Returns whether it may well be furniture: the detector was unsure, and it has never moved.
  bool is_weak() const;
  // Returns whether something may still be there that must be hidden.
  bool may_be_present() const;
};

class Tracks {
 public:
  const std::vector<Track>& all() const { return tracks_; }
  // Returns whether an object has been left without a track in this scene, for want of room.
  bool overflowed() const { return overflowed_; }

  // Moves the boxes to the latest frame, which is `seconds` after the last.
  void advance(const ChangeMap& changes, double seconds);
  // Matches what a search has found to the tracks, and starts one for each newcomer.
  void update(const Search& search, float min_confidence, const ChangeMap& changes);

  // After a cut, an id lasts only briefly, for whoever is found in the same place.
  void start_scene(const Affine& to_new_scene);
  // Gives whoever comes next a new id.
  void clear() { tracks_.clear(); }

 private:
  void move(Track& track, const ChangeMap& changes, std::span<const Box> others) const;
  void note_sighting(Track& track, const ChangeMap& changes);
  bool is_explained(const Candidate& found) const;
  bool is_occluded(const Track& track, double part = 0.4) const;
  bool is_pair(const Candidate& found) const;

  std::vector<Track> tracks_;
  uint32_t next_id_ = 0;
  bool overflowed_ = false;
  bool new_scene_ = true;
};

}  // namespace cameo::vision
