// Memory that cannot be imported or exported, lost devices and failed allocations.
#include <gmock/gmock.h>

#include "tests/elements/transfer/routes.h"
#include "tests/elements/transfer/views.h"
#include "tests/elements/transfer/vulkan_spy.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

Picture picture() { return noise("NV12", {37, 21}); }

Frame frame_in(Memory memory) {
  return with_mask(moved_to(memory, frame_of(picture())), uniform_mask(1));
}

// The exporter maps each result, so no frame gets out before the GPU has made it.
std::string round_trip(const std::string& mode = "auto") {
  return fed(echo(kMainGpu, "mode=" + mode) + " ! " + exporter(kMainGpu, "memory=system"));
}

bool works(Pipeline& pipeline, Memory memory) {
  return difference(picture_of(pipeline.process(frame_in(memory))), picture()) == 0;
}

using ZeroCopy = LavapipeTest;

TEST_F(ZeroCopy, OfUnalignedMemoryIsAnErrorThatSaysWhy) {
  Pipeline pipeline(round_trip("zero-copy"));
  pipeline.push(frame_in(Memory::unaligned));
  const Message error = pipeline.error();
  EXPECT_EQ(error.source, "import");
  EXPECT_THAT(error.text, AllOf(ContainsRegex("page|align"), HasSubstr("mode=")));
  EXPECT_EQ(pipeline.stats("import").count("copied"), 0U);
  pipeline.stop();
  EXPECT_TRUE(works(pipeline, Memory::aligned));
}

TEST_F(ZeroCopy, OfAPlaneThatIsSplitAcrossMemoriesIsAnError) {
  const auto split = [] {
    Frame whole = frame_of(picture());
    whole.buffer.reset(gst_buffer_append_region(
        gst_buffer_copy_region(whole.buffer.get(), GST_BUFFER_COPY_MEMORY, 0, 100),
        gst_buffer_ref(whole.buffer.get()), 100, -1));
    return with_mask(moved_to(Memory::aligned, whole), uniform_mask(1));
  };
  Pipeline strict(round_trip("zero-copy"));
  strict.push(split());
  EXPECT_EQ(strict.error().source, "import");

  Pipeline lenient(round_trip());
  EXPECT_EQ(difference(picture_of(lenient.process(split())), picture()), 0);
  EXPECT_EQ(lenient.stats("import").count("copied"), 1U);
}

TEST_F(ZeroCopy, ThatTheDriverRefusesIsAnErrorOrACopy) {
  VulkanSpy spy;
  spy.refuse_imports();
  for (const Memory memory : {Memory::aligned, Memory::memfd}) {
    Pipeline strict(round_trip("zero-copy"));
    strict.push(frame_in(memory));
    EXPECT_THAT(strict.error().text, HasSubstr("driver"));

    Pipeline lenient(round_trip());
    EXPECT_TRUE(works(lenient, memory));
    EXPECT_EQ(lenient.stats("import").text("path"), "copy");
    EXPECT_THAT(lenient.stats("import").text("reason"), HasSubstr("driver"));
  }
}

TEST_F(ZeroCopy, WithNoHardwareGpuIsAnErrorThatNamesTheCure) {
  Pipeline pipeline(fed("cameoimport name=import mode=zero-copy"));
  if (has_hardware_gpu()) {
    EXPECT_TRUE(works(pipeline, Memory::aligned));
    return;
  }
  pipeline.push(frame_in(Memory::aligned));
  EXPECT_THAT(pipeline.error().text, HasSubstr("backend=vulkan"));
}

using AnyBackEnd = BackendTest;
CAMEO_ON_EVERY_BACKEND(AnyBackEnd);

TEST_P(AnyBackEnd, RefusesToCopyOrExportAShortBuffer) {
  for (const std::string& element :
       {importer(backend(), "mode=copy"), exporter(backend(), "memory=system")}) {
    Pipeline pipeline(fed(element));
    const Frame frame = padded_frame_of(picture(), 5);
    gst_buffer_set_size(frame.buffer.get(), 1000);
    pipeline.push(moved_to(Memory::unaligned, frame));
    EXPECT_THAT(pipeline.error().text, HasSubstr("bytes")) << element;
  }
}

// Neither software driver can make one.
TEST_P(AnyBackEnd, SaysSoIfItCannotExportADmaBuf) {
  Pipeline pipeline(fed(echo(backend()) + " ! " + exporter(backend(), "memory=dmabuf")));
  pipeline.push(frame_in(Memory::aligned));
  const Message error = pipeline.error();
  EXPECT_EQ(error.source, "export");
  EXPECT_THAT(error.text, AllOf(HasSubstr("DMA-BUF"), HasSubstr("memory=")));
}

using Pool = LavapipeTest;

TEST_F(Pool, ItsOwnBufferIsRefusedIfItWasCutShort) {
  Pipeline pipeline(round_trip());
  Camera camera(pipeline, Memory::offered);
  Frame frame = camera.shoot();
  gst_buffer_set_size(frame.buffer.get(), 100);
  pipeline.push(std::move(frame));
  const Message error = pipeline.error();
  EXPECT_EQ(error.source, "import");
  EXPECT_THAT(error.text, HasSubstr("bytes"));
}

using LostDevice = RouteTest;
INSTANTIATE_TEST_SUITE_P(, LostDevice, testing::Values(kPool, kAligned, kCopy),
                         testing::PrintToStringParamName());

TEST_P(LostDevice, IsABusErrorAfterWhichThePipelineRestarts) {
  VulkanSpy spy;
  Pipeline pipeline(round_trip());
  for (const auto call : {VulkanSpy::Call::submit, VulkanSpy::Call::wait}) {
    Camera camera(pipeline, GetParam().memory);
    const Frame out = pipeline.process(camera.shoot());
    EXPECT_TRUE(same_picture(out, camera.shot(0)));
    spy.lose_device_at(call);
    pipeline.push(camera.shoot());
    EXPECT_THAT(pipeline.error().text, HasSubstr("lost"));
    pipeline.stop();
    EXPECT_TRUE(eventually([&] { return camera.buffers_out() == 0; }));
  }
  EXPECT_TRUE(works(pipeline, Memory::aligned));
  EXPECT_EQ(spy.counts().devices, 3);
}

using Restart = LavapipeTest;

TEST_F(Restart, ImportsACamerasBuffersAgainOnTheNewDevice) {
  VulkanSpy spy;
  Pipeline pipeline(round_trip("zero-copy"));
  Camera camera(pipeline, Memory::memfd);
  for (int i = 0; i < Camera::kBuffers; ++i) pipeline.process(camera.shoot());
  spy.lose_device_at(VulkanSpy::Call::submit);
  pipeline.push(camera.shoot());
  EXPECT_THAT(pipeline.error().text, HasSubstr("lost"));
  pipeline.stop();

  for (int i = Camera::kBuffers + 1; i < 3 * Camera::kBuffers; ++i) {
    const Frame out = pipeline.process(camera.shoot());
    EXPECT_TRUE(same_picture(out, camera.shot(i)));
  }
  EXPECT_EQ(spy.counts().imports, 2 * Camera::kBuffers);
  EXPECT_EQ(spy.counts().live_imports, Camera::kBuffers);
}

TEST_F(Restart, WorksWhileTheApplicationHoldsAFrameOfTheLostDevice) {
  VulkanSpy spy;
  Pipeline pipeline(fed(echo(kMainGpu)));
  EXPECT_TRUE(works(pipeline, Memory::aligned));
  spy.lose_device_at(VulkanSpy::Call::wait);
  const Frame held = pipeline.process(frame_in(Memory::aligned));
  EXPECT_THAT([&] { wait_for(frame_view(held)); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("lost")));
  GstMapInfo mapped;
  EXPECT_FALSE(gst_memory_map(gst_buffer_peek_memory(held.buffer.get(), 0), &mapped, GST_MAP_READ));
  pipeline.push(frame_in(Memory::aligned));
  EXPECT_THAT(pipeline.error().text, HasSubstr("lost"));
  pipeline.stop();
  EXPECT_TRUE(works(pipeline, Memory::aligned));
}

// Fails the first allocation of a run, then the second, and so on until the run needs no more.
void expect_every_failed_allocation_reported(const std::string& source, bool discrete) {
  VulkanSpy spy;
  if (discrete) spy.look_discrete();
  Pipeline pipeline(source + " ! " + echo(kMainGpu) + " ! " + exporter(kMainGpu, "memory=system") +
                    " ! " + kSink);
  mask_all(pipeline, "import");
  const auto run = [&] {
    Frame out = pipeline.pull().value();
    pipeline.stop();
    return out;
  };
  const Frame expected = run();
  for (int allowed = 0; allowed < 100; ++allowed) {
    SCOPED_TRACE(allowed);
    spy.run_out_of_memory_after(allowed);
    try {
      EXPECT_TRUE(same_picture(run(), expected));
      EXPECT_GE(allowed, 3);
      return;
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), HasSubstr("out of memory"));
    }
    pipeline.stop();
    spy.restore_memory();
    EXPECT_TRUE(same_picture(run(), expected));
  }
  ADD_FAILURE() << "No number of allocations is enough";
}

using FailedAllocation = LavapipeTest;
constexpr const char* kOneFrame =
    "videotestsrc pattern=colors num-buffers=1 ! video/x-raw,format=NV12,width=64,height=48";

TEST_F(FailedAllocation, IsABusErrorAfterWhichThePipelineRestarts) {
  expect_every_failed_allocation_reported(kOneFrame, false);
}

TEST_F(FailedAllocation, OfACopyOnADiscreteCardIsToo) {
  expect_every_failed_allocation_reported(
      kOneFrame + std::string(" ! identity drop-allocation=true"), true);
}

using DiscreteCard = LavapipeTest;

TEST_F(DiscreteCard, LeavesNoOldMemoryInAFramesPadding) {
  constexpr uint8_t kDirt = 0xa5;
  VulkanSpy spy;
  spy.look_discrete();
  spy.soil_memory(kDirt);
  for (const char* format : {"I420", "NV12", "RGB"}) {
    const Frame out =
        process(kMainGpu.composite("mode=color color=0xff000000"),
                with_mask(frame_of(flat(format, {322, 181}, {50, 50, 50})), uniform_mask(0)));
    EXPECT_EQ(std::ranges::count(bytes_of(out), kDirt), 0) << format;
  }
}

}  // namespace
}  // namespace cameo::test
