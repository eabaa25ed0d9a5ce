// `cameo live`: its arguments, and the loop that keeps the camera and the output going.
#include <poll.h>
#include <unistd.h>

#include <regex>
#include <thread>

#include "kernels/core/error.h"
#include "tools/command/live/camera.h"
#include "tools/command/live/display.h"
#include "tools/command/media/effect.h"
#include "tools/command/media/gstreamer.h"
#include "tools/command/media/interruption.h"
#include "tools/command/options.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

constexpr std::string_view kHelp =
    R"(Usage: cameo live [--camera DEVICE] [--output DEVICE] [--size WxH] [--json] [PROPERTY=VALUE...]

Shows a camera with its background blurred, or with what the properties say, until Ctrl-C. They are
those of `cameo apply`. Each further line of PROPERTY=VALUE on standard input applies at once.

  -c, --camera DEVICE  by default the first colour camera
  -o, --output DEVICE  a v4l2loopback device, in place of a window
  -s, --size WxH       take the camera's smooth mode that is nearest to this; by default 1280x720
      --json           write JSON at the end
  -h, --help           show this text
)";

Size size_in(const std::string& typed) {
  std::smatch sides;
  Size size;
  if (std::regex_match(typed, sides, std::regex(R"((\d{1,4})x(\d{1,4}))")))
    size = {std::stoi(sides[1]), std::stoi(sides[2])};
  if (!size.within_limits()) throw Misuse("--size needs a size such as 1280x720, not " + typed);
  return size;
}

std::string variable(const char* name) {
  const char* value = g_getenv(name);
  return value != nullptr ? value : "";
}

// Applies the lines of standard input as they come.
class Console {
 public:
  explicit Console(const Effect& effect) : effect_(effect) {
    (void)std::signal(SIGTTIN, SIG_IGN);  // A job in the background would stop at its first read.
  }

  void read_changes() {
    std::array<char, 4096> bytes{};
    for (pollfd input{STDIN_FILENO, POLLIN, 0}; open_ && !interrupted && poll(&input, 1, 0) > 0;) {
      const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
      open_ = count > 0;
      typed_ += open_ ? std::string(bytes.data(), count) : "\n";
      for (size_t end = 0; (end = typed_.find('\n')) != std::string::npos; typed_.erase(0, end + 1))
        change(typed_.substr(0, end));
    }
  }

 private:
  void change(std::string line) const try {
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    line = std::regex_replace(line, std::regex(R"(^\s*([\w-]*)\s*(=?)\s*(.*?)\s*$)"), "$1$2$3");
    if (line.empty()) return;
    effect_.change(line);
    say("set " + line);
  } catch (const Misuse& misuse) {
    say(misuse.what());
  }

  const Effect& effect_;
  std::string typed_;
  bool open_ = true;
};

// Gives a camera's frames, and opens it again whenever it has failed.
class Feed {
 public:
  Feed(std::string source, std::string device, Size size)
      : source_(std::move(source)), device_(std::move(device)), size_(size) {}

  bool has_ended() const { return camera_ && camera_->has_ended(); }
  bool is_away() const { return away_; }

  // Returns null after a moment without a frame. Throws if the camera has never given one.
  Ref<GstSample> take() try {
    if (!camera_) camera_.emplace(source_, device_, size_);
    Ref<GstSample> frame = camera_->take();
    if (frame && std::exchange(away_, false)) say("the camera is back");
    started_ |= frame != nullptr;
    return frame;
  } catch (const Error& error) {
    if (!started_) throw;
    camera_.reset();
    if (!std::exchange(away_, true))
      say(text("waiting for the camera to come back. ", error.what()));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return nullptr;
  }

 private:
  std::string source_, device_;
  Size size_;
  std::optional<Camera> camera_;
  bool started_ = false;
  bool away_ = false;
};

}  // namespace

int live(int argc, char** argv) {
  const Arguments arguments(argc, argv,
                            {{"camera", 'c', "a device"},
                             {"output", 'o', "a device"},
                             {"size", 's', "a size such as 1280x720"}});
  if (arguments.helps(kHelp)) return 0;
  const Size size = size_in(arguments.has("size") ? arguments.text_of("size") : "1280x720");
  start_gstreamer();
  const Effect effect(arguments.words);
  const std::string source = variable("CAMEO_DEMO_SOURCE");
  const std::string output = arguments.text_of("output");
  Feed feed(source, source.empty() ? find_camera(arguments.text_of("camera"), output) : "", size);
  catch_interruptions();
  Display display(effect.bin(), output, variable("CAMEO_DEMO_SINK"));
  Console console(effect);

  int64_t frames = 0;
  while (!interrupted && !feed.has_ended() && display.is_open()) {
    console.read_changes();
    if (!display.wait_for_room()) continue;
    if (const Ref<GstSample> frame = feed.take()) {
      if (frames++ == 0)
        say(text("the camera gives ", describe_mode(gst_sample_get_caps(frame.get())),
                 ". Type PROPERTY=VALUE to change the effect, or press Ctrl-C to stop."));
      display.show(frame.get());
    } else if (feed.is_away()) {
      display.show_black();
    }
  }
  display.finish();
  if (arguments.has("json")) print_json({{"frames", frames}});
  return 0;
}

}  // namespace cameo::command
