// What the elements share that attach results to frames and leave the pixels alone.
#pragma once

#include "elements/common/memory/buffers.h"
#include "elements/common/memory/pools.h"
#include "elements/common/shell/filter.h"
#include "lib/frame_view.h"
#include "lib/metas.h"

namespace cameo {

// `Impl` supplies configure(const VideoInfo&) and
// analyse(GstBuffer*, const Frame&, GstCameoFrameId), whose buffer is writable. If it also has
// rest(), that takes analyse()'s place while nobody uses the kinds of result that results() names.
template <class Impl, class SettingsType, class State>
class Analyser : public Filter<Impl, SettingsType, State> {
  using Base = Filter<Impl, SettingsType, State>;

 public:
  explicit Analyser(GstBaseTransform* base) : Base(base) {
    gst_base_transform_set_qos_enabled(base, TRUE);
    this->wait_for_gpu_on_own_thread();
  }

 protected:
  static void bind_analyser(GstBaseTransformClass* klass) {
    add_pad_template(klass, GST_PAD_SINK, picture_caps());
    add_pad_template(klass, GST_PAD_SRC, picture_caps());
    Base::bind_filter(klass);
    Shell<Impl>::template bind<&Analyser::propose_allocation>(klass->propose_allocation);
    Shell<Impl>::template bind<&Analyser::prepare_output, GST_FLOW_ERROR>(
        klass->prepare_output_buffer);
    Shell<Impl>::template bind<&Analyser::transform, GST_FLOW_ERROR>(klass->transform_ip);
  }

  const VideoInfo& info() const { return info_; }
  // Returns the time from the last frame to the current one, which is above 0.
  double seconds() const { return seconds_; }
  // Returns what the elements after this one need of the current frame.
  const Needs& downstream_needs() const { return needs_; }
  // Returns whether the results also go to a file or to the bus.
  bool reports() const {
    if constexpr (requires { this->settings().post_messages; }) {
      const SettingsType chosen = this->settings();
      return chosen.post_messages || !chosen.location.empty();
    }
    return false;
  }
  std::string name() const { return own(gst_element_get_name(this->element())).get(); }

  bool set_caps(GstCaps* caps, GstCaps* /*output*/) {
    info_ = parse_caps(caps);
    impl().configure(info_);
    return true;
  }

  // Frames pass through, so downstream decides whether they may be padded or cropped.
  bool propose_allocation(GstQuery* decided, GstQuery* query) {
    const bool answered = Base::parent()->propose_allocation(this->base(), decided, query);
    const auto gpu = this->engine().gpu();
    if (gpu) propose_pool(this->element(), query, gpu, 1);
    return answered || gpu;
  }

  GstFlowReturn prepare_output(GstBuffer* input, GstBuffer** output) {
    *output = gst_buffer_is_writable(input) ? input : share_frame(input).release();
    return GST_FLOW_OK;
  }

 private:
  friend Base;

  Impl& impl() { return *static_cast<Impl*>(this); }

  GstFlowReturn transform(GstBuffer* buffer) {
    const GstClockTime begun = gst_util_get_timestamp();
    seconds_ = this->seconds_since_last(buffer, info_.gst);
    const GstCameoFrameId source = this->identify(buffer);
    this->sync_values(buffer);
    needs_ = ask_needs(this->base()->srcpad);
    if constexpr (requires { &Impl::rest; }) {
      if (!reports() && are_unused(impl().results(), needs_, this->base()->srcpad)) {
        find_frame_meta(buffer)->passed_over = true;
        impl().rest();
        return GST_FLOW_OK;
      }
    }
    const Frame frame = view_frame(buffer, info_, Access::read);
    this->engine().follow(frame);
    impl().analyse(buffer, frame, source);
    this->stats().add_frame(begun, GST_BUFFER_PTS(buffer));
    return GST_FLOW_OK;
  }

  VideoInfo info_{};
  Needs needs_;
  double seconds_ = 0;
};

}  // namespace cameo
