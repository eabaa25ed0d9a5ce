#include "tests/elements/soak/whole_chain.h"

#include <unistd.h>

#include <cstdlib>

#include "tests/kernels/nn/model_file.h"

namespace cameo::test {
namespace {

std::string describe(const Backend& backend, const std::string& pose, const Scratch& scratch) {
  ModelFile means({1, 6, 8, 3});
  means.add(Op::mean, {0, means.integers({1, 2})}, {1, 3});
  const std::string on = " " + backend.properties() + " ! ";
  return "videotestsrc name=in pattern=black ! video/x-raw,format=I420,width=160,height=160,"
         "colorimetry=bt601 ! videoconvertscale add-borders=false"
         " ! capsfilter name=shape caps=video/x-raw,framerate=30/1"
         " ! cameocheck name=stamp stamp=true ! cameoimport" +
         on + backend.segment() + " ! " +
         pose_on(backend, "model=lite mask=true location=/dev/null post-messages=true " + pose) +
         " ! cameoinfer model=" + in_quotes(means.save(scratch.path("means.tflite"))) + on +
         "cameoframe" + on + backend.composite("stall-timeout=1 choke=8 feather=8") +
         " ! cameooverlay name=overlay" + on +
         "cameocheck name=check verify-interval=50 location=/dev/null summary-interval=1" + on +
         "cameoexport" + on + "fakesink name=out sync=false enable-last-sample=false";
}

}  // namespace

int64_t amount(const char* variable, int64_t short_run) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stoll(value) : short_run;
}

WholeChain::WholeChain(const Backend& backend, const std::string& pose_properties)
    : pipeline_(describe(backend, pose_properties, scratch_)) {
  // An application reads its bus. Messages that were left there would look like a leak.
  gst_bus_set_sync_handler(
      Owned<GstBus>(gst_element_get_bus(pipeline_.get())).get(),
      [](GstBus* /*bus*/, GstMessage* message, gpointer /*data*/) {
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) return GST_BUS_PASS;
        gst_message_unref(message);
        return GST_BUS_DROP;
      },
      nullptr, nullptr);
  pipeline_.watch(
      "in", "src", GST_PAD_PROBE_TYPE_BUFFER,
      [this,
       person = bytes_of(frame_of(encode(astronaut({160, 160}), "I420")))](GstPadProbeInfo* info) {
        if (!shows_person_) return;
        gst_buffer_fill(GST_PAD_PROBE_INFO_BUFFER(info), 0, person.data(), person.size());
      });
  pipeline_.watch("out", "sink", GST_PAD_PROBE_TYPE_BUFFER,
                  [this](GstPadProbeInfo* /*info*/) { ++frames_; });
}

void WholeChain::pass(int64_t count) {
  alarm(600);  // The watchdog allows each case that long, and this one each step.
  const auto deadline = std::chrono::steady_clock::now() + pipeline_.timeout;
  for (const int64_t goal = frames_ + count; frames_ < goal; g_usleep(1000)) {
    if (const auto errors = pipeline_.messages(GST_MESSAGE_ERROR); !errors.empty()) {
      throw std::runtime_error(errors[0].source + ": " + errors[0].text + "\n" + errors[0].details);
    }
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("The chain hangs");
  }
}

}  // namespace cameo::test
