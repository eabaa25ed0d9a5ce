// DMA-BUFs that a kernel made: from the vivid camera, from udmabuf, and from cameoexport.
#include <fcntl.h>
#include <gst/allocators/allocators.h>
#include <gtest/gtest.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <system_error>

#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {
namespace {

// More than a camera's pool holds, so that its buffers come round again.
constexpr size_t kCameraFrames = 12;
constexpr size_t kNoiseFrames = 6;
// Rows of this width need padding, and no frame fills whole pages.
const cv::Size kNoiseSize{70, 38};

const std::string kImport = "cameoimport name=import mode=zero-copy backend=vulkan";
// Mapping an imported frame could bypass the GPU. Under a full mask, this copies it with a shader.
const std::string kShaderCopy = " ! cameocomposite name=copy mode=color refine=false";

template <class T>
T checked(T result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

void give_full_masks(Pipeline& pipeline) {
  pipeline.watch("import", "src", GST_PAD_PROBE_TYPE_BUFFER, [&pipeline](GstPadProbeInfo* info) {
    Frame frame{Owned<GstCaps>(gst_pad_get_current_caps(pipeline.pad("import", "src").get())),
                Owned<GstBuffer>(gst_buffer_make_writable(gst_pad_probe_info_get_buffer(info)))};
    info->data = with_mask(std::move(frame), uniform_mask(1)).buffer.release();
  });
}

void expect_imported(const Pipeline& pipeline, size_t frames) {
  const Stats stats = pipeline.stats("import");
  EXPECT_EQ(stats.text("path"), "dmabuf");
  EXPECT_EQ(stats.count("zero-copy"), frames);
  EXPECT_EQ(stats.count("copied"), 0U);
  EXPECT_EQ(stats.count("readback-bytes"), 0U);
}

// A frame like `model`, with its layout, in other memory.
Frame in_memory(const Frame& model, GstMemory* memory) {
  Frame frame{Owned<GstCaps>(gst_caps_ref(model.caps.get())), Owned<GstBuffer>(gst_buffer_new())};
  gst_buffer_append_memory(frame.buffer.get(), memory);
  GstVideoMeta* meta = gst_buffer_get_video_meta(model.buffer.get());
  if (meta == nullptr) throw std::runtime_error("The frame has no GstVideoMeta");
  gst_buffer_add_video_meta_full(frame.buffer.get(), meta->flags, meta->format, meta->width,
                                 meta->height, meta->n_planes, meta->offset, meta->stride);
  return frame;
}

// Takes the descriptor. Nothing else ties the memory to its maker.
GstMemory* wrap_dmabuf(int descriptor, size_t offset, size_t size) {
  GstAllocator* allocator = gst_dmabuf_allocator_new();
  GstMemory* memory = gst_dmabuf_allocator_alloc(allocator, descriptor, offset + size);
  gst_object_unref(allocator);
  gst_memory_resize(memory, static_cast<gssize>(offset), size);
  return memory;
}

GstMemory* udmabuf_of(const std::vector<uint8_t>& bytes) {
  const size_t page = getpagesize();
  const size_t size = (bytes.size() + page - 1) / page * page;
  const int file = checked(memfd_create("frame", MFD_ALLOW_SEALING), "memfd_create");
  checked(ftruncate(file, static_cast<off_t>(size)), "ftruncate");
  checked(write(file, bytes.data(), bytes.size()), "write");
  checked(fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK), "F_ADD_SEALS");
  const int device = checked(open("/dev/udmabuf", O_RDWR), "/dev/udmabuf");
  udmabuf_create request{.memfd = static_cast<uint32_t>(file), .size = size};
  const int descriptor = checked(ioctl(device, UDMABUF_CREATE, &request), "UDMABUF_CREATE");
  close(device);
  close(file);
  return wrap_dmabuf(descriptor, 0, bytes.size());
}

// Copies the bytes as a program without GStreamer or Vulkan would.
GstMemory* read_by_mmap(int descriptor, size_t offset, size_t size) {
  void* bytes = mmap(nullptr, offset + size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (bytes == MAP_FAILED) checked(-1, "mmap");
  dma_buf_sync sync{DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ};
  checked(ioctl(descriptor, DMA_BUF_IOCTL_SYNC, &sync), "DMA_BUF_IOCTL_SYNC");
  void* copy = g_memdup2(static_cast<uint8_t*>(bytes) + offset, size);
  sync.flags = DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ;
  checked(ioctl(descriptor, DMA_BUF_IOCTL_SYNC, &sync), "DMA_BUF_IOCTL_SYNC");
  munmap(bytes, offset + size);
  return gst_memory_new_wrapped(GstMemoryFlags{}, copy, size, 0, size, copy, g_free);
}

Picture fresh_noise(const std::string& format) {
  Picture picture = flat(format, kNoiseSize, {});
  for (cv::Mat1b& component : picture.components) cv::randu(component, 0, 256);
  return picture;
}

// What the camera delivered, read through a plain mapping, and what the chain made of each frame.
struct Recording {
  std::vector<Picture> taken;
  std::vector<Picture> results;
};

std::string camera(const std::string& format, const std::string& chain) {
  return "v4l2src name=camera io-mode=dmabuf extra-controls=c,horizontal_movement=6 num-buffers=" +
         std::to_string(kCameraFrames) + " ! video/x-raw,width=320,height=180,format=" + format +
         " ! " + kImport + chain + " ! " + kSink;
}

Recording record(Pipeline& pipeline) {
  const auto taken = std::make_shared<std::vector<Picture>>();
  pipeline.watch("camera", "src", GST_PAD_PROBE_TYPE_BUFFER, [&, taken](GstPadProbeInfo* info) {
    taken->push_back(
        picture_of({Owned<GstCaps>(gst_pad_get_current_caps(pipeline.pad("camera", "src").get())),
                    Owned<GstBuffer>(gst_buffer_ref(gst_pad_probe_info_get_buffer(info)))}));
  });
  std::vector<Picture> results;
  while (const std::optional<Frame> frame = pipeline.pull()) results.push_back(picture_of(*frame));
  return {*taken, results};
}

void expect_moving(const std::vector<Picture>& pictures) {
  for (size_t i = 1; i < pictures.size(); ++i) {
    EXPECT_GT(difference(pictures[i], pictures[i - 1]), 16)
        << "A stale frame " << i << " would pass";
  }
}

TEST(Camera, RunsThroughTheChainAsOnTheCpu) {
  Pipeline pipeline(camera("YUY2", " ! cameosegment name=segment ! cameocomposite name=composite"));
  // An emulated CPU compiles the model's shaders for minutes, which the watchdog must allow.
  pipeline.timeout = std::chrono::minutes(30);
  alarm(0);
  const auto [taken, results] = record(pipeline);
  ASSERT_EQ(taken.size(), kCameraFrames);
  ASSERT_EQ(results.size(), kCameraFrames);
  expect_imported(pipeline, kCameraFrames);
  EXPECT_EQ(pipeline.stats("segment").text("backend"), "vulkan");
  EXPECT_EQ(pipeline.stats("composite").text("backend"), "vulkan");
  expect_moving(results);

  Pipeline cpu(fed("cameosegment backend=cpu ! cameocomposite backend=cpu"));
  for (size_t i = 0; i < kCameraFrames; ++i) {
    EXPECT_LE(difference(results[i], picture_of(cpu.process(frame_of(taken[i])))), 2) << i;
    EXPECT_GT(difference(results[i], taken[i]), 16) << "Frame " << i << " is not blurred";
  }
}

class InFormat : public testing::TestWithParam<std::string> {};

TEST_P(InFormat, CameraBuffersImportExactly) {
  Pipeline pipeline(camera(GetParam(), kShaderCopy));
  give_full_masks(pipeline);
  const auto [taken, results] = record(pipeline);
  ASSERT_EQ(taken.size(), kCameraFrames);
  ASSERT_EQ(results.size(), kCameraFrames);
  expect_imported(pipeline, kCameraFrames);
  EXPECT_GE(pipeline.stats("copy").count("dispatches"), kCameraFrames);
  expect_moving(taken);
  for (size_t i = 0; i < kCameraFrames; ++i) EXPECT_EQ(difference(results[i], taken[i]), 0) << i;
}

TEST_P(InFormat, PaddedUdmabufsImportExactly) {
  Pipeline pipeline(fed(kImport + kShaderCopy));
  give_full_masks(pipeline);
  for (size_t i = 0; i < kNoiseFrames; ++i) {
    const Picture picture = fresh_noise(GetParam());
    const Frame padded = padded_frame_of(picture, 7);
    const Frame result = pipeline.process(in_memory(padded, udmabuf_of(bytes_of(padded))));
    EXPECT_EQ(difference(picture_of(result), picture), 0) << i;
  }
  expect_imported(pipeline, kNoiseFrames);
  EXPECT_GE(pipeline.stats("copy").count("dispatches"), kNoiseFrames);
}

TEST_P(InFormat, ExportsAreReadExactlyByMmapAndByAnotherImport) {
  Pipeline exporter(
      fed("cameoimport backend=vulkan" + kShaderCopy + " ! cameoexport memory=dmabuf"));
  Pipeline importer(fed(kImport + kShaderCopy));
  give_full_masks(importer);
  for (size_t i = 0; i < kNoiseFrames; ++i) {
    const Picture picture = fresh_noise(GetParam());
    const Frame exported = exporter.process(with_mask(frame_of(picture), uniform_mask(1)));
    ASSERT_EQ(gst_buffer_n_memory(exported.buffer.get()), 1U);
    GstMemory* memory = gst_buffer_peek_memory(exported.buffer.get(), 0);
    ASSERT_TRUE(gst_is_dmabuf_memory(memory));
    const int descriptor = gst_dmabuf_memory_get_fd(memory);
    struct statfs file_system {};
    checked(fstatfs(descriptor, &file_system), "fstatfs");
    EXPECT_EQ(file_system.f_type, DMA_BUF_MAGIC);

    const Frame mapped =
        in_memory(exported, read_by_mmap(descriptor, memory->offset, memory->size));
    EXPECT_EQ(difference(picture_of(mapped), picture), 0) << i;
    const Frame imported = importer.process(in_memory(
        exported, wrap_dmabuf(checked(dup(descriptor), "dup"), memory->offset, memory->size)));
    EXPECT_EQ(difference(picture_of(imported), picture), 0) << i;
  }
  expect_imported(importer, kNoiseFrames);
}

// Between these two elements a frame may be unfinished, and carry a fence.
TEST_P(InFormat, ExportsReachAnImporterInTheSamePipelineExactly) {
  Pipeline pipeline(fed("cameoimport backend=vulkan" + kShaderCopy +
                        " ! cameoexport memory=dmabuf ! queue ! " + kImport));
  for (size_t i = 0; i < kNoiseFrames; ++i) {
    const Picture picture = fresh_noise(GetParam());
    const Frame out = pipeline.process(with_mask(frame_of(picture), uniform_mask(1)));
    EXPECT_EQ(difference(picture_of(out), picture), 0) << i;
  }
  EXPECT_EQ(pipeline.stats("import").text("path"), "dmabuf");
}

INSTANTIATE_TEST_SUITE_P(, InFormat, testing::Values("YUY2", "NV12", "BGRA"),
                         [](const auto& format) { return format.param; });

}  // namespace
}  // namespace cameo::test
