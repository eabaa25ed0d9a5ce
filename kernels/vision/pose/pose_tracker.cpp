#include "kernels/vision/pose/pose_tracker.h"

#include <algorithm>

#include "kernels/core/log.h"
#include "kernels/vision/common/masks.h"
#include "kernels/vision/common/warm_up.h"

namespace cameo::vision {
namespace {

constexpr int kNose = 0;
constexpr int kLeftShoulder = 11;
constexpr int kRightShoulder = 12;

// How long a lost person's id waits for them, in frames.
constexpr uint64_t kMemoryFrames = 15;

Point neck_of(const Body& body) {
  const Landmark& left = body.landmarks[kLeftShoulder];
  const Landmark& right = body.landmarks[kRightShoulder];
  return {(left.x + right.x) / 2, (left.y + right.y) / 2};
}

// How far apart two bodies are, in lengths of a neck. The head and the shoulders are the only parts
// that the model needs in view, so two looks at one person agree there even if they differ
// elsewhere.
double separation(const Body& a, const Body& b) {
  constexpr double kLeastNeck = 0.2;  // Of the body's radius, for a head that is bowed.
  const auto neck = [](const Body& body) {
    return std::max(distance(body.nose(), neck_of(body)), kLeastNeck * body.region.radius());
  };
  return (distance(a.nose(), b.nose()) + distance(neck_of(a), neck_of(b))) / (neck(a) + neck(b));
}

constexpr double kSameBody = 0.6;
constexpr double kSamePlace = 2;

Head head_of(const Body& body) { return {body.nose(), body.region}; }

Pose pose_of(uint32_t id, const Body& body, const Scene& scene, Orientation orientation,
             Size frame) {
  const Affine turn = orientation.to_stored({});
  const auto width = static_cast<float>(orientation.turn(scene.size).width);
  Pose pose{id, body.score, body.landmarks};
  for (Landmark& landmark : pose.landmarks) {
    const Point pixel = scene.to_frame({landmark.x, landmark.y});
    const Point metres = turn({landmark.world_x, landmark.world_y});
    landmark.x = static_cast<float>(pixel.x) / frame.width;
    landmark.y = static_cast<float>(pixel.y) / frame.height;
    landmark.z /= width;
    landmark.world_x = static_cast<float>(metres.x);
    landmark.world_y = static_cast<float>(metres.y);
  }
  return pose;
}

}  // namespace

// The tunings are MediaPipe's.
void PoseTracker::Filters::apply(Body& body, double seconds) {
  constexpr OneEuro::Tuning kImage{0.05, 80};
  constexpr OneEuro::Tuning kRegion{0.01, 10};
  constexpr OneEuro::Tuning kWorld{0.1, 40};
  constexpr float kNewVisibility = 0.1F;

  const double size = 2 * body.region.radius();
  auto* filter = region.data();
  for (double* value :
       {&body.region.hips.x, &body.region.hips.y, &body.region.rim.x, &body.region.rim.y}) {
    *value = (*filter++)(*value, seconds, kRegion, size);
  }
  std::array<float, kLandmarks> seen{};
  for (int index = 0; index < kLandmarks; ++index) {
    Landmark& point = body.landmarks[index];
    filter = landmarks[index].data();
    for (float* value : {&point.x, &point.y, &point.z})
      *value = (*filter++)(*value, seconds, kImage, size);
    for (float* value : {&point.world_x, &point.world_y, &point.world_z})
      *value = (*filter++)(*value, seconds, kWorld);
    if (visibility)
      point.visibility = std::lerp((*visibility)[index], point.visibility, kNewVisibility);
    seen[index] = point.visibility;
  }
  visibility = seen;
}

PoseTracker::PoseTracker(Backend& backend, nn::Graph detector, nn::Graph landmarker, bool masks,
                         uint32_t first_id)
    : backend_(backend),
      detector_(backend, std::move(detector)),
      landmarker_(backend, std::move(landmarker)),
      cover_(backend),
      joined_(backend.allocator()),
      next_id_(first_id) {
  if (masks) nobody_ = empty_mask(backend);
}

void PoseTracker::prepare(const FrameInfo& info, const Tracking& tracking) {
  warm_up(backend_, info, [&](const Frame& frame) {
    const Sight sight = Sight::of(frame, Scene(frame, {}));
    const Region region{{1, 2}, {1, 1}};
    const std::array masks = spare_masks(backend_, frame.size);
    detector_.detect(sight, Box::of(sight.size), 1);
    landmarker_.find(sight, region, masks[0]);
    if (tracking.max_poses == 1) return;
    std::vector<Command> commands;
    cover_.apply(sight, region, {region.rim, region}, std::array{Head(region.hips, region)},
                 commands);
    if (nobody_) join_masks(masks, frame.size, empty_mask(backend_), commands);
    backend_.submit(commands);
  });
}

Tracked PoseTracker::track(const Frame& frame, Orientation orientation, double seconds,
                           const Detections& found, const Tracking& tracking) {
  ++frame_;
  const Scene scene(frame, orientation);
  if (std::exchange(orientation_, orientation) != orientation) drop_tracks();
  if (scene.size != size_) {
    // People stay where they were in the picture.
    drop_tracks();
    const Affine scale = size_.area() > 0 ? Affine::stretch(size_, scene.size) : Affine{};
    for (Memory& memory : lost_) {
      memory.body.region = {scale(memory.body.region.hips), scale(memory.body.region.rim)};
      for (Landmark& landmark : memory.body.landmarks) {
        landmark.x *= scale.xx;
        landmark.y *= scale.yy;
      }
    }
    size_ = scene.size;
  }
  if (!tracking.smoothing) reset_filters();
  std::erase_if(lost_, [&](const Memory& memory) { return frame_ - memory.frame > kMemoryFrames; });

  Tracked people;
  const Sight sight = Sight::of(frame, scene, found.gain);
  places_.reset();
  if (found.blind.empty()) {
    const Affine to_scene = scene.from_fractions(frame.size);
    places_.emplace();
    for (const Person& each : found.people) {
      places_->push_back({each.id, each.score, each.box.through(to_scene),
                          each.head.through(to_scene), each.has_face, each.lost || each.faint});
    }
  }
  follow(sight, tracking);
  confirm(seconds);
  const auto waits = [&](const Place& place) { return !place.lost && !has_pose(place); };
  if (found.cut) last_detection_.reset();
  if (tracks_.size() < tracking.max_poses && (!places_ || std::ranges::any_of(*places_, waits)) &&
      (!last_detection_ || frame_ - *last_detection_ >= tracking.detect_interval)) {
    if (found.cut) failures_.clear();
    recruit(sight, tracking);
    recruit_from_boxes(sight, tracking);
    last_detection_ = frame_;
    people.detected = true;
  }
  for (Track& track : tracks_) {
    track.filters.apply(track.body, seconds);
    people.poses.push_back(pose_of(track.id, track.body, scene, orientation, frame.size));
  }
  std::sort(people.poses.begin(), people.poses.end(),
            [](const Pose& a, const Pose& b) { return a.id < b.id; });
  if (nobody_) people.mask = joined_mask(scene, frame.size);
  return people;
}

PoseTracker::Look PoseTracker::look(const Sight& sight, const Region& region, const Head& own,
                                    std::span<const Head> heads, const std::optional<Mask>& earlier,
                                    std::vector<Command>& commands) {
  if (!region.is_usable()) return {};
  const Sight covered = cover_.apply(sight, region, own, heads, commands);
  Look result{landmarker_.look(covered, region, earlier, commands)};
  if (nobody_ && covered.frame.planes[0].buffer != sight.frame.planes[0].buffer)
    result.whole = landmarker_.look(sight, region, earlier, commands);
  return result;
}

std::optional<Body> PoseTracker::Look::body(const Tracking& tracking) const {
  std::optional<Body> found = covered ? covered->body() : std::nullopt;
  if (!found || !found->region.is_usable() ||
      found->confidence() < tracking.min_tracking_confidence)
    return std::nullopt;
  if (auto uncovered = whole ? whole->body() : std::nullopt)
    found->mask = std::move(uncovered->mask);
  return found;
}

std::optional<Body> PoseTracker::find(const Sight& sight, const Region& region, const Head& own,
                                      std::span<const Head> heads, const Tracking& tracking) {
  std::vector<Command> commands;
  const Look first = look(sight, region, own, heads, std::nullopt, commands);
  if (!commands.empty()) backend_.submit(commands);
  return first.body(tracking);
}

// Everybody is in one submission. Of two tracks that have come to one body, the one that moved less
// keeps it.
void PoseTracker::follow(const Sight& sight, const Tracking& tracking) {
  struct Step {
    Track track;
    Body body;
    double moved;
  };
  std::vector<Step> steps;
  const std::vector<Head> heads = tracked_heads();
  std::vector<Command> commands;
  std::vector<Look> looks;
  looks.reserve(tracks_.size());
  for (const Track& track : tracks_)
    looks.push_back(
        look(sight, track.body.region, head_of(track.body), heads, track.body.mask, commands));
  if (!commands.empty()) backend_.submit(commands);
  auto next = looks.begin();
  for (Track& track : std::exchange(tracks_, {})) {
    std::optional<Body> body = next++->body(tracking);
    if (body && steps.size() < tracking.max_poses) {
      const double moved = separation(track.body, *body);
      steps.push_back({std::move(track), std::move(*body), moved});
    } else {
      lose(std::move(track));
    }
  }
  std::vector<bool> beaten(steps.size());
  for (size_t older = 0; older < steps.size(); ++older) {
    for (size_t newer = older + 1; newer < steps.size() && !beaten[older]; ++newer) {
      if (beaten[newer] || separation(steps[older].body, steps[newer].body) >= kSameBody) continue;
      beaten[steps[older].moved > steps[newer].moved + kSameBody / 2 ? older : newer] = true;
    }
  }
  for (size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    if (beaten[index]) {
      lose(std::move(step.track));
    } else {
      step.track.body = std::move(step.body);
      tracks_.push_back(std::move(step.track));
    }
  }
}

void PoseTracker::recruit(const Sight& sight, const Tracking& tracking) {
  // A low threshold gives hundreds of candidates, and each costs an inference.
  int tries = 2 * kMaxPoses;
  const std::vector<Detection> found =
      detector_.detect(sight, Box::of(sight.size), tracking.min_detection_confidence);
  CAMEO_LOG(debug, "The detector finds ", found.size(), " people, and ", tracks_.size(),
            " are tracked");
  for (const Detection& detection : found) {
    if (tracks_.size() >= tracking.max_poses || tries-- == 0) break;
    const Region& region = detection.region;
    const Head own{detection.face, region};
    std::vector<Head> heads = tracked_heads();
    if (std::any_of(heads.begin(), heads.end(), [&](const Head& head) {
          return distance(head.centre, own.centre) < std::min(head.radius, own.radius);
        }))
      continue;
    for (size_t i = 0; i < std::min<size_t>(found.size(), tracking.max_poses); ++i) {
      heads.emplace_back(found[i].face, found[i].region);
    }
    const auto is_there = [&](const Place& place) {
      return place.box.with_margin(0.1).contains(own.centre);
    };
    if (places_ && std::ranges::none_of(*places_, is_there)) continue;
    start_track(find(sight, region, own, heads, tracking), tracking);
  }
}

// In the whole frame that detector sees only large faces, so everybody else gets a closer look.
void PoseTracker::recruit_from_boxes(const Sight& sight, const Tracking& tracking) {
  constexpr uint64_t kIntervalsAfterFailure = 3;
  if (!places_ || tracking.min_detection_confidence >= 1) return;
  std::erase_if(failures_, [&](const auto& failure) {
    return frame_ - failure.second >= kIntervalsAfterFailure * tracking.detect_interval;
  });
  for (const Place& place : *places_) {
    if (tracks_.size() >= tracking.max_poses) break;
    if (place.lost || has_pose(place) || failures_.contains(place.id)) continue;
    if (!recruit_from(place, sight, tracking)) failures_[place.id] = frame_;
  }
}

// It starts from the detector's region if there is one, and else from the box. The landmark model
// corrects a poor start, so it looks again at the region that it has made.
bool PoseTracker::recruit_from(const Place& place, const Sight& sight, const Tracking& tracking) {
  std::vector<Head> heads = tracked_heads();
  // Whoever is behind somebody else's head cannot be seen well enough.
  if (std::ranges::any_of(heads, [&](const Head& head) {
        return place.head.contains(head.centre) && place.has_face;
      }))
    return false;
  for (const Place& other : *places_) {
    if (other.has_face && !has_pose(other) && other.id != place.id) {
      heads.emplace_back(other.head.centre(), Region::around(other.box));
    }
  }
  const auto start_at = [&](const Region& region, Point face) {
    if (!region.is_usable()) return false;
    std::vector<Command> commands;
    const Landmarker::Ticket first = landmarker_.look(
        cover_.apply(sight, region, {face, region}, heads, commands), region, {}, commands);
    backend_.submit(commands);
    std::optional<Body> body = first.body();
    if (body) body = find(sight, body->region, head_of(*body), heads, tracking);
    return body && body->confidence() >= tracking.min_detection_confidence && place.holds(*body) &&
           (!place.has_face || place.head.contains(body->nose())) &&
           start_track(std::move(body), tracking);
  };
  const Box window = (place.box | place.head).with_margin(0.15);
  for (const Detection& each : detector_.detect(sight, window, tracking.min_detection_confidence)) {
    if (!place.head.contains(each.face)) continue;
    if (start_at(each.region, each.face)) return true;
    break;
  }
  // A box is that of a whole figure, or else of the half above the hips.
  const Box& box = place.box;
  const Region upper_half{{box.centre().x, box.bottom}, {box.centre().x, box.top}};
  return start_at(Region::around(box), place.head.centre()) ||
         start_at(upper_half, place.head.centre());
}

bool PoseTracker::start_track(std::optional<Body> body, const Tracking& tracking) {
  // A new person must have their face in the frame.
  if (!body ||
      body->confidence() * body->landmarks[kNose].presence < tracking.min_tracking_confidence ||
      is_tracked(*body)) {
    return false;
  }
  const auto has_that_head = [&](const Head& head) {
    return distance(head.centre, body->nose()) < head.radius;
  };
  if (std::ranges::any_of(tracked_heads(), has_that_head)) return false;
  const Place* place = place_of(*body);
  if (places_ && place == nullptr) return false;
  tracks_.push_back({place != nullptr ? place->id : id_for(*body), std::move(*body), {}});
  CAMEO_LOG(debug, "Person ", tracks_.back().id, " is found, with a score of ",
            tracks_.back().body.score);
  return true;
}

bool PoseTracker::Place::holds(const Body& body) const {
  return box.with_margin(0.15).contains(body.nose());
}

// Returns the person without a pose whose head is nearest, if the body can be theirs.
const PoseTracker::Place* PoseTracker::place_of(const Body& body) const {
  const Place* nearest = nullptr;
  if (!places_) return nearest;
  const auto apart = [&](const Place& place) { return distance(place.head.centre(), body.nose()); };
  for (const Place& place : *places_) {
    if (has_pose(place) || !place.holds(body)) continue;
    if (nearest == nullptr || apart(place) < apart(*nearest)) nearest = &place;
  }
  return nearest;
}

bool PoseTracker::has_pose(const Place& place) const {
  return std::ranges::count(tracks_, place.id, &Track::id) > 0;
}

// Keeps each pose with its person. Without one it lasts only while the landmark model is nearly
// certain, since it would otherwise cling to furniture.
void PoseTracker::confirm(double seconds) {
  constexpr double kGraceSeconds = 0.3;
  constexpr float kCertain = 0.98F;
  if (!places_) return;
  for (Track& track : tracks_) {
    const auto own = std::ranges::find(*places_, track.id, &Place::id);
    const Place* place =
        own != places_->end() && own->holds(track.body) ? &*own : place_of(track.body);
    if (place != nullptr) track.id = place->id;
    const bool doubtful = place == nullptr && track.body.confidence() < kCertain;
    track.unconfirmed = place != nullptr ? 0 : track.unconfirmed + (doubtful ? seconds : 0);
  }
  for (Track& track : std::exchange(tracks_, {})) {
    track.unconfirmed > kGraceSeconds ? lose(std::move(track))
                                      : tracks_.push_back(std::move(track));
  }
}

std::vector<Head> PoseTracker::tracked_heads() const {
  std::vector<Head> heads;
  heads.reserve(tracks_.size());
  for (const Track& track : tracks_) heads.push_back(head_of(track.body));
  return heads;
}

bool PoseTracker::is_tracked(const Body& body) const {
  return std::any_of(tracks_.begin(), tracks_.end(),
                     [&](const Track& track) { return separation(track.body, body) < kSameBody; });
}

void PoseTracker::lose(Track track) {
  CAMEO_LOG(debug, "Person ", track.id, " is lost");
  track.body.mask.reset();
  lost_.push_back({track.id, std::move(track.body), frame_});
  last_detection_.reset();
}

uint32_t PoseTracker::id_for(const Body& body) {
  const auto nearest =
      std::min_element(lost_.begin(), lost_.end(), [&](const Memory& a, const Memory& b) {
        return separation(a.body, body) < separation(b.body, body);
      });
  if (nearest == lost_.end() || separation(nearest->body, body) >= kSamePlace) return next_id_++;
  const uint32_t id = nearest->id;
  lost_.erase(nearest);
  return id;
}

void PoseTracker::reset_filters() {
  for (Track& track : tracks_) {
    track.filters = {};
    track.body.mask.reset();
  }
}

void PoseTracker::drop_tracks() {
  for (Track& track : std::exchange(tracks_, {})) lose(std::move(track));
  last_detection_.reset();
}

void PoseTracker::forget_people() {
  drop_tracks();
  lost_.clear();
}

Mask PoseTracker::joined_mask(const Scene& scene, Size frame) {
  std::vector<Mask> masks;
  masks.reserve(tracks_.size());
  for (const Track& track : tracks_) {
    const Mask& mask = *track.body.mask;
    masks.push_back({mask.grid, mask.to_frame.then(scene.to_frame)});
  }
  if (masks.size() == 1) return masks[0];

  Grid joined = *nobody_;
  if (!masks.empty()) {
    // A size that depends on the frame alone lets the buffers be reused.
    constexpr double kLongestSide = 1024;
    joined.size = scaled_down(frame, kLongestSide / std::max(frame.width, frame.height));
    joined.buffer = joined_.take(mask_bytes(joined.size));
    std::vector<Command> commands;
    if (!join_masks(masks, frame, joined, commands)) joined = *nobody_;
    backend_.submit(commands);
  }
  return {joined, Affine::stretch(joined.size, frame)};
}

}  // namespace cameo::vision
