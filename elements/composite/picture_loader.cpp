#include "elements/composite/picture_loader.h"

#include <utility>

#include "elements/common/shell/guard.h"
#include "elements/common/shell/log.h"

namespace cameo {

PictureLoader::PictureLoader(GstElement* element, std::function<std::string()> location)
    : element_(element), location_(std::move(location)) {
  void (*const on_set)(GstElement*, GParamSpec*, PictureLoader*) =
      [](GstElement* object, GParamSpec* /*spec*/, PictureLoader* self) {
        guarded(object, false, [&] {
          self->request();
          return true;
        });
      };
  g_signal_connect(element, "notify::background", G_CALLBACK(on_set), this);
}

void PictureLoader::start() {
  std::unique_lock lock(mutex_);
  const uint64_t request = requested_;
  lock.unlock();
  const std::string location = location_();
  if (!location.empty()) check_location(location);
  lock.lock();
  finished_ = request;
  if (!location.empty()) ++requested_;
  first_ = location.empty() ? std::optional(GST_FLOW_OK) : std::nullopt;
  running_ = true;
  begin_work();
}

void PictureLoader::stop() {
  std::unique_lock lock(mutex_);
  running_ = false;
  std::thread worker = std::move(worker_);
  const Background former = std::exchange(background_, {});
  changed_.notify_all();
  lock.unlock();
  if (worker.joinable()) worker.join();
}

void PictureLoader::request() {
  const std::lock_guard lock(mutex_);
  ++requested_;
  begin_work();
}

// With the lock held.
void PictureLoader::begin_work() {
  if (running_ && finished_ != requested_ && !worker_.joinable()) {
    worker_ = std::thread([this] { work(); });
  }
  changed_.notify_all();
}

void PictureLoader::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !running_ || finished_ != requested_; });
    if (!running_) return;
    const uint64_t request = requested_;
    lock.unlock();
    load(request);
    lock.lock();
    finished_ = request;
    changed_.notify_all();
  }
}

// A request that overtakes this one may fail, and this picture is then the one that stays. So only
// a source that keeps the newer request waiting is given up.
void PictureLoader::load(uint64_t request) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  const auto abandoned = [&] {
    const std::lock_guard lock(mutex_);
    return !running_ || (requested_ != request && std::chrono::steady_clock::now() > limit);
  };
  try {
    const std::string location = location_();
    Background background = location.empty() ? Background{} : read_background(location, abandoned);
    if (background.unplayable != nullptr) {
      GST_ELEMENT_WARNING(element_, STREAM, CODEC_NOT_FOUND,
                          ("Only the background's first frame is shown, because it is %s. Convert "
                           "it to GIF or WebM.",
                           background.unplayable),
                          (nullptr));
    }
    const std::lock_guard lock(mutex_);
    if (!running_ || (!background.picture && !location.empty())) return;
    std::swap(background_, background);
    ++version_;
    first_ = GST_FLOW_OK;
  } catch (const std::exception& error) {
    std::unique_lock lock(mutex_);
    const bool fatal = !first_ && requested_ == request;
    lock.unlock();
    if (fatal) {
      post_current_exception(element_);
      lock.lock();
      first_ = GST_FLOW_ERROR;
      return;
    }
    GST_ELEMENT_WARNING(
        element_, RESOURCE, READ,
        ("%s The previous background stays.", own(g_utf8_make_valid(error.what(), -1)).get()),
        (nullptr));
  }
}

GstFlowReturn PictureLoader::wait_for_first() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return interrupted_ || first_; });
  return first_.value_or(GST_FLOW_FLUSHING);
}

PictureLoader::Loaded PictureLoader::loaded() const {
  const std::lock_guard lock(mutex_);
  return {background_, version_, finished_ != requested_};
}

void PictureLoader::wait(std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  if (std::exchange(waited_, requested_) == requested_) return;
  changed_.wait_for(lock, timeout, [&] { return interrupted_ || finished_ >= waited_; });
}

bool PictureLoader::is_interrupted() const {
  const std::lock_guard lock(mutex_);
  return interrupted_;
}

void PictureLoader::set_interrupted(bool interrupted) {
  const std::lock_guard lock(mutex_);
  interrupted_ = interrupted;
  changed_.notify_all();
}

}  // namespace cameo
