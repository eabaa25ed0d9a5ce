// Feeds a chain with a cameocheck from the test's own thread, and reads its report.
#pragma once

#include <atomic>
#include <future>
#include <nlohmann/json.hpp>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/scratch.h"

namespace cameo::test {

using Json = nlohmann::json;
using Lines = std::vector<Json>;

Lines read_lines(const std::string& path);
// Each as "kind@frame", with " end" after an end. Summaries are left out.
std::vector<std::string> outline(const Lines& lines);

inline GstClockTime thirtieths(double frames) { return std::llround(frames * GST_SECOND / 30); }

// A source pad of the test's own.
class Feed {
 public:
  Feed(GstPad* sink, bool live);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  // It sends whatever has to come first. `rate` goes into the caps of video.
  GstFlowReturn push(Frame frame);
  // A tiny gray frame, with no duration.
  GstFlowReturn tick(GstClockTime pts, const std::function<void(GstBuffer*)>& edit = {});
  void send(GstEvent* event) { gst_pad_push_event(pad_.get(), event); }
  // As a flushing seek does.
  void seek(GstClockTime start, double speed = 1);

  std::string rate = "30/1";

 private:
  void start_segment(GstClockTime start, double speed);

  Owned<GstPad> pad_;
  Owned<GstCaps> caps_;
  Frame tiny_;
};

class Rig {
 public:
  // The element "check" of the chain writes the report, and "first" takes the frames.
  explicit Rig(const std::string& chain, bool live = false);

  Feed& request(const char* pad_template);
  // Ends the stream, and returns the whole report.
  Lines finish();
  // The same, without the summaries.
  Lines findings();

  Scratch scratch;
  std::string report = scratch.path("report.jsonl");
  std::promise<void> ended;
  Pipeline pipeline;
  std::list<Feed> feeds;
  Feed& video() { return feeds.front(); }

 private:
  bool live_;
};

// Keeps the device open, and so its shaders compiled, from one Rig of a test to the next.
class CheckTest : public BackendTest {
 protected:
  void SetUp() override {
    CAMEO_NEED_BACKEND(backend());
    keeper_.emplace(fed("cameoimport " + backend().properties())).play();
  }

 private:
  std::optional<Pipeline> keeper_;
};

// The checker that a Rig reads.
inline std::string checker(const std::string& properties = "") {
  return "cameocheck name=check " + properties;
}

}  // namespace cameo::test
