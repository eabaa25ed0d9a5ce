#include <gst/app/app.h>
#include <malloc.h>

#include <fstream>
#include <iostream>
#include <list>
#include <memory>
#include <vector>

#include "kernels/core/error.h"
#include "tests/bench/bench.h"

namespace cameo::bench {
namespace {

constexpr int kRate = 30;

std::string fed(const Chain& chain) {
  return text("appsrc name=source format=time caps=video/x-raw,colorimetry=bt709,format=",
              chain.format, ",width=", chain.size.width, ",height=", chain.size.height,
              ",framerate=", kRate, "/1 ! ", chain.elements);
}

using Sample = std::unique_ptr<GstSample, decltype(&gst_sample_unref)>;

// A pipeline that starts at an element named `source` and ends in an appsink.
class Pipeline {
 public:
  explicit Pipeline(const std::string& description) {
    g_autoptr(GError) error = nullptr;
    pipeline_ = gst_parse_launch_full((description + " ! appsink name=sink sync=false").c_str(),
                                      nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (pipeline_ == nullptr) throw Error(Fault::not_found, error->message);
    source_ = gst_bin_get_by_name(GST_BIN(pipeline_), "source");
    sink_ = gst_bin_get_by_name(GST_BIN(pipeline_), "sink");
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    gst_element_set_state(pipeline_, GST_STATE_NULL);
    gst_object_unref(sink_);
    gst_object_unref(source_);
    gst_object_unref(pipeline_);
  }

  GstElement* source() const { return source_; }

  // A count from the `stats` of the element with that name, or 0 if there is no such element.
  guint64 count(const char* name, const char* field) const {
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline_), name);
    g_autoptr(GstStructure) stats = nullptr;
    guint64 value = 0;
    if (element != nullptr) g_object_get(element, "stats", &stats, nullptr);
    if (stats != nullptr) gst_structure_get_uint64(stats, field, &value);
    return value;
  }

  void play() const {
    if (gst_element_set_state(pipeline_, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) fail();
  }

  Sample pull() const {
    GstSample* sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink_), 30 * GST_SECOND);
    if (sample == nullptr) fail();
    return {sample, gst_sample_unref};
  }

 private:
  [[noreturn]] void fail() const {
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline_);
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = nullptr;
    if (message != nullptr) gst_message_parse_error(message, &error, nullptr);
    throw Error(Fault::internal, error != nullptr ? error->message : "The pipeline gave no frame.");
  }

  GstElement* pipeline_ = nullptr;
  GstElement* source_ = nullptr;
  GstElement* sink_ = nullptr;
};

std::vector<Sample> read_frames(const std::string& folder, Chain chain) {
  const std::string path =
      text(folder, "/", chain.scene, "_", chain.size.height, "p.", chain.format);
  g_autoptr(GMappedFile) file = g_mapped_file_new(path.c_str(), FALSE, nullptr);
  if (file == nullptr) throw Error(Fault::not_found, path, " cannot be read.");
  const size_t bytes = g_mapped_file_get_length(file) / kFrames;
  chain.elements =
      chain.place == Frames::on_gpu ? "cameoimport backend=vulkan mode=copy" : "identity";
  const Pipeline pipeline(fed(chain));
  pipeline.play();
  std::vector<Sample> frames;
  frames.reserve(kFrames);
  for (size_t index = 0; index < kFrames; ++index) {
    gst_app_src_push_buffer(
        GST_APP_SRC(pipeline.source()),
        gst_buffer_new_memdup(g_mapped_file_get_contents(file) + index * bytes, bytes));
    frames.push_back(pipeline.pull());
  }
  return frames;
}

// Making the frames must neither hide a job's memory under its peak, nor leave it freed pages.
void forget_peak_memory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
}

// Unlike getrusage(), this leaves out the program that started this one.
double peak_resident_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> word) return std::stod(word) * 1024 / 1e6;
  }
  throw Error(Fault::not_found, "/proc/self/status does not give the peak memory.");
}

}  // namespace

void run_chain(benchmark::State& state, const std::string& folder, const Chain& chain) {
  const bool resident = chain.place == Frames::on_gpu;
  gst_init(nullptr, nullptr);
  const std::vector<Sample> frames = read_frames(folder, chain);
  forget_peak_memory();

  std::list<Pipeline> pipelines;
  for (int stream = 0; stream < chain.streams; ++stream) {
    pipelines.emplace_back(fed(chain)).play();
  }
  guint64 count = 0;
  const auto run_one = [&] {
    const int shown = std::abs(static_cast<int>(count % (2 * kFrames - 2)) - (kFrames - 1));
    for (const Pipeline& pipeline : pipelines) {
      // The copy shares the pixels, and has timestamps and metadata of its own.
      GstBuffer* buffer = gst_buffer_copy(gst_sample_get_buffer(frames[shown].get()));
      GST_BUFFER_PTS(buffer) = count * GST_SECOND / kRate;
      GST_BUFFER_DURATION(buffer) = GST_SECOND / kRate;
      gst_app_src_push_buffer(GST_APP_SRC(pipeline.source()), buffer);
    }
    ++count;
    for (const Pipeline& pipeline : pipelines) {
      const Sample result = pipeline.pull();
      uint8_t byte = 0;
      // Reading waits for the GPU, and brings the whole frame back.
      if (!resident) gst_buffer_extract(gst_sample_get_buffer(result.get()), 0, &byte, 1);
    }
  };
  for (int index = 0; index < kFrames; ++index) run_one();  // Loads the model and fills the pools.
  const guint64 detections = pipelines.front().count("pose", "detections");
  time_frames(state, run_one);
  if (pipelines.front().count("pose", "detections") != detections) {
    throw Error(Fault::internal, "cameopose lost the person, so its time is not that of tracking.");
  }
  state.counters["peak_rss_mb"] = peak_resident_megabytes();
}

void print_first_frames(const std::string& file, const std::string& chain) {
  gst_init(nullptr, nullptr);
  g_autoptr(GMappedFile) mapped = g_mapped_file_new(file.c_str(), FALSE, nullptr);
  if (mapped == nullptr) throw Error(Fault::not_found, file, " cannot be read.");
  const Pipeline pipeline(fed({chain}));
  gint64 sent = 0;
  g_autoptr(GstPad) pad = gst_element_get_static_pad(pipeline.source(), "src");
  gst_pad_add_probe(
      pad, GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad* source, GstPadProbeInfo* /*info*/, gpointer time) {
        // A camera's allocation query also waits until every element has taken the caps.
        g_autoptr(GstQuery) drain = gst_query_new_drain();
        if (*static_cast<gint64*>(time) == 0) gst_pad_peer_query(source, drain);
        *static_cast<gint64*>(time) = g_get_monotonic_time();
        return GST_PAD_PROBE_OK;
      },
      &sent, nullptr);
  pipeline.play();
  for (int index = 0; index < 6; ++index) {
    GstBuffer* buffer =
        gst_buffer_new_memdup(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped));
    GST_BUFFER_PTS(buffer) = index * GST_SECOND / kRate;
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.source()), buffer);
    uint8_t byte = 0;
    gst_buffer_extract(gst_sample_get_buffer(pipeline.pull().get()), 0, &byte, 1);
    std::cout << std::fixed << sent / 1e6 << ' ' << g_get_monotonic_time() / 1e6 << '\n';
  }
}

}  // namespace cameo::bench
