// Computes masks again on the CPU, on a thread of its own.
#pragma once

#include <condition_variable>
#include <thread>

#include "elements/check/journal.h"
#include "lib/metas.h"

namespace cameo {

class Verifier : Pinned {
 public:
  Verifier(GstElement* element, Journal& journal, Stats& stats, const CheckSettings& settings);
  // Finishes the masks that it has taken.
  ~Verifier();

  // Takes the frame's masks if they are due. When the thread is behind, a live stream's are
  // skipped, and any other waits.
  void offer(std::span<const MaskRecord* const> masks, const vision::Moment& moment, bool live);
  void drain();

 private:
  struct Task {
    std::vector<std::shared_ptr<const vision::Inference>> inferences;
    vision::Moment moment;
  };

  void serve();

  GstElement* element_;
  Journal& journal_;
  Stats& stats_;
  uint32_t interval_;
  double tolerance_;
  // The stream and the interval of the last frame that was taken.
  std::optional<std::pair<guint64, guint64>> taken_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;  // The first stays until it is done.
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace cameo
