// cameoimport: puts frames on the GPU once for a whole chain, without a copy where it can.
#include <optional>

#include "elements/common/memory/buffers.h"
#include "elements/common/memory/frame_maker.h"
#include "elements/common/memory/memory_caps.h"
#include "elements/common/shell/filter.h"
#include "elements/common/shell/log.h"
#include "elements/elements.h"
#include "elements/import/paths.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

enum class ImportMode { automatic, zero_copy, copy };

struct ImportSettings : EngineSettings {
  ImportMode mode = ImportMode::automatic;

  bool is_only_for_gpus() const { return mode == ImportMode::zero_copy; }
};

struct ImportState {
  ImportMode mode = ImportMode::automatic;
  MemoryKind kind = MemoryKind::system;
  uint64_t modifier = kLinearModifier;
  std::optional<FrameMaker> frames;
  Downstream downstream;
  bool has_copied = false;
  std::string_view path;  // Of the latest frame.
};

class Import : public Filter<Import, ImportSettings, ImportState> {
 public:
  static constexpr const char* kTypeName = "GstCameoImport";

  static void describe(PropertyTable<Settings>& table) {
    static constexpr GEnumValue kModes[] = {
        {static_cast<int>(ImportMode::automatic), "Copy only what cannot be imported", "auto"},
        {static_cast<int>(ImportMode::zero_copy), "An error rather than a copy", "zero-copy"},
        {static_cast<int>(ImportMode::copy), "Copy every frame", "copy"},
        {}};
    describe_engine(table);
    table.choice("mode", "Whether frames may be copied", &Settings::mode, "GstCameoImportMode",
                 kModes, Change::at_start);
  }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo importer", "Filter/Video/Uploader",
                    "Puts frames on the GPU, without a copy where it can");
    add_pad_template(klass, GST_PAD_SINK, memory_template_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    bind_filter(klass);
    bind_convert(klass);
    using Self = Shell<Import>;
    Self::bind<&Import::transform_caps, nullptr>(klass->transform_caps);
    Self::bind<&Import::decide_allocation>(klass->decide_allocation);
    Self::bind<&Import::propose_allocation>(klass->propose_allocation);
  }

  explicit Import(GstBaseTransform* base) : Filter(base) {
    // The base class would offer system memory first, and a decoder would then download its frames.
    gst_base_transform_set_prefer_passthrough(base, FALSE);
    for (const char* name : {"zero-copy", "copied", "repacked"}) stats().add(name, 0);
    for (const char* name : {"path", "reason"}) stats().set(name, "");
  }

  static std::unique_ptr<ImportState> create_state(const Settings& chosen) {
    return std::make_unique<ImportState>(ImportState{chosen.mode});
  }

 private:
  friend Filter;

  GstCaps* transform_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter) {
    if (direction == GST_PAD_SINK) return filtered(to_plain_caps(caps), filter).release();
    // Before DMA_DRM, caps cannot tell a tiled DMA-BUF from a linear one, so those come last.
    std::vector kinds{MemoryKind::dma_drm, MemoryKind::vulkan_image, MemoryKind::system,
                      MemoryKind::dma_buf};
    const auto gpu = engine().gpu();
    if (!gpu)
      kinds = {MemoryKind::system, MemoryKind::vulkan_image, MemoryKind::dma_drm,
               MemoryKind::dma_buf};
    if (settings().backend == BackendChoice::cpu) std::erase(kinds, MemoryKind::vulkan_image);
    const Modifiers modifiers = [&](const Format& format) { return modifiers_for(*gpu, format); };
    return filtered(to_memory_caps(caps, kinds, gpu ? modifiers : nullptr), filter).release();
  }

  bool set_caps(GstCaps* input, GstCaps* output) {
    state().kind = memory_kind(input);
    state().modifier = drm_modifier(input);
    state().frames.emplace(engine(), own(gst_caps_ref(output)));
    return true;
  }

  bool decide_allocation(GstQuery* query) {
    state().downstream = decline_pools(query);
    return true;
  }

  // Without a GPU the element is not there, as far as its neighbours can tell.
  bool transparent() {
    return !engine().gpu() && state().mode != ImportMode::copy &&
           state().kind == MemoryKind::system;
  }

  bool propose_allocation(GstQuery* /*decided*/, GstQuery* query) {
    if (transparent()) return gst_pad_peer_query(base()->srcpad, query);
    // Some crops need a copy, which upstream can make straight into the pool.
    if (state().mode == ImportMode::zero_copy) {
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    } else {
      accept_any_layout(query);
    }
    const bool copies = state().mode == ImportMode::copy;
    propose_pool(element(), query, copies ? nullptr : engine().gpu(),
                 copies ? 1 : std::max(state().downstream.held, 1U));
    return true;
  }

  Ref<GstBuffer> convert(GstBuffer* input) {
    FrameMaker& frames = *state().frames;
    const bool must_copy = state().mode == ImportMode::copy;
    const uint64_t modifier =
        state().kind == MemoryKind::dma_buf && state().modifier == kLinearModifier
            ? unnamed_modifier(input)
            : state().modifier;
    const bool cpu_can_read =
        state().kind != MemoryKind::vulkan_image && modifier == kLinearModifier;
    if (must_copy && cpu_can_read) return copy_by_cpu(input, "mode=copy");

    ImportResult result = import_without_copy(
        {element(), engine(), input, frames.info(), modifier, [&] { return frames.blank(input); }},
        must_copy);
    if (result.buffer && must_copy)
      return copied(std::move(result.buffer), result.path, "mode=copy");
    if (result.buffer) {
      stats().add("zero-copy", 1);
      return passed(std::move(result.buffer), result.path);
    }

    if (!engine().gpu() && modifier != kLinearModifier) {
      throw Error(Fault::frame,
                  "A frame is a DMA-BUF in tiles, which the CPU would misread. Make the source "
                  "send linear frames, which the CPU can read, as with the caps video/x-raw.");
    }
    if (!engine().gpu()) {
      const bool on_purpose = engine().settings().backend == BackendChoice::cpu;
      if (cpu_can_read && (on_purpose || state().mode == ImportMode::automatic)) {
        layout_of(input, frames.info());
        return passed(own(gst_buffer_ref(input)), "pass");
      }
      throw Error(
          Fault::settings, "The frames cannot be imported, because ",
          on_purpose ? "backend=cpu" : "there is no hardware Vulkan device",
          ". Set backend=vulkan, which also takes a software driver, or mode=auto with frames "
          "that the CPU can read.");
    }
    if (result.refusals.empty())
      result.refusals = "its memory is not of the kind that its caps name";
    if (!cpu_can_read) {
      throw Error(Fault::frame, "A frame can be neither imported nor copied (", result.refusals,
                  "). Make the source send linear frames, as with the caps video/x-raw.");
    }
    if (state().mode == ImportMode::zero_copy) {
      throw Error(
          Fault::frame, "mode=zero-copy, but a frame cannot be imported without a copy (",
          result.refusals,
          "). Let the source use this element's pool, which a tee between them prevents, give it "
          "page-aligned or DMA-BUF memory, or set mode=auto.");
    }
    return copy_by_cpu(input, result.refusals);
  }

  void note_path(const char* path) {
    if (std::exchange(state().path, path) != path) CAMEO_LOG(info, "Frames take the path ", path);
    stats().set("path", path);
  }

  Ref<GstBuffer> copy_by_cpu(GstBuffer* input, const std::string& reason) {
    Ref<GstBuffer> buffer = state().frames->copy(input);
    if (engine().gpu()) stats().counters()->upload_bytes += gst_buffer_get_size(buffer.get());
    return copied(std::move(buffer), "copy", reason);
  }

  Ref<GstBuffer> copied(Ref<GstBuffer> buffer, const char* path, const std::string& reason) {
    if (!std::exchange(state().has_copied, true)) {
      CAMEO_LOG(warning, "Copying frames (", reason, ")");
    }
    stats().add("copied", 1);
    note_path(path);
    stats().set("reason", reason);
    return buffer;
  }

  Ref<GstBuffer> passed(Ref<GstBuffer> buffer, const char* path) {
    note_path(path);
    FrameMaker& frames = *state().frames;
    // The caps are plain from here on, and a stock element maps a frame only in their format.
    if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer.get());
        meta != nullptr && meta->format != frames.info().gst.finfo->format) {
      buffer = share_frame(buffer.get());
      gst_buffer_get_video_meta(buffer.get())->format = frames.info().gst.finfo->format;
    }
    if (transparent() || state().downstream.can_read(buffer.get(), frames.info())) {
      return buffer;
    }
    stats().add("repacked", 1);
    return frames.repack(buffer.get());
  }
};

}  // namespace

GType import_type() { return Shell<Import>::type(); }

}  // namespace cameo
