// Keeps the picture or video that the `background` property names, and opens a new one on its own
// thread.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "elements/composite/picture_file.h"

namespace cameo {

class PictureLoader : Pinned {
 public:
  struct Loaded : Background {
    uint64_t version = 0;  // Grows with each picture, and when the property is emptied.
    bool pending = false;
  };

  // `location` reads the property.
  PictureLoader(GstElement* element, std::function<std::string()> location);
  ~PictureLoader() { stop(); }

  // Throws if the property names no file or source. If that cannot be decoded, an error is posted.
  // Later failures are warnings.
  void start();
  void stop();

  // Waits for the picture that was set at the start.
  GstFlowReturn wait_for_first();
  Loaded loaded() const;
  // Waits for the picture that is being read, but not twice for the same one.
  void wait(std::chrono::nanoseconds timeout);
  void set_interrupted(bool interrupted);
  bool is_interrupted() const;

 private:
  void request();
  void begin_work();
  void work();
  void load(uint64_t request);

  GstElement* element_;
  std::function<std::string()> location_;
  mutable std::mutex mutex_;  // Guards the rest. No other lock is taken under it.
  std::condition_variable changed_;
  Background background_;
  uint64_t version_ = 0;
  uint64_t requested_ = 0;  // These three count the times that the property was set.
  uint64_t finished_ = 0;
  uint64_t waited_ = 0;
  std::optional<GstFlowReturn> first_;  // Empty until that picture is read.
  bool running_ = false;
  bool interrupted_ = false;
  std::thread worker_;
};

}  // namespace cameo
