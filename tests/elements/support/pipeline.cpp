#include "tests/elements/support/pipeline.h"

#include <gst/app/app.h>

#include <stdexcept>

namespace cameo::test {
namespace {

constexpr GstClockTime kBusInterval = 20 * GST_MSECOND;

Message read_message(GstMessage* message) {
  Message result{GST_MESSAGE_TYPE(message), GST_MESSAGE_SRC_NAME(message)};
  GError* error = nullptr;
  gchar* details = nullptr;
  if (result.type == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, &details);
  if (result.type == GST_MESSAGE_WARNING) gst_message_parse_warning(message, &error, &details);
  if (const Owned<GError> owned{error}) result.text = owned->message;
  result.details = take_string(details);
  return result;
}

}  // namespace

std::string fed(const std::string& chain) {
  return std::string(kSource) + " ! " + chain + " ! " + kSink;
}

std::string in_quotes(const std::string& path) { return '"' + path + '"'; }

Stats::Stats(GstElement* element) {
  GstStructure* structure = nullptr;
  g_object_get(element, "stats", &structure, nullptr);
  if (structure == nullptr) throw std::runtime_error("The element has no stats");
  structure_.reset(structure);
}

guint64 Stats::count(const char* field) const {
  guint64 value = 0;
  if (!gst_structure_get_uint64(structure_.get(), field, &value)) {
    throw std::runtime_error(std::string("The stats have no guint64 called ") + field);
  }
  return value;
}

std::string Stats::text(const char* field) const {
  const char* value = gst_structure_get_string(structure_.get(), field);
  if (value == nullptr) {
    throw std::runtime_error(std::string("The stats have no string called ") + field);
  }
  return value;
}

Pipeline::Pipeline(const std::string& description) {
  GError* error = nullptr;
  GstElement* pipeline =
      gst_parse_launch_full(description.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (const Owned<GError> owned{error}) {
    throw std::runtime_error(description + ": " + owned->message);
  }
  pipeline_.reset(GST_ELEMENT(gst_object_ref_sink(pipeline)));
  // Otherwise stopping would discard the messages that have not been read.
  gst_pipeline_set_auto_flush_bus(GST_PIPELINE(pipeline), FALSE);
}

GstElement* Pipeline::element(const char* name) const {
  GstElement* found = gst_bin_get_by_name(GST_BIN(get()), name);
  if (found == nullptr) throw std::runtime_error(std::string("There is no element called ") + name);
  gst_object_unref(found);  // The pipeline keeps it alive.
  return found;
}

Owned<GstPad> Pipeline::pad(const char* element_name, const char* pad_name) const {
  Owned<GstPad> found(gst_element_get_static_pad(element(element_name), pad_name));
  if (!found) throw std::runtime_error(std::string("There is no pad called ") + pad_name);
  return found;
}

void Pipeline::set(const char* element_name, const char* property, const std::string& value) const {
  GObject* object = G_OBJECT(element(element_name));
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(object), property) == nullptr) {
    throw std::runtime_error(std::string("There is no property called ") + property);
  }
  gst_util_set_object_arg(object, property, value.c_str());
}

void Pipeline::watch(const char* element_name, const char* pad_name, int types, Watcher watcher) {
  const auto call = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
    (*static_cast<Watcher*>(data))(info);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pad(element_name, pad_name).get(), static_cast<GstPadProbeType>(types), call,
                    &watchers_.emplace_back(std::move(watcher)), nullptr);
}

void Pipeline::accept_meta(GType api) {
  const auto answer = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
    gst_query_add_allocation_meta(query, GPOINTER_TO_SIZE(data), nullptr);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(pad("out", "sink").get(), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer,
                    GSIZE_TO_POINTER(api), nullptr);
}

void Pipeline::play() {
  if (playing_) return;
  playing_ = true;
  error_.reset();
  const bool failed = gst_element_set_state(get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE;
  messages(GST_MESSAGE_ERROR);
  if (failed && !error_) throw std::runtime_error("The start failed without a bus error");
}

void Pipeline::settle() const {
  gst_element_get_state(get(), nullptr, nullptr, std::chrono::nanoseconds(timeout).count());
  // The thread that completes a state change holds this lock until it has told every child.
  GST_STATE_LOCK(get());
  GST_STATE_UNLOCK(get());
}

void Pipeline::stop(GstState state) {
  gst_element_set_state(get(), state);
  // In READY an appsink still holds the frames and the end of the last run.
  const auto reset = [](const GValue* sink, gpointer /*data*/) {
    gst_element_set_state(GST_ELEMENT(g_value_get_object(sink)), GST_STATE_NULL);
  };
  GstIterator* sinks = gst_bin_iterate_sinks(GST_BIN(get()));
  gst_iterator_foreach(sinks, reset, nullptr);
  gst_iterator_free(sinks);
  messages(GST_MESSAGE_ERROR);
  playing_ = false;
  // A bin finishes a state change on another thread, which holds it. If that thread let go last,
  // the elements and their buffers would die there, after the test has ended.
  for (int i = 0; state == GST_STATE_NULL && i < 500 && GST_OBJECT_REFCOUNT_VALUE(get()) > 1; ++i) {
    g_usleep(1000);
  }
}

void Pipeline::push(Frame frame, const char* source) {
  play();
  GstAppSrc* app_source = GST_APP_SRC(element(source));
  gst_app_src_set_caps(app_source, frame.caps.get());
  gst_app_src_push_buffer(app_source, frame.buffer.release());
}

void Pipeline::end(const char* source) {
  play();
  gst_app_src_end_of_stream(GST_APP_SRC(element(source)));
}

// Null after an error or at the end of the stream.
Owned<GstSample> Pipeline::wait_for_sample(const char* sink) {
  play();
  GstAppSink* app_sink = GST_APP_SINK(element(sink));
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (std::chrono::steady_clock::now() < deadline) {
    Owned<GstSample> sample(gst_app_sink_try_pull_sample(app_sink, kBusInterval));
    if (sample) return sample;
    const bool ended = gst_app_sink_is_eos(app_sink);
    messages(GST_MESSAGE_ERROR);
    if (ended || error_) return nullptr;
  }
  throw std::runtime_error("The pipeline hangs: no frame, end of stream or error arrived");
}

std::optional<Frame> Pipeline::pull(const char* sink) {
  if (const Owned<GstSample> sample = wait_for_sample(sink)) {
    return Frame{Owned<GstCaps>(gst_caps_ref(gst_sample_get_caps(sample.get()))),
                 Owned<GstBuffer>(gst_buffer_ref(gst_sample_get_buffer(sample.get())))};
  }
  if (error_) {
    throw std::runtime_error(error_->source + ": " + error_->text + "\n" + error_->details);
  }
  return std::nullopt;
}

std::vector<Frame> Pipeline::drain(const char* sink) {
  std::vector<Frame> frames;
  while (std::optional<Frame> frame = pull(sink)) frames.push_back(std::move(*frame));
  return frames;
}

Frame Pipeline::process(Frame frame) {
  push(std::move(frame));
  std::optional<Frame> result = pull();
  if (!result) throw std::runtime_error("The stream ended without a frame");
  return std::move(*result);
}

Message Pipeline::error() {
  if (wait_for_sample("out")) throw std::runtime_error("A frame arrived instead of an error");
  if (!error_) throw std::runtime_error("The stream ended without an error");
  return *error_;
}

std::vector<Message> Pipeline::messages(GstMessageType type) {
  const Owned<GstBus> bus(gst_element_get_bus(get()));
  const auto kept =
      static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_QOS);
  while (const Owned<GstMessage> message{gst_bus_pop_filtered(bus.get(), kept)}) {
    messages_.push_back(read_message(message.get()));
    if (!error_ && messages_.back().type == GST_MESSAGE_ERROR) error_ = messages_.back();
  }
  std::vector<Message> found = messages_;
  std::erase_if(found, [&](const Message& message) { return message.type != type; });
  return found;
}

Frame process(const std::string& chain, Frame frame) {
  return Pipeline(fed(chain)).process(std::move(frame));
}

}  // namespace cameo::test
