// Lets any code log without knowing GStreamer. A line goes to the sink that its thread has
// installed, which is that of the element at work. The arguments are evaluated only if it is
// wanted.
#pragma once

#include <utility>

#include "kernels/core/buffer.h"
#include "kernels/core/error.h"

namespace cameo {

// The numbers are GStreamer's. `info` is for the set-up, `debug` for each decision, and `frame` for
// the one line about each frame.
enum class LogLevel { warning = 2, info = 4, debug = 5, frame = 6 };

class LogSink : Pinned {
 public:
  virtual bool wants(LogLevel level) const = 0;
  virtual void write(LogLevel level, const char* file, const char* function, int line,
                     const std::string& message) const = 0;

 protected:
  ~LogSink() = default;
};

// Installs a sink on this thread for as long as it lives.
class LogScope : Pinned {
 public:
  explicit LogScope(const LogSink& sink) : outer_(std::exchange(current, &sink)) {}
  ~LogScope() { current = outer_; }

  static inline thread_local const LogSink* current = nullptr;

 private:
  const LogSink* outer_;
};

}  // namespace cameo

// As in CAMEO_LOG(debug, "The crop is ", width, " wide"). It joins the parts as text() does.
#define CAMEO_LOG(level, ...)                                                   \
  do {                                                                          \
    const ::cameo::LogSink* const cameo_sink = ::cameo::LogScope::current;      \
    if (cameo_sink != nullptr && cameo_sink->wants(::cameo::LogLevel::level)) { \
      cameo_sink->write(::cameo::LogLevel::level, __FILE__, __func__, __LINE__, \
                        ::cameo::text(__VA_ARGS__));                            \
    }                                                                           \
  } while (false)
