#include "kernels/vision/segment/segmenter.h"

#include <algorithm>
#include <bit>

#include "kernels/core/log.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/vision/common/warm_up.h"

namespace cameo::vision {
namespace {

// The selfie model is unsure of a person below the first crispness, and sure again from the second.
constexpr double kUnsure = 0.65;
constexpr double kSureAgain = 0.75;
// The pose model is only used while a frame's shots cost no more than this many selfie runs.
constexpr double kMostRuns = 6;
constexpr double kRunsPerPose = 3.5;
constexpr uint64_t kFramesBetweenTrials = 30;

double shape_of(const Model& model) {
  const Shape input = model->shape(model->input);
  return static_cast<double>(input.width) / input.height;
}

// The earlier mask's part where the picture is still. It stays below 1, so that no error lasts.
float hold_for(double smoothing) {
  constexpr double kMost = 0.97;
  return static_cast<float>(std::min(1 - (1 - smoothing) * (1 - smoothing), kMost));
}

Size blocks_of(Size mask) {
  constexpr int kBlock = 4;
  constexpr int kMostBlocks = 64;
  const int side = std::max(kBlock, divide_up(std::max(mask.width, mask.height), kMostBlocks));
  return {divide_up(mask.width, side), divide_up(mask.height, side)};
}

// Whether a mask shows so much of a person that their box need not be hidden.
bool covers(const Blocks& blocks, const Person& person) {
  const Blocks::Quality quality = blocks.quality_in(person.box);
  if (person.lost || quality.crispness < kSureAgain || quality.fill < 0.3) return false;
  return person.guessed || quality.extent.iou(person.box) > 0.8;
}

std::vector<const Person*> selected_people(const SegmentOptions& options) {
  std::vector<const Person*> people;
  for (const Person& person : options.detections->people) {
    if (options.selection == Selection::anything ||
        (options.selection == Selection::main_person && !people.empty()))
      break;
    if (!person.faint) people.push_back(&person);
  }
  return people;
}

void add_others(const SegmentOptions& options, Expected& expected) {
  expected.activity = &options.detections->activity;
  expected.without_others = options.selection == Selection::main_person;
  for (const Person& person : options.detections->people) {
    if (!person.faint && std::ranges::count(expected.people, &person) == 0)
      expected.others.push_back(&person);
  }
}

}  // namespace

Segmenter::Segmenter(Backend& backend, Models models)
    : backend_(backend),
      models_(std::move(models)),
      pyramids_(backend),
      host_memory_(allocate_host),
      device_memory_(backend.allocator()),
      nobody_(empty_mask(backend)) {}

void Segmenter::prepare(const FrameInfo& info, Orientation orientation, bool zoom) {
  const Canvas canvas{info.size, info.pixel_aspect, orientation};
  network_for(canvas, canvas.whole());
  if (zoom) {
    network_of(models_.wide);
    network_of(models_.narrow);
    if (models_.pose) landmarker();
  }
  warm_up(backend_, info, [&](const Frame& frame) {
    const SegmentOptions options{.smoothing = 1, .orientation = orientation};
    Pass pass{frame, options, canvas};
    Shot shot(fresh_tracker(canvas));
    // Smoothing starts with the second frame.
    run_selfie(pass, shot);
    run_selfie(pass, shot);
    for (std::optional<MaskNetwork>& network : networks_) {
      if (network) network->run(pass.commands);
    }
    if (zoom)
      join_masks(spare_masks(backend_, frame.size), frame.size, shot.mask->grid, pass.commands);
    backend_.submit(pass.commands);
    if (landmarker_) landmarker_->find(Sight::of(frame, Scene(frame, {})), {{1, 2}, {1, 1}}, {});
  });
  reset();
}

void Segmenter::reset() {
  shots_.clear();
  for (std::optional<MaskNetwork>& network : networks_) {
    if (network) network->reset();
  }
}

RegionTracker Segmenter::fresh_tracker(const Canvas& canvas) const {
  return {canvas, {shape_of(models_.wide), shape_of(models_.narrow)}};
}

Segmentation Segmenter::segment(const Pyramid& frame, const SegmentOptions& options) {
  const Detections* found = options.detections;
  Pass pass{frame, options, {frame.size, frame.pixel_aspect, options.orientation}};
  pass.frame = pyramids_.complete(frame, pass.commands);
  if (std::exchange(canvas_, pass.canvas) != pass.canvas || (found != nullptr && found->cut))
    reset();
  try {
    if (found == nullptr) {
      if (shots_.size() != 1 || !shots_[0].ids.empty())
        shots_.assign(1, Shot(fresh_tracker(pass.canvas)));
      shots_[0].tracker.start_scene();
      run_selfie(pass, shots_[0]);
      backend_.submit(pass.commands);
      return {*shots_[0].mask, nullptr, pass.inference};
    }
    pass.gain = found->gain;
    if (is_matting(*models_.wide) || !models_.wide->states.empty()) {
      run_whole_frame(pass);
    } else {
      plan_shots(pass);
      run_shots(pass);
    }
    const Mask mask = join(pass);
    return {mask, std::make_shared<Outline>(outline(pass)), pass.inference};
  } catch (...) {
    reset();  // Their masks may never have been written.
    throw;
  }
}

// A recurrent model must see each frame once, and always the same part of it. A matting model is
// too costly for several crops, and its faint alpha is no blob to drop.
void Segmenter::run_whole_frame(Pass& pass) {
  if (shots_.size() != 1) shots_.assign(1, Shot(fresh_tracker(pass.canvas)));
  Shot& shot = shots_[0];
  shot.expected = {selected_people(pass.options)};
  add_others(pass.options, shot.expected);
  run_selfie(pass, shot);
  read_blocks(pass, std::array{&shot});
}

void Segmenter::plan_shots(const Pass& pass) {
  const Detections& found = *pass.options.detections;
  const Selection selection = pass.options.selection;
  const std::vector<const Person*> people = selected_people(pass.options);
  const auto is_close = [](const Person* person) { return person->close && !person->weak; };
  const bool at_desk =
      std::ranges::count(people, false, &Person::weak) == 1 && selection != Selection::main_person;
  const bool tiny = Box::of(pass.canvas.size).longer_side() <= 256;
  const RegionTracker fresh = fresh_tracker(pass.canvas);
  std::vector<Shot> earlier = std::move(shots_);
  shots_ = group_into_shots(people, earlier, fresh);
  if (people.empty() ||
      (selection == Selection::everybody && std::ranges::none_of(people, is_close))) {
    const auto rest =
        std::ranges::find_if(earlier, [](const Shot& shot) { return shot.ids.empty(); });
    shots_.push_back(rest != earlier.end() ? std::move(*rest) : Shot(fresh));
    shots_.back().expected = {};
  }

  const Affine to_pixels = Affine::stretch({1, 1}, pass.canvas.size);
  for (Shot& shot : shots_) {
    Expected& expected = shot.expected;
    add_others(pass.options, expected);
    if (shot.ids.empty()) continue;
    // A mask that has found its person knows their extent better than their box does.
    Box known;
    for (const Person* person : expected.people) {
      const Box& box = person->box;
      const bool is_masked =
          (shot.extent & box.through(to_pixels)).area() > 0.5 * box.through(to_pixels).area() ||
          (person->guessed && !shot.extent.empty());
      // A close-up may reach far beyond its box, so its first crop is the whole frame.
      const double height = pass.canvas.orientation.transposed ? box.width() : box.height();
      // In a tiny frame it stays so, since the model sees every pixel as it is.
      if (person->close && (tiny || (shot.frames == 0 && (person->guessed || height > 0.8)))) {
        known = Box::of({1, 1});
      } else if (!is_masked) {
        known |= box;
      } else if (person->guessed) {
        known |= Box::around(person->head.centre(), 0, 0);
      } else {
        known |= box.grown(-0.2 * box.width(), -0.1 * box.height());
      }
    }
    // At a desk the detectors seldom run, so the crop takes in whatever arrives meanwhile.
    if (at_desk && is_close(expected.people[0])) known |= found.arrivals;
    const Crop before = shot.tracker.crop();
    if (shot.frames == 1) shot.tracker.settle();
    shot.tracker.follow(shot.extent, known.through(to_pixels));
    if (const Crop& crop = shot.tracker.crop(); crop != before) {
      CAMEO_LOG(debug, "The crop of person ", shot.ids[0], " becomes ", crop.size.width, "x",
                crop.size.height, " at ", crop.left, ",", crop.top);
    }
  }
}

void Segmenter::run_shots(Pass& pass) {
  // A shot that shows nobody is only looked at now and then.
  constexpr uint64_t kWholeFrameEvery = 4;
  constexpr uint64_t kFurnitureEvery = 60;
  std::vector<Shot*> selfies;
  for (Shot& shot : shots_) {
    if (shot.ids.size() != 1) shot.body.reset();
    const bool idle = shots_.size() > 1 && shot.extent.empty() &&
                      std::ranges::all_of(shot.expected.people, &Person::weak);
    const uint64_t every = !idle ? 1 : shot.ids.empty() ? kWholeFrameEvery : kFurnitureEvery;
    if (shot.frames++ % every != 0) continue;
    if (shot.body && shot.frames < shot.next_trial && run_pose(pass, shot, shot.body->region))
      continue;
    run_selfie(pass, shot);
    selfies.push_back(&shot);
  }
  read_blocks(pass, selfies);
  for (Shot* shot : selfies) {
    if (shot->ids.empty()) look_at_whole_frame(pass, *shot);
    if (shot->ids.size() == 1) try_pose(pass, *shot);
  }
}

void Segmenter::run_selfie(Pass& pass, Shot& shot) {
  const Crop crop = shot.tracker.crop();
  std::vector<Command>& commands = pass.commands;
  MaskNetwork& network = network_for(pass.canvas, crop);
  const SampleArea sample = network.sample(pass.frame, crop, pass.gain, commands);
  // A recurrent model smooths by itself, and one run of it cannot be repeated elsewhere.
  const bool recurrent = !network.model()->states.empty();
  const bool smooths = pass.options.smoothing > 0 && !recurrent;
  const bool continues =
      std::exchange(shot.smoothed, smooths ? std::optional(crop) : std::nullopt) == crop;
  Changes changes{nullptr, Changes::blocks_of(sample.size)};
  if (smooths) {
    if (!continues) shot.changes = device_memory_.take(changes.bytes());
    changes.buffer = shot.changes;
    commands.emplace_back(
        DetectChanges{sample.to, sample.to_offset, sample.size, changes, !continues});
  }
  const Grid output = network.run(commands);
  Grid mask = output;
  if (smooths && continues) {
    mask.buffer = device_memory_.take(mask_bytes(output.size));
    commands.emplace_back(
        TemporalFilter{output, shot.mask->grid, changes, hold_for(pass.options.smoothing), mask});
  }
  shot.mask = Mask{mask, crop.to_frame(output.size), network.foreground(pass.gain, commands)};
  if (pass.options.keep_inference && !pass.inference && !recurrent) {
    pass.inference = std::make_shared<Inference>(
        Inference{keep(pass.frame, commands), crop, pass.gain, network.model(), output,
                  backend_.device_name(), backend_.driver_name()});
  }
}

// Submits the pass's commands, and waits for the blocks of these shots' masks.
void Segmenter::read_blocks(Pass& pass, std::span<Shot* const> shots) {
  std::vector<Grid> grids;
  for (const Shot* shot : shots) {
    const Grid& mask = shot->mask->grid;
    const Size size = blocks_of(mask.size);
    // Two bilinear halvings make the mean of each block.
    const Size finer{2 * size.width, 2 * size.height};
    const Grid half{halves_.reserve(backend_, mask_bytes(finer)), finer};
    grids.push_back({device_memory_.take(mask_bytes(size)), size});
    pass.commands.emplace_back(JoinMask{mask, half, Affine::stretch(finer, mask.size), true});
    pass.commands.emplace_back(JoinMask{half, grids.back(), Affine::stretch(size, finer), true});
  }
  if (!pass.commands.empty()) backend_.submit(std::exchange(pass.commands, {}));

  const Selection selection = pass.options.selection;
  const Size frame = pass.canvas.size;
  for (size_t i = 0; i < shots.size(); ++i) {
    Shot& shot = *shots[i];
    Blocks& blocks = shot.blocks.emplace(grids[i].buffer->read_floats(), grids[i].size,
                                         Affine::stretch(grids[i].size, shot.mask->grid.size)
                                             .then(shot.mask->to_frame)
                                             .then(Affine::stretch(frame, {1, 1})));
    if (!shot.ids.empty() || selection == Selection::everybody ||
        selection == Selection::main_person) {
      blocks.keep_only(shot.expected);
    }
    shot.extent = blocks.extent().through(Affine::stretch({1, 1}, frame));
  }
}

// With no boxes to go by, the crop follows the mask, and the model itself looks for newcomers.
void Segmenter::look_at_whole_frame(Pass& pass, Shot& shot) {
  RegionTracker& tracker = shot.tracker;
  if (tracker.zoomed() && shot.extent.empty()) {
    CAMEO_LOG(debug, "Nobody is in the crop: the whole frame is segmented instead");
    tracker.give_up();
    run_selfie(pass, shot);
    read_blocks(pass, std::array{&shot});
  }
  std::optional<Box> elsewhere;
  if (tracker.wants_full_frame()) {
    Shot whole(fresh_tracker(pass.canvas));
    whole.expected = shot.expected;
    SegmentOptions once = pass.options;
    once.smoothing = 0;
    once.keep_inference = false;
    Pass look{pass.frame, once, pass.canvas, pass.gain};
    run_selfie(look, whole);
    read_blocks(look, std::array{&whole});
    elsewhere = whole.extent;
  }
  tracker.follow(shot.extent, elsewhere);
}

// Gives the shot the pose model's mask, unless that has lost the shot's person.
bool Segmenter::run_pose(Pass& pass, Shot& shot, Region region) {
  const Scene scene(pass.frame, pass.canvas.orientation);
  const Box box = shot.expected.people[0]->box.through(scene.from_fractions(pass.canvas.size));
  const std::optional<Mask> earlier =
      shot.body && pass.options.smoothing > 0 ? shot.body->mask : std::nullopt;
  const double least = shot.body ? 0.5 : 0.9;
  shot.body = landmarker().find(Sight::of(pass.frame, scene, pass.gain), region, earlier);
  if (shot.body && (shot.body->confidence() < least || !shot.body->region.is_usable() ||
                    !box.with_margin(0.05).contains(shot.body->nose()) ||
                    shot.body->region.radius() > box.longer_side())) {
    shot.body.reset();
  }
  if (!shot.body) return false;
  shot.mask = Mask{shot.body->mask->grid, shot.body->mask->to_frame.then(scene.to_frame)};
  shot.smoothed.reset();
  read_blocks(pass, std::array{&shot});
  return true;
}

// The pose model takes almost anything for a person, so it only outlines one whom the selfie model
// sees in part, or the detector clearly.
void Segmenter::try_pose(Pass& pass, Shot& shot) {
  const Detections& found = *pass.options.detections;
  if (!models_.pose || shot.frames < shot.next_trial) return;
  const Person& person = *shot.expected.people[0];
  const Scene scene(pass.frame, pass.canvas.orientation);
  const Box box = person.box.through(scene.from_fractions(pass.canvas.size));
  const Blocks::Quality selfie = shot.blocks->quality_in(person.box);
  const bool unsure = selfie.crispness < (shot.body ? kSureAgain : kUnsure) || selfie.fill < 0.15;
  const bool real = selfie.crispness > 0.25 || (person.score >= 0.5 && !person.lost);
  const bool whole_figure = !person.guessed && box.height() > 1.4 * box.width();
  if (!unsure || !real || !whole_figure) return shot.body.reset();

  if (!shot.body) {
    double runs = kRunsPerPose - 1;
    for (const Shot& each : shots_) runs += each.body ? kRunsPerPose : each.extent.empty() ? 0 : 1;
    // A frame that has had a search has cost enough.
    if ((found.searched && !found.cut) || runs > kMostRuns) return;
  }
  shot.next_trial = shot.frames + kFramesBetweenTrials;
  std::optional<Body> start = shot.body;
  if (!start)
    start = landmarker().find(Sight::of(pass.frame, scene, pass.gain), Region::around(box), {});
  if (start && start->region.is_usable() && run_pose(pass, shot, start->region)) {
    CAMEO_LOG(debug, "Person ", person.id, " gets the pose model's mask");
  }
}

// Drops the blobs that are nobody, and draws several shots into one mask.
Mask Segmenter::join(Pass& pass) {
  constexpr double kMostPixels = 640 * 360;
  const Size frame = pass.canvas.size;
  std::vector<Mask> masks;
  Box area;
  double finest = kMaxSide;
  for (const Shot& shot : shots_) {
    if (!shot.blocks || (shot.extent.empty() && shots_.size() > 1)) continue;
    Mask& mask = masks.emplace_back(*shot.mask);
    area |= Box::of(mask.grid.size).through(mask.to_frame) & Box::of(frame);
    const Affine& m = mask.to_frame;
    finest = std::min(finest, std::sqrt(std::abs(m.xx * m.yy - m.xy * m.yx)));
    if (!shot.blocks->has_dropped()) continue;
    const Size size = blocks_of(mask.grid.size);
    const Grid gate{device_memory_.take(mask_bytes(size)), size};
    shot.blocks->write_gate(gate.buffer->write_floats());
    // Smoothing goes on from the model's own mask.
    const size_t bytes = mask_bytes(mask.grid.size);
    const BufferPtr whole = std::exchange(mask.grid.buffer, device_memory_.take(bytes));
    pass.commands.emplace_back(CopyBytes{whole, 0, mask.grid.buffer, bytes});
    pass.commands.emplace_back(JoinMask{.from = gate,
                                        .to = mask.grid,
                                        .to_source = Affine::stretch(mask.grid.size, size),
                                        .multiply = true});
  }

  Mask joined = masks.size() == 1 ? masks[0] : Mask{nobody_, Affine::stretch({1, 1}, frame)};
  if (masks.size() > 1 && area.area() >= 1) {
    // An area on a coarse grid seldom changes, which lets the refiner keep its history.
    const auto snapped = [](double low, double high, int pixels) {
      const int step = round_up(divide_up(pixels, 12), 2);
      const int first = static_cast<int>(low) / step * step;
      return std::pair(first,
                       std::min(round_up(static_cast<int>(std::ceil(high)), step), pixels) - first);
    };
    const auto [left, width] = snapped(area.left, area.right, frame.width);
    const auto [top, height] = snapped(area.top, area.bottom, frame.height);
    const Crop crop{left, top, {width, height}};
    const double pixel =
        std::max(std::floor(2 * finest) / 2, std::sqrt(crop.size.area() / kMostPixels));
    const Size size = scaled_down(crop.size, 1 / pixel);
    joined = {{device_memory_.take(std::bit_ceil(mask_bytes(size))), size}, crop.to_frame(size)};
    for (Mask& mask : masks)
      mask.to_frame = mask.to_frame.then({.x0 = -1.0 * left, .y0 = -1.0 * top});
    join_masks(masks, crop.size, joined.grid, pass.commands);
  }
  if (!pass.commands.empty()) backend_.submit(pass.commands);
  return joined;
}

Outline Segmenter::outline(const Pass& pass) const {
  constexpr double kMargin = 0.04;  // Of a crop.
  Outline result{pass.options.detections};
  for (const Shot& shot : shots_) {
    if (!shot.blocks) continue;
    if (!shot.extent.empty()) shot.blocks->add_strips(kMargin, result.strips);
    for (const Person* person : shot.expected.people) {
      if (covers(*shot.blocks, *person)) result.sure.push_back(person->id);
      if (pass.options.selection == Selection::main_person) result.only = person->id;
    }
  }
  return result;
}

Landmarker& Segmenter::landmarker() {
  return landmarker_ ? *landmarker_ : landmarker_.emplace(backend_, *models_.pose);
}

MaskNetwork& Segmenter::network_for(const Canvas& canvas, const Crop& crop) {
  return network_of(canvas.is_wide(crop.size.width, crop.size.height) ? models_.wide
                                                                      : models_.narrow);
}

MaskNetwork& Segmenter::network_of(const Model& model) {
  std::optional<MaskNetwork>& network = networks_[model == models_.wide ? 0 : 1];
  return network ? *network : network.emplace(backend_, model);
}

// A frame in host memory is copied there, so that a fault in its upload shows.
Frame Segmenter::keep(const Frame& frame, std::vector<Command>& commands) {
  constexpr int kAlignment = 4;
  const bool on_device = frame.planes[0].buffer->gpu() != nullptr;
  Frame copy = (on_device ? device_memory_ : host_memory_).take_frame(frame, kAlignment);
  if (on_device) {
    commands.emplace_back(CopyFrame{frame, copy});
  } else {
    copy_rows(frame, copy);
  }
  return copy;
}

}  // namespace cameo::vision
