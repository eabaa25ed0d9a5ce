#include "elements/common/shell/frame_thread.h"

#include <utility>

#include "elements/common/shell/guard.h"
#include "elements/common/shell/log.h"

namespace cameo {

FrameThread::FrameThread(GstPad* sink, std::function<bool()> wanted)
    : sink_(sink),
      wanted_(std::move(wanted)),
      chain_(GST_PAD_CHAINFUNC(sink)),
      event_(GST_PAD_EVENTFUNC(sink)),
      query_(GST_PAD_QUERYFUNC(sink)) {
  const auto on_buffer = [](GstPad* pad, GstObject* parent, GstBuffer* buffer) {
    return guarded(GST_ELEMENT(parent), GST_FLOW_ERROR, [&] {
      return static_cast<FrameThread*>(pad->chaindata)->chain(parent, own(buffer));
    });
  };
  const auto on_event = [](GstPad* pad, GstObject* parent, GstEvent* event) {
    return static_cast<FrameThread*>(pad->chaindata)->event(parent, event);
  };
  const auto on_query = [](GstPad* pad, GstObject* parent, GstQuery* query) {
    auto* self = static_cast<FrameThread*>(pad->chaindata);
    if (GST_QUERY_IS_SERIALIZED(query)) self->drain();
    return self->query_(pad, parent, query);
  };
  gst_pad_set_chain_function_full(sink, on_buffer, this, nullptr);
  gst_pad_set_event_function(sink, on_event);
  gst_pad_set_query_function(sink, on_query);
}

void FrameThread::start() {
  const std::lock_guard lock(mutex_);
  stopped_ = flushing_ = false;
  flow_ = GST_FLOW_OK;
}

void FrameThread::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::thread thread = std::move(thread_);
  lock.unlock();
  set_flushing(true);
  if (thread.joinable()) thread.join();
}

void FrameThread::set_flushing(bool flushing) {
  Ref<GstBuffer> dropped;
  const std::lock_guard lock(mutex_);
  flushing_ = flushing;
  dropped = std::move(waiting_);
  flow_ = GST_FLOW_OK;
  changed_.notify_all();
}

GstFlowReturn FrameThread::chain(GstObject* parent, Ref<GstBuffer> buffer) {
  const bool wanted = wanted_();
  std::unique_lock lock(mutex_);
  if (!wanted && !thread_.joinable() && !stopped_) {
    lock.unlock();
    return chain_(sink_, parent, buffer.release());
  }
  changed_.wait(lock, [&] { return !waiting_; });
  if (flushing_ || stopped_) return GST_FLOW_FLUSHING;
  if (flow_ != GST_FLOW_OK) return std::exchange(flow_, GST_FLOW_OK);
  if (!thread_.joinable()) thread_ = std::thread([this, parent] { work(parent); });
  waiting_ = std::move(buffer);
  changed_.notify_all();
  return GST_FLOW_OK;
}

void FrameThread::work(GstObject* parent) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopped_ || waiting_; });
    if (stopped_) return;
    Ref<GstBuffer> buffer = std::move(waiting_);
    const bool failed = flow_ != GST_FLOW_OK;
    busy_ = true;
    changed_.notify_all();
    lock.unlock();
    const GstFlowReturn flow = failed ? GST_FLOW_OK : chain_(sink_, parent, buffer.release());
    buffer.reset();
    lock.lock();
    if (flow != GST_FLOW_OK) flow_ = flow;
    busy_ = false;
    changed_.notify_all();
  }
}

GstFlowReturn FrameThread::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !waiting_ && !busy_; });
  return flow_;
}

gboolean FrameThread::event(GstObject* parent, GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_START) set_flushing(true);
  const GstFlowReturn flow = GST_EVENT_IS_SERIALIZED(event) ? drain() : GST_FLOW_OK;
  if (type == GST_EVENT_FLUSH_STOP || (type == GST_EVENT_STREAM_START && flow == GST_FLOW_EOS))
    set_flushing(false);
  // No later frame will tell upstream. A plain error has been posted already.
  if (type == GST_EVENT_EOS && (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED))
    GST_ELEMENT_FLOW_ERROR(parent, flow);
  return event_(sink_, parent, event);
}

}  // namespace cameo
