#include "elements/common/results/stamps.h"

#include "elements/common/results/shared_meta.h"
#include "lib/ref.h"

namespace cameo {
namespace {

// It has no tag, so every element that copies metadata keeps it. The stamp itself says which size
// and format it is for.
struct StampKind {
  using Value = vision::Stamp;
  static constexpr const char* kName = "GstCameoStampMeta";
  static constexpr const char* kTag = nullptr;
  static bool follows(const Value& /*stamp*/, GstBuffer* /*buffer*/) { return true; }
};
using StampMeta = SharedMeta<StampKind>;

}  // namespace

const vision::Stamp* stamp_on(GstBuffer* buffer) { return StampMeta::on(buffer); }

void set_stamp(GstBuffer* buffer, vision::Stamp stamp) {
  StampMeta::set(buffer, std::make_shared<const vision::Stamp>(std::move(stamp)));
}

void remove_stamp(GstBuffer* buffer) { StampMeta::set(buffer, nullptr); }

void StampRelay::pass(GstBuffer* input, const Frame& from, GstBuffer* output, const Frame& to) {
  const vision::Stamp* stamp = stamp_on(input);
  if (stamp == nullptr) return;
  const std::string name = own(gst_element_get_name(element_)).get();
  std::vector<Command> commands;
  std::vector<vision::Leg> legs =
      vision::Stamper::close(*stamp, name, stamper_.checksum(from, commands));
  const vision::FrameChecksum checksum = stamper_.checksum(to, commands);
  backend_.submit(commands);
  set_stamp(output, {std::move(legs), stamper_.record(name, checksum)});
}

}  // namespace cameo
