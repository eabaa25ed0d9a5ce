// Whole chains behind stock producers: what they copy, create and submit, and how they keep time.
#include <gmock/gmock.h>

#include <semaphore>

#include "tests/elements/support/scratch.h"
#include "tests/elements/transfer/log.h"
#include "tests/elements/transfer/routes.h"
#include "tests/elements/transfer/views.h"
#include "tests/elements/transfer/vulkan_spy.h"
#include "tests/support/files.h"

namespace cameo::test {
namespace {

constexpr const char* kZeroCopy = "mode=zero-copy";

std::string pattern(int frames) {
  return "videotestsrc horizontal-speed=3 num-buffers=" + std::to_string(frames) +
         " ! video/x-raw,format=I420,width=320,height=180";
}

// What avdec_h264 logs before it copies a frame out of a buffer of its own.
constexpr const char* kDecoderCopies = "get output buffer";
// From this version on it renders into no pool but its own.
constexpr bool kDecoderAlwaysCopies = GST_CHECK_VERSION(1, 28, 1);

// Runs a chain that ends in a file sink.
class Recording {
 public:
  explicit Recording(const std::string& chain)
      : pipeline_(chain + " ! filesink location=" + in_quotes(path())) {}

  Pipeline& pipeline() { return pipeline_; }
  std::string path() const { return scratch_.path("out.yuv"); }

  std::vector<uint8_t> finish() {
    pipeline_.play();
    const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
    const Owned<GstMessage> last(gst_bus_timed_pop_filtered(
        bus.get(), GST_CLOCK_TIME_NONE,
        static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (GST_MESSAGE_TYPE(last.get()) == GST_MESSAGE_ERROR) {
      throw std::runtime_error(
          take_string(gst_structure_to_string(gst_message_get_structure(last.get()))));
    }
    pipeline_.stop();
    return read_file<uint8_t>(path());
  }

 private:
  Scratch scratch_;
  Pipeline pipeline_;
};

// x264's output depends on what the heap held, so runs that are compared must share one file. The
// decoder pads these frames, since 180 is no multiple of 16.
class Clip {
 public:
  explicit Clip(int frames, const std::string& encoding = "")
      : file_(pattern(frames) + " ! x264enc threads=1 " + encoding + " ! matroskamux") {
    file_.finish();
  }

  std::string decoded() const {
    return "filesrc location=" + in_quotes(file_.path()) +
           " ! matroskademux ! avdec_h264 max-threads=1";
  }

 private:
  Recording file_;
};

// Lets frames into the importer only as the test allows.
class Gate {
 public:
  explicit Gate(Pipeline& pipeline) {
    pipeline.watch("import", "sink", GST_PAD_PROBE_TYPE_BUFFER,
                   [passes = passes_](GstPadProbeInfo* /*info*/) { passes->acquire(); });
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { allow(1000); }

  void allow(int frames) { passes_->release(frames); }

 private:
  std::shared_ptr<std::counting_semaphore<>> passes_ =
      std::make_shared<std::counting_semaphore<>>(0);
};

class Chain : public LavapipeTest {
  void SetUp() override {
    CAMEO_NEED_BACKEND(kMainGpu);
    CAMEO_NEED_MODELS_AND_ASTRONAUT();
  }
};

constexpr int kWarmUp = 8;
constexpr int kSteady = 4;
constexpr std::array kElements{"import", "segment", "composite"};

// The warm-up has more frames under way at once than the rest, so that every pool is full grown.
// Zoom waits for a thumbnail, a search and the blocks of its masks, and then joins them.
void expect_steady(Pipeline& pipeline, Gate& gate, bool zoom) {
  const VulkanSpy spy;
  gate.allow(kWarmUp);
  std::vector<Frame> held(kWarmUp);
  for (Frame& frame : held) frame = pipeline.pull().value();
  wait_for(frame_view(held.back()));
  held.clear();

  const VulkanCounts before = spy.counts();
  ASSERT_GT(before.objects, 0);
  // Start-up has dry submissions too, which the elements do not count.
  guint64 submits = before.submits;
  for (const char* element : kElements) submits -= pipeline.stats(element).count("submits");
  for (int i = 0; i < kSteady; ++i) {
    gate.allow(1);
    wait_for(frame_view(pipeline.pull().value()));
  }
  EXPECT_EQ(spy.counts().objects, before.objects);
  EXPECT_EQ(spy.counts().devices, 1);

  constexpr guint64 kFrames = kWarmUp + kSteady;
  guint64 read_back = 0;
  for (const char* element : kElements) {
    const Stats stats = pipeline.stats(element);
    EXPECT_EQ(stats.text("backend"), "vulkan") << element;
    EXPECT_LE(stats.count("submits"), (zoom && element == kElements[1] ? 4 : 1) * kFrames)
        << element;
    EXPECT_EQ(stats.count("upload-bytes"), 0U) << element;
    submits += stats.count("submits");
    read_back += stats.count("readback-bytes");
  }
  EXPECT_EQ(spy.counts().submits, static_cast<int64_t>(submits));
  EXPECT_LE(read_back, zoom ? sizeof(float) * 256 * 256 * kFrames : 0);
  EXPECT_EQ(pipeline.stats("import").count("copied"), 0U);
  EXPECT_EQ(pipeline.stats("import").count("zero-copy"), kFrames);
}

// Only the importer is told of the GPU.
std::string following_chain(const std::string& segment = "") {
  return importer(kMainGpu, kZeroCopy) + " ! cameosegment name=segment " + segment +
         " ! cameocomposite name=composite";
}

TEST_F(Chain, BehindATestSourceCopiesAndCreatesNothing) {
  Pipeline pipeline(pattern(30) + " ! " + following_chain() + " ! " + kSink);
  Gate gate(pipeline);
  expect_steady(pipeline, gate, true);
  EXPECT_EQ(pipeline.stats("import").text("path"), "pool");
}

TEST_F(Chain, BehindADecoderCopiesAndCreatesNothing) {
  const Clip clip(30, "bframes=0 ref=1");
  const Log log("libav", GST_LEVEL_LOG);
  Pipeline pipeline(clip.decoded() + " ! " + following_chain("zoom=false") + " ! " + kSink);
  Gate gate(pipeline);
  expect_steady(pipeline, gate, false);
  EXPECT_EQ(pipeline.stats("import").text("path"), "pool");
  EXPECT_TRUE(kDecoderAlwaysCopies || log.count(kDecoderCopies) <= 3) << log.count(kDecoderCopies);
}

TEST_F(Chain, BehindADecoderWritesTheRightFile) {
  const Clip clip(4);
  const std::vector<uint8_t> expected = Recording(clip.decoded() + " ! " + kCpu.chain()).finish();
  const std::vector<uint8_t> written =
      Recording(clip.decoded() + " ! " + following_chain()).finish();
  ASSERT_EQ(written.size(), 4U * 320 * 180 * 3 / 2);
  EXPECT_LE(cv::norm(written, expected, cv::NORM_INF), 1);
}

// The zoom would wait to learn where the people are.
TEST_F(Chain, DoesNotWaitForTheGpuOrStarveACamera) {
  Pipeline pipeline(fed(following_chain("zoom=false")));
  VulkanSpy spy;
  Camera camera(pipeline, Memory::memfd);
  wait_for(frame_view(pipeline.process(camera.shoot())));
  spy.pause();
  std::vector<Frame> held(10);
  for (size_t i = 0; i < held.size(); ++i) {
    if (i == 2) spy.resume();
    held[i] = pipeline.process(camera.shoot());
  }
  for (size_t i = 0; i < held.size(); ++i) {
    EXPECT_TRUE(same_picture(held[i], camera.shot(i + 1))) << i;
  }
  EXPECT_TRUE(eventually([&] { return camera.buffers_out() == 0; }));
  EXPECT_EQ(camera.buffers_made(), Camera::kBuffers);
}

std::string whole_chain(int poses) {
  return importer(kMainGpu, "mode=copy") +
         " ! cameosegment name=segment ! cameopose name=pose model=lite max-poses=" +
         std::to_string(poses) + " ! cameocomposite name=composite ! cameocheck name=check";
}

TEST_F(Chain, SubmitsNoMoreForThreePeopleThanForOne) {
  CAMEO_NEED_FILE(data_path("stills/three_people.jpg"));
  const Picture people = encode(load_rgb(data_path("stills/three_people.jpg")), "NV12");
  std::map<int, guint64> submits;
  for (const int poses : {1, 4}) {
    Pipeline pipeline(fed(whole_chain(poses)));
    const auto total = [&](const char* counter) {
      guint64 sum = 0;
      for (const char* element : {"segment", "pose", "composite", "check"})
        sum += pipeline.stats(element).count(counter);
      return sum;
    };
    for (int i = 0; i < 2; ++i) pipeline.process(frame_of(people));
    const guint64 before = total("submits");
    const Frame out = pipeline.process(frame_of(people));
    submits[poses] = total("submits") - before;
    EXPECT_EQ(gst_cameo_pose_meta_get_n_poses(gst_buffer_get_cameo_pose_meta(out.buffer.get())),
              std::min(poses, 3));
    EXPECT_EQ(total("upload-bytes"), 0U);
    EXPECT_EQ(pipeline.stats("import").count("copied"), 3U);
  }
  EXPECT_EQ(submits[4], submits[1]);
}

TEST_F(Chain, TakesTheNextFrameWhileItsModelsAreAtWork) {
  Pipeline pipeline(fed(whole_chain(4)));
  VulkanSpy spy;
  const auto person = [] { return frame_of(encode(astronaut({320, 180}), "NV12")); };
  wait_for(frame_view(pipeline.process(person())));
  spy.pause();
  for (int i = 0; i < 2; ++i) pipeline.push(person());
  EXPECT_TRUE(eventually([&] { return pipeline.stats("import").count("frames") == 3; }));
  spy.resume();
  pipeline.end();
  EXPECT_EQ(pipeline.drain().size(), 2U);
}

TEST_F(Chain, AsksACameraForFewerBuffersThanItHas) {
  Pipeline pipeline(fed(following_chain() + " ! cameoexport"));
  const Frame out = pipeline.process(moved_to(Memory::memfd, frame_of(noise("NV12", {37, 21}))));
  const Owned<GstQuery> query(gst_query_new_allocation(out.caps.get(), TRUE));
  ASSERT_TRUE(gst_pad_query(pipeline.pad("import", "sink").get(), query.get()));
  EXPECT_TRUE(gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr));
  ASSERT_GT(gst_query_get_n_allocation_pools(query.get()), 0U);
  guint least = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &least, nullptr);
  EXPECT_LT(least, guint{Camera::kBuffers});
}

using Decoder = LavapipeTest;

TEST_F(Decoder, RendersIntoThePoolAndItsFramesReachAFileIntact) {
  constexpr int kFrames = 40;
  const Clip clip(kFrames);
  const Log log("libav", GST_LEVEL_LOG);
  const std::vector<uint8_t> expected = Recording(clip.decoded()).finish();
  ASSERT_EQ(expected.size(), kFrames * 320U * 180 * 3 / 2);
  ASSERT_EQ(log.count(kDecoderCopies), kFrames) << "The log no longer shows the decoder's copies";

  const std::string alone = importer(kMainGpu, kZeroCopy);
  for (const std::string& chain :
       {alone, echo(kMainGpu, kZeroCopy), alone + " ! " + exporter(kMainGpu)}) {
    SCOPED_TRACE(chain);
    Recording recording(clip.decoded() + " ! " + chain);
    mask_all(recording.pipeline(), "import");
    int frames = 0;
    int early_copies = 0;
    recording.pipeline().watch("import", "sink", GST_PAD_PROBE_TYPE_BUFFER,
                               [&](GstPadProbeInfo* /*info*/) {
                                 if (++frames == 6) early_copies = log.count(kDecoderCopies);
                               });
    EXPECT_TRUE(recording.finish() == expected);
    EXPECT_EQ(log.count(kDecoderCopies) - early_copies, kDecoderAlwaysCopies ? kFrames - 6 : 0);
    const Stats stats = recording.pipeline().stats("import");
    EXPECT_EQ(stats.count("zero-copy"), guint64{kFrames});
    EXPECT_EQ(stats.count("copied"), 0U);
  }
}

TEST_F(Decoder, FeedsADiscreteCard) {
  const Clip clip(40);
  VulkanSpy spy;
  spy.look_discrete();
  Recording recording(clip.decoded() + " ! " + echo(kMainGpu, kZeroCopy));
  mask_all(recording.pipeline(), "import");
  EXPECT_TRUE(recording.finish() == Recording(clip.decoded()).finish());
  // The decoder maps its reference frames for writing, which must not bring them back.
  EXPECT_LE(spy.counts().bytes_to_host, 40 * 320 * 180 * 3 / 2);
}

using Latency = BackendTest;
CAMEO_ON_EVERY_BACKEND(Latency);

// The other tests show that each frame comes out before the next goes in.
TEST_P(Latency, IsThatOfTheSource) {
  Pipeline pipeline("videotestsrc name=in is-live=true ! video/x-raw,width=64,height=48 ! " +
                    echo(backend()) + " ! " + exporter(backend()) + " ! " + kSink +
                    " max-buffers=1 drop=true");
  ASSERT_TRUE(pipeline.pull());
  const auto latency_after = [&](const char* element) {
    const Owned<GstQuery> query(gst_query_new_latency());
    EXPECT_TRUE(gst_pad_query(pipeline.pad(element, "src").get(), query.get())) << element;
    std::tuple<gboolean, GstClockTime, GstClockTime> answer;
    gst_query_parse_latency(query.get(), &std::get<0>(answer), &std::get<1>(answer),
                            &std::get<2>(answer));
    return answer;
  };
  EXPECT_THAT(latency_after("in"), testing::FieldsAre(TRUE, GST_SECOND / 30, testing::_));
  EXPECT_EQ(latency_after("import"), latency_after("in"));
  EXPECT_EQ(latency_after("export"), latency_after("in"));
}

}  // namespace
}  // namespace cameo::test
