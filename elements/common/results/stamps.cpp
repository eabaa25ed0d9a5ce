#include "elements/common/results/stamps.h"

#include "lib/ref.h"

namespace cameo {
namespace {

using SharedStamp = std::shared_ptr<const vision::Stamp>;

struct StampMeta {
  GstMeta meta;
  SharedStamp stamp;
};

void attach(GstBuffer* buffer, SharedStamp stamp);

// It has no tags, so every element that copies metadata keeps it. The stamp itself says which size
// and format it is for.
const GstMetaInfo* stamp_info() {
  static const GstMetaInfo* const kInfo = [] {
    const gchar* no_tags[] = {nullptr};
    return gst_meta_register(
        gst_meta_api_type_register("GstCameoStampMetaAPI", no_tags), "GstCameoStampMeta",
        sizeof(StampMeta),
        [](GstMeta* meta, gpointer /*params*/, GstBuffer* /*buffer*/) -> gboolean {
          std::construct_at(&reinterpret_cast<StampMeta*>(meta)->stamp);
          return TRUE;
        },
        [](GstMeta* meta, GstBuffer* /*buffer*/) {
          std::destroy_at(&reinterpret_cast<StampMeta*>(meta)->stamp);
        },
        [](GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark /*type*/,
           gpointer /*data*/) -> gboolean {
          attach(to, reinterpret_cast<StampMeta*>(meta)->stamp);
          return TRUE;
        });
  }();
  return kInfo;
}

StampMeta* find(GstBuffer* buffer) {
  return reinterpret_cast<StampMeta*>(gst_buffer_get_meta(buffer, stamp_info()->api));
}

void attach(GstBuffer* buffer, SharedStamp stamp) {
  StampMeta* meta = find(buffer);
  if (meta == nullptr) {
    meta = reinterpret_cast<StampMeta*>(gst_buffer_add_meta(buffer, stamp_info(), nullptr));
  }
  meta->stamp = std::move(stamp);
}

}  // namespace

const vision::Stamp* stamp_on(GstBuffer* buffer) {
  const StampMeta* meta = find(buffer);
  return meta != nullptr ? meta->stamp.get() : nullptr;
}

void set_stamp(GstBuffer* buffer, vision::Stamp stamp) {
  attach(buffer, std::make_shared<const vision::Stamp>(std::move(stamp)));
}

void remove_stamp(GstBuffer* buffer) {
  if (StampMeta* meta = find(buffer)) gst_buffer_remove_meta(buffer, &meta->meta);
}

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
