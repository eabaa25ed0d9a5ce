// Reports a failure to take caps once.
#pragma once

#include <string>
#include <utility>

#include "kernels/core/error.h"

namespace cameo {

// GStreamer offers refused caps again before each later event, query and buffer. Use this under
// the pad's stream lock.
class CapsAttempts {
 public:
  // Returns `failure` where `take_caps` throws the same error as at the last attempt.
  template <class Result, class Body>
  Result attempt(Result failure, const Body& take_caps) {
    const std::string former = std::exchange(error_, {});
    try {
      return take_caps();
    } catch (const Error& error) {
      error_ = error.what();
      if (error_ == former) return failure;
      throw;
    }
  }

  // Has the next failure reported. It is for a start and a flush.
  void forget() { error_.clear(); }

 private:
  std::string error_;
};

}  // namespace cameo
