// Drives a pipeline from a test. A bus error, or a wait that lasts too long, throws.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "tests/elements/support/owned.h"

namespace cameo::test {

inline constexpr const char* kSource = "appsrc name=in format=time";
inline constexpr const char* kSink = "appsink name=out sync=false enable-last-sample=false";

// Puts a chain of elements between kSource and kSink.
std::string fed(const std::string& chain);

// A path as the value of a property in a pipeline's description.
std::string in_quotes(const std::string& path);

// An error, a warning or a QoS message.
struct Message {
  GstMessageType type;
  std::string source;  // The element's name.
  std::string text;    // What an application shows, without the debug details.
  std::string details;
};

// An element's `stats` at one moment. A field that is missing or of another type throws.
class Stats {
 public:
  explicit Stats(GstElement* element);

  guint64 count(const char* field) const;
  std::string text(const char* field) const;

 private:
  Owned<GstStructure> structure_;
};

class Pipeline {
 public:
  // The description is gst-launch's. Nothing starts yet.
  explicit Pipeline(const std::string& description);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { stop(); }

  GstElement* get() const { return pipeline_.get(); }
  GstElement* element(const char* name) const;
  Owned<GstPad> pad(const char* element_name, const char* pad_name) const;
  void set(const char* element_name, const char* property, const std::string& value) const;
  Stats stats(const char* element_name) const { return Stats(element(element_name)); }

  // Calls `watcher`, on the streaming thread, with all of these types that pass the pad.
  using Watcher = std::function<void(GstPadProbeInfo*)>;
  void watch(const char* element_name, const char* pad_name, int types, Watcher watcher);
  // Makes the sink "out" say that it understands this metadata.
  void accept_meta(GType api);

  // Everything below that feeds or waits calls this itself.
  void play();
  // Waits until the whole pipeline plays. A flush before that can leave its sinks paused for good.
  void settle() const;
  void stop(GstState state = GST_STATE_NULL);

  void push(Frame frame, const char* source = "in");
  void end(const char* source = "in");

  // Nothing at the end of the stream.
  std::optional<Frame> pull(const char* sink = "out");
  // The frames up to the end of the stream.
  std::vector<Frame> drain(const char* sink = "out");
  // Pushes a frame and waits for its result.
  Frame process(Frame frame);

  // Waits for the first error. It throws if a frame or the end of the stream arrives instead.
  Message error();
  // Lets waits go on after the errors so far.
  void forget_error() {
    messages(GST_MESSAGE_ERROR);
    error_.reset();
  }
  // Those posted so far.
  std::vector<Message> messages(GstMessageType type);

  // How long a wait may last.
  std::chrono::seconds timeout{120};

 private:
  Owned<GstSample> wait_for_sample(const char* sink);

  Owned<GstElement> pipeline_;
  std::list<Watcher> watchers_;
  std::vector<Message> messages_;
  std::optional<Message> error_;
  bool playing_ = false;
};

// Sends one frame through a new chain.
Frame process(const std::string& chain, Frame frame);

}  // namespace cameo::test
