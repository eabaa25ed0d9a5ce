// Runs the pipeline, and shows what reaches its appsink until the window is closed.
#include <gst/app/gstappsink.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "renderer.h"
#include "window.h"

namespace {

constexpr const char* kUsage =
    "Usage: vulkan-viewer SOURCE\n\n"
    "SOURCE is one argument, in gst-launch-1.0's syntax, such as 'v4l2src ! decodebin'.\n";

// The plain mask, for which nothing at all is read back.
constexpr const char* kChain =
    " ! videoconvert ! video/x-raw,format=BGRA"
    " ! cameoimport name=import backend=vulkan ! cameosegment name=segment zoom=false smoothing=0"
    " ! appsink name=sink max-buffers=1 drop=true enable-last-sample=false";

constexpr GstClockTime kPollInterval = 20 * GST_MSECOND;

struct Stop {
  void operator()(GstElement* pipeline) const {
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
  }
};
using Pipeline = std::unique_ptr<GstElement, Stop>;

Pipeline launch(const std::string& source) {
  g_autoptr(GError) error = nullptr;
  Pipeline pipeline(gst_parse_launch((source + kChain).c_str(), &error));
  if (error != nullptr) throw std::runtime_error(error->message);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);  // A failure appears on the bus.
  return pipeline;
}

void throw_bus_error(GstElement* pipeline, GstClockTime timeout) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(bus, timeout, GST_MESSAGE_ERROR);
  if (message == nullptr) return;
  g_autoptr(GError) error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  throw std::runtime_error(error->message);
}

// At the end of the stream, the last frame stays.
void show(GstElement* pipeline, Window& window) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  std::optional<Renderer> renderer;  // The first frame says which device to use.
  for (auto events = window.poll(); !events.closed; events = window.poll()) {
    g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), kPollInterval);
    if (sample != nullptr && renderer) renderer->replace(Frame(sample));
    if (sample != nullptr && !renderer) renderer.emplace(window, Frame(sample));
    if (renderer && (sample != nullptr || events.damaged)) renderer->draw();
    // An appsink that has ended returns at once, so then the loop waits here.
    throw_bus_error(pipeline, gst_app_sink_is_eos(GST_APP_SINK(sink)) ? kPollInterval : 0);
  }
}

void print_stats(GstElement* pipeline, const char* name) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_autoptr(GstStructure) stats = nullptr;
  g_object_get(element, "stats", &stats, nullptr);
  g_autofree gchar* text = gst_structure_to_string(stats);
  g_print("%s: %s\n", name, text);
}

}  // namespace

int main(int argc, char** argv) {
  // GStreamer gives a Vulkan instance the surface extension of just one window system.
  g_setenv("GST_VULKAN_WINDOW", "xcb", TRUE);
  gst_init(&argc, &argv);
  if (argc != 2 || argv[1][0] == '-') {
    g_printerr("%s", kUsage);
    return 2;
  }
  try {
    Window window("Cameo", 960, 540);
    const Pipeline pipeline = launch(argv[1]);
    show(pipeline.get(), window);
    print_stats(pipeline.get(), "import");
    print_stats(pipeline.get(), "segment");
  } catch (const std::exception& error) {
    g_printerr("vulkan-viewer: %s\n", error.what());
    return 1;
  }
}
