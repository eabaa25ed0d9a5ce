// cameoexport: hands frames from the GPU on as system memory, DMA-BUFs or Vulkan images.
#include <optional>

#include "elements/common/memory/buffers.h"
#include "elements/common/memory/frame_maker.h"
#include "elements/common/memory/gst_vulkan.h"
#include "elements/common/memory/memory_caps.h"
#include "elements/common/shell/filter.h"
#include "elements/elements.h"
#include "elements/export/dma_buf_pool.h"
#include "lib/frame_view.h"

namespace cameo {
namespace {

enum class Memory { automatic, system, dma_buf, vulkan };

struct ExportSettings : EngineSettings {
  Memory memory = Memory::automatic;
};

struct ExportState {
  Memory requested = Memory::automatic;
  Memory memory = Memory::system;  // As negotiated.
  Ref<GstCaps> caps;               // Of the output.
  std::optional<FrameMaker> frames;
  Downstream downstream;
  std::optional<DmaBufPool> dma_bufs;
  Ref<GstBufferPool> images;
};

// kmssink and v4l2sink take DMA-BUFs under plain caps, so those come first for memory=dmabuf too.
std::vector<MemoryKind> kinds_for(const ExportSettings& settings) {
  // A build without images still links, so that its start can say what is missing.
  if (settings.memory == Memory::vulkan && has_gst_vulkan()) return {MemoryKind::vulkan_image};
  if (settings.memory == Memory::dma_buf)
    return {MemoryKind::system, MemoryKind::dma_drm, MemoryKind::dma_buf};
  if (settings.memory == Memory::system || settings.backend == BackendChoice::cpu)
    return {MemoryKind::system};
  return {MemoryKind::system, MemoryKind::vulkan_image, MemoryKind::dma_drm, MemoryKind::dma_buf};
}

// Returns whether the element that gets a pad's DMA-BUFs is sure to wait for their fences.
// Video4Linux does not, VA and GL leave it to the driver, and nothing is known of an application.
bool honours_fences(GstPad* source) {
  static constexpr std::array<std::string_view, 3> kPlugins{"cameo", "kms", "waylandsink"};
  for (auto sink = own(gst_pad_get_peer(source)); sink;) {
    const auto element = own(gst_pad_get_parent_element(sink.get()));
    GstElementFactory* factory =
        element && !GST_IS_BIN(element.get()) ? gst_element_get_factory(element.get()) : nullptr;
    const char* plugin = factory != nullptr
                             ? gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory))
                             : nullptr;
    if (plugin != nullptr && !g_str_equal(plugin, "coreelements"))
      return std::ranges::count(kPlugins, plugin) > 0;
    const std::vector<Ref<GstPad>> onward = internal_links_of(sink.get());
    sink = own(onward.size() == 1 ? gst_pad_get_peer(onward[0].get()) : nullptr);
  }
  return false;
}

// Which GPU exports is settled with the caps. That there is none is known at the start.
void require_gpu(const ExportSettings& settings) {
  constexpr const char* kNeed = "Only a GPU can export DMA-BUFs and Vulkan images. ";
  if (settings.backend == BackendChoice::cpu)
    throw Error(Fault::settings, kNeed, "Set backend=auto, or memory=system.");
  try {
    vulkan::list_devices();
  } catch (const Error& error) {
    throw Error(error.fault(), kNeed, error.what(), " On the CPU, also set memory=system.");
  }
}

class Export : public Filter<Export, ExportSettings, ExportState> {
 public:
  static constexpr const char* kTypeName = "GstCameoExport";

  static void describe(PropertyTable<Settings>& table) {
    static constexpr GEnumValue kMemories[] = {
        {static_cast<int>(Memory::automatic), "What downstream's caps ask for", "auto"},
        {static_cast<int>(Memory::system), "System memory", "system"},
        {static_cast<int>(Memory::dma_buf), "Linear DMA-BUFs", "dmabuf"},
        {static_cast<int>(Memory::vulkan), "Vulkan images", "vulkan"},
        {}};
    describe_engine(table);
    table.choice("memory", "The kind of memory that frames leave in", &Settings::memory,
                 "GstCameoExportMemory", kMemories, Change::at_start);
  }

  static void init_class(ParentClass* klass) {
    set_description(klass, "Cameo exporter", "Filter/Video/Downloader",
                    "Hands frames on as system memory, DMA-BUFs or Vulkan images");
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, memory_template_caps());
    bind_filter(klass);
    bind_convert(klass);
    using Self = Shell<Export>;
    Self::bind<&Export::transform_caps, nullptr>(klass->transform_caps);
    Self::bind<&Export::fixate_caps, nullptr>(klass->fixate_caps);
    Self::bind<&Export::decide_allocation>(klass->decide_allocation);
    Self::bind<&Export::propose_allocation>(klass->propose_allocation);
  }

  using Filter::Filter;

  std::unique_ptr<ExportState> create_state(const Settings& chosen) {
    if (chosen.memory == Memory::vulkan) require_vulkan_images();
    const bool needs_gpu = chosen.memory == Memory::dma_buf || chosen.memory == Memory::vulkan;
    if (needs_gpu && !engine().gpu()) require_gpu(chosen);
    return std::make_unique<ExportState>(ExportState{chosen.memory});
  }

 private:
  friend Filter;

  GstCaps* transform_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter) {
    const std::vector<MemoryKind> kinds = kinds_for(settings());
    if (direction == GST_PAD_SINK) return filtered(to_memory_caps(caps, kinds), filter).release();
    const auto possible = filtered(to_memory_caps(own(picture_caps()).get(), kinds), caps);
    return filtered(to_plain_caps(possible.get()), filter).release();
  }

  // Takes downstream's first choice, but system memory rather than something that would fail or
  // would need a GPU only for the export.
  GstCaps* fixate_caps(GstPadDirection direction, GstCaps* /*caps*/, GstCaps* given) {
    const auto choices = own(given);
    const auto gpu = engine().gpu();
    const auto suits = [&](MemoryKind kind) {
      if (kind == MemoryKind::system || settings().memory != Memory::automatic) return true;
      return gpu && (kind == MemoryKind::vulkan_image || DmaBufPool::is_possible_on(*gpu));
    };
    guint index = 0;
    while (direction == GST_PAD_SINK && index < gst_caps_get_size(given) &&
           !suits(memory_kind(given, index)))
      ++index;
    if (gst_caps_is_empty(given)) return gst_caps_new_empty();
    return gst_caps_fixate(gst_caps_copy_nth(given, index % gst_caps_get_size(given)));
  }

  bool set_caps(GstCaps* input, GstCaps* output) {
    ExportState& current = state();
    const MemoryKind kind = memory_kind(output);
    current.memory = kind == MemoryKind::vulkan_image ? Memory::vulkan
                     : kind != MemoryKind::system || current.requested == Memory::dma_buf
                         ? Memory::dma_buf
                         : Memory::system;
    current.caps = own(gst_caps_ref(output));
    current.frames.emplace(engine(), own(gst_caps_ref(input)));
    current.dma_bufs.reset();
    current.images.reset();
    CAMEO_LOG(info, "The output is ", current.memory == Memory::dma_buf ? "DMA-BUFs of " : "",
              to_string(output));
    // Images must be on downstream's device, wherever the frames are.
    if (current.memory == Memory::vulkan ||
        (current.memory == Memory::dma_buf && !engine().gpu())) {
      const auto gpu = open_shared_gpu(element(), engine().settings().device);
      if (gpu != engine().gpu()) engine().move_to(gpu);
    }
    return true;
  }

  bool decide_allocation(GstQuery* query) {
    state().downstream = decline_pools(query);
    state().dma_bufs.reset();
    return true;
  }

  bool propose_allocation(GstQuery* /*decided*/, GstQuery* query) {
    const bool passes_memory_on = state().memory == Memory::system;
    if (!passes_memory_on) {
      accept_any_layout(query);
    } else if (state().downstream.takes_video_meta) {
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
      if (state().downstream.takes_crop_meta)
        gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr);
    }
    propose_pool(element(), query, engine().gpu(),
                 1 + (passes_memory_on ? state().downstream.held : 0));
    return true;
  }

  Ref<GstBuffer> convert(GstBuffer* input) {
    const Frame frame = view_frame(input, state().frames->info(), Access::read);
    if (state().memory == Memory::vulkan) return to_images(input, frame);
    if (engine().follow(frame)) state().dma_bufs.reset();
    return state().memory == Memory::dma_buf ? to_dma_buf(input, frame) : to_system(input);
  }

  Ref<GstBuffer> to_system(GstBuffer* input) {
    FrameMaker& frames = *state().frames;
    Ref<GstBuffer> buffer = state().downstream.can_read(input, frames.info())
                                ? own(gst_buffer_ref(input))
                                : frames.repack(input);
    const Frame frame = view_frame(buffer.get(), frames.info(), Access::read);
    if (!frame.planes[0].buffer->gpu()) return buffer;
    // Unlike a GstMemory's, this mapping says why it fails.
    map_planes(frame, Access::read);
    stats().counters()->readback_bytes += gst_buffer_get_size(buffer.get());
    return alias_frame(buffer.get(), alias_by_mapping);
  }

  Ref<GstBuffer> to_dma_buf(GstBuffer* input, const Frame& frame) {
    ExportState& current = state();
    if (!current.dma_bufs) {
      current.dma_bufs.emplace(engine().gpu(), current.frames->info(),
                               current.downstream.takes_video_meta);
    }
    Ref<GstBuffer> output =
        current.dma_bufs->copy(engine().backend(), frame, honours_fences(base()->srcpad));
    copy_metadata(input, output.get(), frame.size);
    return output;
  }

  Ref<GstBuffer> to_images(GstBuffer* input, const Frame& frame) {
    const auto gpu = engine().gpu();
    if (!state().images) state().images = create_vulkan_image_pool(*gpu, state().caps.get());
    Ref<GstBuffer> buffer = acquire(state().images.get());
    copy_metadata(input, buffer.get(), frame.size);
    write_vulkan_images(element(), engine().backend(), frame, buffer.get());
    return buffer;
  }
};

}  // namespace

GType export_type() { return Shell<Export>::type(); }

}  // namespace cameo
