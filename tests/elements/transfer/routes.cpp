#include "tests/elements/transfer/routes.h"

#include <gmock/gmock.h>

#include "tests/elements/transfer/views.h"
#include "tests/elements/transfer/vulkan_spy.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Lt;

constexpr guint64 kMaskBytes = sizeof(float) * 4 * 4;

}  // namespace

std::string importer(const Backend& backend, const std::string& more) {
  return "cameoimport name=import " + backend.properties() + " " + more;
}

std::string exporter(const Backend& backend, const std::string& more) {
  return "cameoexport name=export " + backend.properties() + " " + more;
}

std::string echo(const Backend& backend, const std::string& more) {
  return importer(backend, more) + " ! " + backend.composite("mode=color");
}

void mask_all(Pipeline& pipeline, const char* element) {
  pipeline.watch(element, "sink", GST_PAD_PROBE_TYPE_BUFFER,
                 [pad = pipeline.pad(element, "sink").get()](GstPadProbeInfo* info) {
                   Frame frame{Owned<GstCaps>(gst_pad_get_current_caps(pad)),
                               Owned<GstBuffer>(gst_buffer_make_writable(GST_BUFFER(info->data)))};
                   if (gst_buffer_get_cameo_mask_meta(frame.buffer.get(), 0) == nullptr) {
                     frame = with_mask(std::move(frame), uniform_mask(1));
                   }
                   info->data = frame.buffer.release();
                 });
}

bool is_system_memory(GstBuffer* buffer) {
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    if (!gst_memory_is_type(gst_buffer_peek_memory(buffer, i), GST_ALLOCATOR_SYSMEM)) return false;
  }
  return true;
}

bool same_picture(const Frame& a, const Frame& b) {
  const DeepPicture first = deep_picture_of(a);
  const DeepPicture second = deep_picture_of(b);
  return first.format == second.format && first.size() == second.size() &&
         std::equal(first.components.begin(), first.components.end(), second.components.begin(),
                    [](const cv::Mat1w& x, const cv::Mat1w& y) { return cv::norm(x, y) == 0; });
}

int padding_for(const std::string& format) { return depth_of(format) > 8 ? 12 : 5; }

std::ostream& operator<<(std::ostream& stream, const Route& route) { return stream << route.name; }

void expect_exact(const Backend& backend, const Route& route, const Shape& shape, int frames) {
  SCOPED_TRACE(shape.format + " with padding " + std::to_string(shape.padding));
  // SwiftShader takes seconds to compile the compositor's shaders.
  const bool by_view = shape.format == "GRAY8" || backend.name == kSwiftShader.name;
  Pipeline pipeline(fed(by_view ? route.import_on(backend) : route.echo_on(backend)));
  pipeline.accept_meta(GST_VIDEO_META_API_TYPE);
  if (!route.upstream.empty()) mask_all(pipeline, "import");
  Camera camera(pipeline, route.memory, shape);
  camera.film(frames);
  for (int i = 0; i < frames; ++i) {
    const Frame out = pipeline.pull().value();
    ASSERT_TRUE(by_view ? same_picture(read_on_gpu(out), camera.shot(i))
                        : same_picture(out, camera.shot(i)))
        << "frame " << i;
  }
  EXPECT_FALSE(pipeline.pull());

  const Stats stats = pipeline.stats("import");
  const guint64 all = frames;
  EXPECT_EQ(stats.text("path"), route.path);
  EXPECT_EQ(stats.count("frames"), all);
  EXPECT_EQ(stats.count("copied"), route.path == "copy" ? all : 0);
  EXPECT_EQ(stats.count("zero-copy"), route.path == "copy" ? 0 : all);
  EXPECT_EQ(stats.count("repacked"), 0U);
  EXPECT_EQ(stats.count("readback-bytes"), 0U);
  EXPECT_LE(stats.count("submits"), all);
  if (!by_view) {
    EXPECT_LE(pipeline.stats("composite").count("upload-bytes"), all * kMaskBytes);
  }
  if (route.memory != Memory::offered) {
    EXPECT_EQ(camera.buffers_changed(), 0);
    EXPECT_EQ(camera.buffers_made(), Camera::kBuffers);
  }
}

void expect_exact_at_length(const Backend& backend, const Route& route) {
  // The buffers go round in the same way in every format, so the rarer ones need only a few turns.
  const std::vector<std::string> common = all_formats();
  for (const std::string& format : every_format()) {
    const int frames = std::ranges::count(common, format) != 0 ? 500 : 2 * Camera::kBuffers;
    for (const int padding : {0, padding_for(format)}) {
      expect_exact(backend, route, {format, {37, 21}, padding}, frames);
    }
  }
}

void expect_safe_from_writers(const Backend& backend, const Route& route) {
  const std::string writer = "videobalance brightness=0.25";
  Pipeline pipeline(fed(route.import_on(backend) + " ! " + writer));
  Camera camera(pipeline, route.memory);
  for (int i = 0; i < 2 * Camera::kBuffers; ++i) {
    const Frame out = pipeline.process(camera.shoot());
    EXPECT_FALSE(same_picture(out, camera.shot(i)));
    EXPECT_TRUE(same_picture(out, process(writer, moved_to(Memory::aligned, camera.shot(i)))));
  }
  EXPECT_EQ(pipeline.stats("import").text("path"), route.path);
  ASSERT_TRUE(eventually([&] { return camera.buffers_out() == 0; }));
  EXPECT_EQ(camera.buffers_changed(), 0);
}

void expect_imports_cached_while_their_memory_lives(const Backend& backend, const Route& route) {
  const VulkanSpy spy;
  Pipeline pipeline(fed(route.echo_on(backend)));
  {
    Camera camera(pipeline, route.memory);
    for (int i = 0; i < 5 * Camera::kBuffers; ++i) pipeline.process(camera.shoot());
    EXPECT_EQ(spy.counts().imports, Camera::kBuffers);
    EXPECT_EQ(spy.counts().live_imports, Camera::kBuffers);
  }
  ASSERT_TRUE(eventually([&] { return spy.counts().live_imports == 0; }));

  // New memory tends to get the address and the descriptor of memory that has just died.
  for (int i = 0; i < 20; ++i) {
    const Frame in = frame_of(flat("NV12", {37, 21}, cv::Scalar::all(10 * i)));
    EXPECT_TRUE(
        same_picture(pipeline.process(with_mask(moved_to(route.memory, in), uniform_mask(1))), in));
    ASSERT_TRUE(eventually([&] { return spy.counts().live_imports == 0; }));
  }
  EXPECT_EQ(spy.counts().imports, Camera::kBuffers + 20);
}

void expect_asynchronous(const Backend& backend, const Route& route) {
  Pipeline pipeline(fed(route.echo_on(backend)));
  VulkanSpy spy;
  Camera camera(pipeline, route.memory);
  wait_for(frame_view(pipeline.process(camera.shoot())));
  ASSERT_TRUE(eventually([&] { return camera.buffers_out() == 0; }));

  spy.pause();
  const int64_t submits = spy.counts().submits;
  const Frame first = pipeline.process(camera.shoot());
  const Frame second = pipeline.process(camera.shoot());
  EXPECT_GE(spy.counts().submits, submits + 2);
  if (route.memory != Memory::offered) {
    EXPECT_EQ(camera.buffers_out(), route.path == "copy" ? 0 : 2);
  }
  spy.resume();

  // All four come back with no further frame to push them out, and while the results are held.
  std::vector<Frame> buffers(Camera::kBuffers);
  for (Frame& buffer : buffers) buffer = camera.shoot();
  EXPECT_TRUE(same_picture(first, camera.shot(1)));
  EXPECT_TRUE(same_picture(second, camera.shot(2)));
}

void expect_one_crossing_each_way(const Backend& backend, const Route& route) {
  VulkanSpy spy;
  spy.look_discrete();
  // Two elements read the imported frame, and a third reads a result.
  const std::string reader = " ! cameocomposite mode=color " + backend.properties();
  Pipeline pipeline(fed(route.import_on(backend) + " ! tee name=split ! queue" + reader +
                        " ! appsink name=side sync=false split. ! queue" + reader + reader + " ! " +
                        exporter(backend, "memory=system")));
  Camera camera(pipeline, route.memory, {"NV12", {160, 120}});
  constexpr int kFrames = 10;
  for (int i = 0; i < kFrames; ++i) {
    const Frame out = pipeline.process(camera.shoot());
    EXPECT_TRUE(same_picture(out, camera.shot(i)));
    wait_for(frame_view(pipeline.pull("side").value()));
  }
  EXPECT_EQ(pipeline.stats("import").text("path"), route.path);

  // A tenth is room for the masks and for rounding to pages.
  constexpr int64_t kBytes = kFrames * 160 * 120 * 3 / 2;
  const auto once = AllOf(Ge(kBytes), Lt(kBytes * 11 / 10));
  EXPECT_THAT(spy.counts().bytes_to_card, once);
  EXPECT_THAT(spy.counts().bytes_to_host, once);
  EXPECT_EQ(spy.counts().host_bindings, 0);
}

void expect_short_buffers_refused(const Backend& backend, const Route& route) {
  const Picture picture = noise("NV12", {128, 96});
  const auto cut_to = [&](gssize size) {
    const Frame frame = frame_of(picture);
    gst_buffer_set_size(frame.buffer.get(), size);
    return moved_to(route.memory, frame);
  };
  const auto with_layout = [&](gsize chroma_offset, gint luma_stride) {
    Frame frame = moved_to(route.memory, padded_frame_of(picture, 0));
    GstVideoMeta* meta = gst_buffer_get_video_meta(frame.buffer.get());
    meta->offset[1] = chroma_offset;
    meta->stride[0] = luma_stride;
    return frame;
  };
  constexpr gsize kLuma = 128 * 96;
  std::vector<std::pair<std::string, Frame>> cases;
  cases.emplace_back("one byte short", cut_to(kLuma * 3 / 2 - 1));
  cases.emplace_back("pages short", cut_to(100));
  cases.emplace_back("a plane ends one byte late", with_layout(kLuma + 1, 128));
  cases.emplace_back("an offset that wraps around", with_layout(G_MAXSIZE - 10, 128));
  cases.emplace_back("a stride that is too long", with_layout(kLuma, 1024));
  cases.emplace_back("a stride that overflows", with_layout(kLuma, G_MAXINT));
  cases.emplace_back("a stride that leads before the start", with_layout(kLuma, -128));

  for (auto& [name, frame] : cases) {
    SCOPED_TRACE(name);
    Pipeline pipeline(fed(route.import_on(backend)));
    pipeline.push(std::move(frame));
    const Message error = pipeline.error();
    EXPECT_EQ(error.source, "import");
    EXPECT_THAT(error.text, testing::ContainsRegex("bytes|stride"));
  }
}

}  // namespace cameo::test
