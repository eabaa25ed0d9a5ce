#include "tests/elements/check/rig.h"

#include <algorithm>
#include <fstream>

namespace cameo::test {

Lines read_lines(const std::string& path) {
  Lines lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(Json::parse(line));
  return lines;
}

std::vector<std::string> outline(const Lines& lines) {
  std::vector<std::string> parts;
  for (const Json& line : lines) {
    if (line["kind"] == "summary") continue;
    parts.push_back(line["kind"].get<std::string>() + "@" + line["frame"].dump() +
                    (line["state"] == "end" ? " end" : ""));
  }
  return parts;
}

Feed::Feed(GstPad* sink, bool live)
    : pad_(GST_PAD(gst_object_ref_sink(gst_pad_new("feed", GST_PAD_SRC)))),
      tiny_(frame_of(flat("GRAY8", {4, 4}, 128))) {
  if (live) {
    gst_pad_set_query_function(pad_.get(),
                               [](GstPad* pad, GstObject* parent, GstQuery* query) -> gboolean {
                                 if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
                                   return gst_pad_query_default(pad, parent, query);
                                 gst_query_set_latency(query, TRUE, 0, GST_CLOCK_TIME_NONE);
                                 return TRUE;
                               });
  }
  gst_pad_set_active(pad_.get(), TRUE);
  if (gst_pad_link(pad_.get(), sink) != GST_PAD_LINK_OK) throw std::runtime_error("No link");
}

Feed::~Feed() { gst_pad_set_active(pad_.get(), FALSE); }

void Feed::start_segment(GstClockTime start, double speed) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.rate = speed;
  (speed > 0 ? segment.start : segment.stop) = start;
  send(gst_event_new_segment(&segment));
}

GstFlowReturn Feed::push(Frame frame) {
  Owned<GstCaps> caps(gst_caps_copy(frame.caps.get()));
  GstStructure* structure = gst_caps_get_structure(caps.get(), 0);
  if (gst_structure_has_name(structure, "video/x-raw")) {
    gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, std::stoi(rate),
                        std::stoi(rate.substr(rate.find('/') + 1)), nullptr);
  }
  if (!caps_) send(gst_event_new_stream_start("test"));
  if (!caps_ || !gst_caps_is_equal(caps.get(), caps_.get())) send(gst_event_new_caps(caps.get()));
  if (!std::exchange(caps_, std::move(caps))) start_segment(0, 1);
  return gst_pad_push(pad_.get(), frame.buffer.release());
}

GstFlowReturn Feed::tick(GstClockTime pts, const std::function<void(GstBuffer*)>& edit) {
  Frame frame{Owned<GstCaps>(gst_caps_ref(tiny_.caps.get())),
              Owned<GstBuffer>(gst_buffer_copy(tiny_.buffer.get()))};
  GST_BUFFER_PTS(frame.buffer.get()) = pts;
  if (edit) edit(frame.buffer.get());
  return push(std::move(frame));
}

void Feed::seek(GstClockTime start, double speed) {
  send(gst_event_new_flush_start());
  send(gst_event_new_flush_stop(TRUE));
  start_segment(start, speed);
}

Rig::Rig(const std::string& chain, bool live)
    : pipeline("identity name=first ! " + chain +
               " ! fakesink name=out sync=false async=false enable-last-sample=false"),
      live_(live) {
  pipeline.set("check", "location", report);
  pipeline.watch("out", "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [this](GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_EOS) ended.set_value();
  });
  feeds.emplace_back(pipeline.pad("first", "sink").get(), live);
  if (!live) pipeline.play();
}

Feed& Rig::request(const char* pad_template) {
  const Owned<GstPad> pad(gst_element_request_pad_simple(pipeline.element("check"), pad_template));
  return feeds.emplace_back(pad.get(), live_);
}

Lines Rig::finish() {
  // The main stream's end brings the summary, so it goes last.
  std::for_each(feeds.rbegin(), feeds.rend(), [](Feed& feed) { feed.send(gst_event_new_eos()); });
  if (ended.get_future().wait_for(pipeline.timeout) != std::future_status::ready) {
    throw std::runtime_error("The end of the stream did not arrive");
  }
  for (const Message& error : pipeline.messages(GST_MESSAGE_ERROR)) ADD_FAILURE() << error.text;
  return read_lines(report);
}

Lines Rig::findings() {
  Lines lines = finish();
  std::erase_if(lines, [](const Json& line) { return line["kind"] == "summary"; });
  return lines;
}

}  // namespace cameo::test
