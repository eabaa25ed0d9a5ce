// DMA-BUF import, on a lavapipe that takes a memfd for one.
#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <gst/allocators/allocators.h>
#include <poll.h>
#include <sys/stat.h>

#include <map>

#include "tests/elements/support/variable.h"
#include "tests/elements/transfer/routes.h"
#include "tests/elements/transfer/views.h"
#include "tests/elements/transfer/vulkan_spy.h"

namespace cameo::test {
namespace {

const Route kDmaBuf{"dmabuf", Memory::dmabuf, "zero-copy", "dmabuf"};

// DRM names the bytes of a little-endian word from the highest, so RGB orders read backwards.
const std::map<std::string, std::string> kFourCcs{
    {"NV12", "NV12"}, {"I420", "YU12"}, {"YUY2", "YUYV"}, {"UYVY", "UYVY"}, {"RGB", "BG24"},
    {"BGR", "RG24"},  {"RGBA", "AB24"}, {"BGRA", "AR24"}, {"ARGB", "BA24"}, {"ABGR", "RA24"},
    {"RGBx", "XB24"}, {"BGRx", "XR24"}, {"xRGB", "BX24"}, {"xBGR", "RX24"}, {"YV12", "YV12"},
    {"NV21", "NV21"}, {"NV16", "NV16"}, {"Y42B", "YU16"}, {"Y444", "YU24"}, {"P010_10LE", "P010"}};

class DmaBuf : public testing::Test {
  void SetUp() override { CAMEO_NEED_FILE(path_from("CAMEO_TEST_DMABUF_ICD")); }

  OnlyDriver driver_{path_from("CAMEO_TEST_DMABUF_ICD")};
};

// As a hardware decoder's caps are: before GStreamer 1.24, or with a `drm_format` from then on.
Owned<GstCaps> dmabuf_caps(const Shape& shape, const std::string& drm_format = "") {
  Owned<GstCaps> caps = frame_of(deep_flat(shape.format, shape.size, {})).caps;
  gst_caps_set_features(caps.get(), 0, gst_caps_features_from_string("memory:DMABuf"));
  if (!drm_format.empty()) {
    gst_caps_set_simple(caps.get(), "format", G_TYPE_STRING, "DMA_DRM", "drm-format", G_TYPE_STRING,
                        drm_format.c_str(), nullptr);
  }
  return caps;
}

// Stands for a device that is still filling a DMA-BUF. It finishes only when somebody polls the
// descriptor for input, which is how one waits for an implicit fence.
class LateWriter {
 public:
  void start(const Frame& frame, std::vector<uint8_t> bytes) {
    const std::lock_guard lock(mutex_);
    descriptor_ = gst_dmabuf_memory_get_fd(gst_buffer_peek_memory(frame.buffer.get(), 0));
    bytes_ = std::move(bytes);
  }

  void cancel() {
    const std::lock_guard lock(mutex_);
    bytes_.clear();
  }

  void polled(const pollfd& request) {
    const std::lock_guard lock(mutex_);
    if (bytes_.empty() || (request.events & POLLIN) == 0) return;
    if (identity(request.fd) != identity(descriptor_)) return;
    EXPECT_EQ(pwrite(descriptor_, bytes_.data(), bytes_.size(), 0), std::ssize(bytes_));
    bytes_.clear();
  }

 private:
  static std::pair<dev_t, ino_t> identity(int descriptor) {
    struct stat status {};
    fstat(descriptor, &status);
    return {status.st_dev, status.st_ino};
  }

  std::mutex mutex_;
  int descriptor_ = -1;
  std::vector<uint8_t> bytes_;
};

LateWriter& late_writer = *new LateWriter;

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

TEST_F(DmaBuf, GivesTheGpuEveryByteOfAThousandFramesInEveryFormat) {
  expect_exact_at_length(kMainGpu, kDmaBuf);
}

TEST_F(DmaBuf, IsNotReadUntilItsWriterHasFinished) {
  Pipeline pipeline(fed(kDmaBuf.echo_on(kMainGpu)));
  Camera camera(pipeline, Memory::dmabuf);
  for (int i = 0; i < 2 * Camera::kBuffers; ++i) {
    Frame in = camera.shoot();
    gst_buffer_memset(in.buffer.get(), 0, 0, gst_buffer_get_size(in.buffer.get()));
    late_writer.start(in, bytes_of(camera.shot(i)));
    EXPECT_TRUE(same_picture(pipeline.process(std::move(in)), camera.shot(i))) << i;
    late_writer.cancel();
  }
}

TEST_F(DmaBuf, MayHaveADescriptorForEachPlane) {
  expect_exact(kMainGpu, kDmaBuf, {"I420", {321, 181}, 5, true}, 20);
}

// V3DV asks for 64 bytes more than a buffer holds, and such a file has none to spare.
TEST_F(DmaBuf, IsImportedWhenItFillsItsPages) {
  expect_exact(kMainGpu, kDmaBuf, {"YUY2", {64, 32}}, 8);
}

// A decoder takes the first memory that it can give.
TEST_F(DmaBuf, UnderCapsThatNameItsLayoutIsOfferedBeforeSystemMemory) {
  Pipeline pipeline(fed(importer(kMainGpu)));
  pipeline.process(frame_of(noise("NV12", {64, 32})));
  const Owned<GstCaps> caps(gst_pad_query_caps(pipeline.pad("import", "sink").get(), nullptr));
  EXPECT_THAT(take_string(gst_structure_to_string(gst_caps_get_structure(caps.get(), 0))),
              testing::HasSubstr("DMA_DRM"));
}

TEST_F(DmaBuf, IsSafeFromAnElementThatWorksInPlace) { expect_safe_from_writers(kMainGpu, kDmaBuf); }

TEST_F(DmaBuf, IsCachedWhileItsMemoryLives) {
  expect_imports_cached_while_their_memory_lives(kMainGpu, kDmaBuf);
}

TEST_F(DmaBuf, DoesNotMakeTheStreamingThreadWait) { expect_asynchronous(kMainGpu, kDmaBuf); }

TEST_F(DmaBuf, CrossesTheBusOfADiscreteCardOnceEachWay) {
  expect_one_crossing_each_way(kMainGpu, kDmaBuf);
}

TEST_F(DmaBuf, IsRefusedIfItIsTooShort) { expect_short_buffers_refused(kMainGpu, kDmaBuf); }

TEST_F(DmaBuf, RunsThroughTheChainWithNoCopy) {
  CAMEO_NEED_MODELS_AND_ASTRONAUT();
  const Frame person = frame_of(encode(astronaut({320, 180}), "YUY2"));
  Pipeline pipeline(fed(kDmaBuf.import_on(kMainGpu) + " ! " + kMainGpu.chain()));
  EXPECT_LE(difference(picture_of(pipeline.process(moved_to(Memory::dmabuf, person))),
                       picture_of(process(kCpu.chain(), moved_to(Memory::aligned, person)))),
            1);
  EXPECT_EQ(pipeline.stats("import").text("path"), "dmabuf");
  for (const char* element : {"import", "segment", "composite"}) {
    EXPECT_EQ(pipeline.stats(element).count("upload-bytes"), 0U) << element;
  }
}

TEST_F(DmaBuf, IsLeftOpenAndLeaksNoDescriptor) {
  for (const bool refused : {false, true}) {
    VulkanSpy spy;
    if (refused) spy.refuse_imports();
    Pipeline pipeline(fed(importer(kMainGpu)));
    const Frame original = frame_of(noise("NV12", {37, 21}));
    const auto pass_one = [&] {
      Frame in = moved_to(Memory::dmabuf, original);
      const int descriptor = gst_dmabuf_memory_get_fd(gst_buffer_peek_memory(in.buffer.get(), 0));
      const Owned<GstBuffer> kept(gst_buffer_ref(in.buffer.get()));
      EXPECT_TRUE(same_picture(read_on_gpu(pipeline.process(std::move(in))), original));
      EXPECT_NE(fcntl(descriptor, F_GETFD), -1);
    };
    pass_one();
    const std::ptrdiff_t before = open_descriptors();
    for (int i = 0; i < 20; ++i) pass_one();
    EXPECT_TRUE(eventually([&] { return open_descriptors() <= before; })) << refused;
    EXPECT_EQ(pipeline.stats("import").text("path"), refused ? "copy" : "dmabuf");
  }
}

TEST_F(DmaBuf, IsTakenUnderItsOwnCapsOldAndNew) {
  std::vector<std::pair<std::string, std::string>> formats{{"NV12", ""},
                                                           {"NV12", "NV12:0x0000000000000000"}};
  formats.insert(formats.end(), kFourCcs.begin(), kFourCcs.end());
  for (const Backend& backend : {kMainGpu, kCpu}) {
    Pipeline pipeline(fed(echo(backend, "mode=zero-copy")));
    for (const auto& [format, drm_format] : formats) {
      SCOPED_TRACE(testing::Message() << backend << ": " << format << " as " << drm_format);
      const Shape shape{format, {37, 21}, padding_for(format)};
      Camera camera(pipeline, Memory::dmabuf, shape);
      camera.claim(dmabuf_caps(shape, drm_format));
      const Frame out = pipeline.process(camera.shoot());
      EXPECT_TRUE(same_picture(out, camera.shot(0)));
      EXPECT_TRUE(gst_caps_is_equal(out.caps.get(), camera.shot(0).caps.get()))
          << take_string(gst_caps_to_string(out.caps.get()));
      EXPECT_EQ(pipeline.stats("import").text("path"), backend.is_vulkan() ? "dmabuf" : "pass");
    }
  }
}

// This driver reads no tiles, and a copy of tiles would be a scrambled picture.
TEST_F(DmaBuf, InTilesOrAnUnknownFormatIsNeverReadAsRows) {
  for (const std::string drm_format : {"XR24:0x0100000000000002", "XR24:tiles", "P030"}) {
    for (const std::string& element :
         {importer(kMainGpu), importer(kMainGpu, "mode=copy"), importer(kCpu)}) {
      SCOPED_TRACE(testing::Message() << drm_format << " into " << element);
      Pipeline pipeline(fed(element));
      const Shape shape{"BGRx", {128, 32}, 64};
      Camera camera(pipeline, Memory::dmabuf, shape);
      camera.claim(dmabuf_caps(shape, drm_format));
      pipeline.push(camera.shoot());
      const Message error = pipeline.error();
      EXPECT_THAT(error.text + error.details,
                  testing::ContainsRegex("not-negotiated|modifier|CPU can read"));
      EXPECT_EQ(pipeline.stats("import").count("frames"), 0U);
    }
  }
}

// Before GStreamer 1.24 the caps cannot say so. The VA decoders note the layout on the memory.
TEST_F(DmaBuf, InTilesUnderTheOldCapsIsNeverReadAsRows) {
  static guint64 tiled = 0x0100000000000002;
  for (const std::string& element :
       {importer(kMainGpu), importer(kMainGpu, "mode=copy"), importer(kCpu)}) {
    Pipeline pipeline(fed(element));
    const Shape shape{"BGRx", {128, 32}, 64};
    Camera camera(pipeline, Memory::dmabuf, shape);
    camera.claim(dmabuf_caps(shape));
    Frame frame = camera.shoot();
    gst_mini_object_set_qdata(GST_MINI_OBJECT(gst_buffer_peek_memory(frame.buffer.get(), 0)),
                              g_quark_from_static_string("DRMModifier"), &tiled, nullptr);
    pipeline.push(std::move(frame));
    EXPECT_THAT(pipeline.error().text, testing::HasSubstr("linear frames")) << element;
  }
}

TEST(DmaBufOnADriverWithoutIt, TakesTheNextPath) {
  CAMEO_NEED_BACKEND(kSwiftShader);
  expect_exact(kSwiftShader, {"mapped", Memory::dmabuf, "auto", "host-pointer"}, {}, 20);
}

}  // namespace
}  // namespace cameo::test

// The plugin calls this in place of the C library's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those names are reserved.
extern "C" int poll(pollfd* requests, nfds_t count, int timeout) {
  static const auto kReal = reinterpret_cast<decltype(&poll)>(dlsym(RTLD_NEXT, "poll"));
  for (nfds_t i = 0; i < count; ++i) cameo::test::late_writer.polled(requests[i]);
  return kReal(requests, count, timeout);
}
