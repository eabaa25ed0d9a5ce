#include "kernels/nn/tflite/metadata.h"

#include "kernels/nn/tflite/metadata_generated.h"

namespace cameo::nn {
namespace {

namespace metadata = tflite::metadata;

StatedRange range_of(const metadata::Normalisation& normalisation) {
  const size_t means = count_of(normalisation.means());
  const size_t deviations = count_of(normalisation.deviations());
  const size_t count = std::max(means, deviations);
  if (count == 0 || count > 4 || (means != 1 && means != count) ||
      (deviations != 1 && deviations != count)) {
    return {.damaged = true};
  }
  StatedRange range;
  for (size_t c = 0; c < count; ++c) {
    const float mean = normalisation.means()->Get(c % means);
    const float deviation = normalisation.deviations()->Get(c % deviations);
    const Bounds bounds{-mean / deviation, (UINT8_MAX - mean) / deviation};
    if (!std::isnormal(bounds.high - bounds.low) || deviation < 0) return {.damaged = true};
    range.channels.push_back(bounds);
  }
  return range;
}

StatedRange range_in(const flatbuffers::Vector<uint8_t>& stored) {
  // A buffer's bytes may lie at any address, and the copy is aligned.
  const std::vector<uint8_t> bytes(stored.data(), stored.data() + stored.size());
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (!metadata::VerifyModelBuffer(verifier)) return {.damaged = true};
  const auto* subgraphs = metadata::GetModel(bytes.data())->subgraphs();
  if (count_of(subgraphs) == 0 || count_of(subgraphs->Get(0)->inputs()) == 0) return {};
  const auto* steps = subgraphs->Get(0)->inputs()->Get(0)->steps();
  for (size_t i = 0; i < count_of(steps); ++i) {
    if (const auto* found = steps->Get(i)->options_as_Normalisation()) return range_of(*found);
  }
  return {};
}

}  // namespace

StatedRange stated_range(const tflite::Model& model) {
  for (size_t i = 0; i < count_of(model.metadata()); ++i) {
    const tflite::NamedBuffer& entry = *model.metadata()->Get(i);
    if (flatbuffers::GetString(entry.name()) != "TFLITE_METADATA") continue;
    if (entry.buffer() >= count_of(model.buffers())) return {.damaged = true};
    const auto* bytes = model.buffers()->Get(entry.buffer())->data();
    return count_of(bytes) > 0 ? range_in(*bytes) : StatedRange{};
  }
  return {};
}

}  // namespace cameo::nn
