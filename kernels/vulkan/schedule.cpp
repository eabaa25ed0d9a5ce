#include "kernels/vulkan/schedule.h"

namespace cameo::vulkan {
namespace {

constexpr size_t kNever = SIZE_MAX;

Layer without_weights(const Layer& layer) {
  const Wiring& wiring = layer;
  if (const auto* conv = std::get_if<Conv>(&layer.op)) return {wiring, Conv{conv->window}};
  if (const auto* conv = std::get_if<Depthwise>(&layer.op))
    return {wiring, Depthwise{conv->window}};
  return layer;
}

// In layers of the plan.
struct Life {
  size_t written = kNever;      // For the first time.
  size_t overwritten = kNever;  // By another tensor.
  size_t read = 0;              // For the last time, now that layers wait for their partners.
};

std::vector<Life> lives_of(const Plan& plan, const std::vector<Step>& steps) {
  std::vector<Life> lives(plan.tensors.size());
  std::vector<int> intact;
  for (size_t index = 0; index < plan.layers.size(); ++index) {
    const int output = plan.layers[index].output;
    if (lives[output].written != kNever) continue;
    const Tensor& out = plan.tensors[output];
    std::erase_if(intact, [&](int other) {
      const Tensor& old = plan.tensors[other];
      const bool hit =
          old.offset < out.offset + out.bytes() && out.offset < old.offset + old.bytes();
      if (hit) lives[other].overwritten = index;
      return hit;
    });
    lives[output].written = index;
    intact.push_back(output);
  }
  for (const Step& step : steps) {
    for (const size_t layer : {step.layer, step.partner}) {
      for (const int tensor : plan.layers[layer].reads()) {
        if (tensor != kNoTensor) lives[tensor].read = step.last();
      }
    }
  }
  return lives;
}

// A tensor takes the first place there that is free and large enough.
void move_to_annex(Plan& plan, const std::vector<Life>& lives) {
  struct Place {
    size_t offset, bytes, busy_until;
  };
  std::vector<Place> places;
  for (size_t index = 0; index < plan.layers.size(); ++index) {
    const Life& life = lives[plan.layers[index].output];
    if (life.written != index || life.read < life.overwritten) continue;
    Tensor& tensor = plan.tensors[plan.layers[index].output];
    auto place = std::ranges::find_if(places, [&](const Place& each) {
      return each.busy_until < index && each.bytes >= tensor.bytes();
    });
    if (place == places.end()) {
      place = places.insert(place, {round_up(plan.arena_bytes, kTensorAlignment), tensor.bytes()});
      plan.arena_bytes = place->offset + place->bytes;
    }
    place->busy_until = life.read;
    tensor.offset = place->offset;
  }
}

// Those that an epilogue writes and only arithmetic reads.
std::vector<bool> may_be_halves(const Plan& plan) {
  std::vector<bool> read(plan.tensors.size());
  std::vector<bool> copied(plan.tensors.size());
  for (const Layer& layer : plan.layers) {
    for (const int tensor : layer.reads()) {
      if (tensor != kNoTensor)
        (std::holds_alternative<Copy>(layer.op) ? copied : read)[tensor] = true;
    }
  }
  std::vector<bool> halves(plan.tensors.size());
  for (const Layer& layer : plan.layers) {
    halves[layer.output] = has_epilogue(layer) && read[layer.output] && !copied[layer.output];
  }
  return halves;
}

}  // namespace

Schedule::Schedule(const Plan& given, Precision wanted)
    : plan{given.tensors, {}, given.arena_bytes},
      steps(fuse(given)),
      storage(given.tensors.size(), Storage::single),
      precision(wanted) {
  for (const Layer& layer : given.layers) plan.layers.push_back(without_weights(layer));
  const std::vector<Life> lives = lives_of(plan, steps);
  move_to_annex(plan, lives);

  const auto is_visible = [&](size_t tensor) { return lives[tensor].overwritten == kNever; };
  if (precision == Precision::fp16) {
    const std::vector<bool> halves = may_be_halves(plan);
    for (size_t tensor = 0; tensor < halves.size(); ++tensor) {
      if (halves[tensor]) storage[tensor] = is_visible(tensor) ? Storage::rounded : Storage::half;
    }
  }
  for (const Step& step : steps) {
    if (step.fusion == Fusion::none) continue;
    const int between = plan.layers[step.first()].output;
    storage[between] = is_visible(between) ? Storage::single : Storage::none;
  }
}

}  // namespace cameo::vulkan
