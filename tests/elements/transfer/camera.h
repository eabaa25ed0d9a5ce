// A producer that is as hard on its consumer as a camera: it has four buffers, and overwrites each
// the moment that it comes back. Every frame is fresh noise, under a mask that is all person.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"

namespace cameo::test {

enum class Memory {
  unaligned,  // System memory that ends where an unreadable page begins.
  aligned,    // System memory that starts on a page.
  memfd,
  dmabuf,  // A memfd that is declared to be a DMA-BUF.
  offered  // From the pool that the pipeline proposes.
};

struct Shape {
  std::string format = "NV12";
  cv::Size size{37, 21};
  int padding = 0;  // Before each plane and after each row, as a GstVideoMeta then tells.
  bool memory_per_plane = false;
};

// Zeroed memory of any kind but `offered`.
GstMemory* new_memory(Memory kind, size_t size);

// The frame's bytes and layout in new memory of that kind, without its masks.
Frame moved_to(Memory kind, const Frame& frame);

// Waits for another thread to make it true. False after a wait that only a fault explains.
bool eventually(const std::function<bool()>& condition);

class Camera {
 public:
  static constexpr int kBuffers = 4;

  // Feeds the source "in". With `offered` memory it starts the pipeline.
  Camera(Pipeline& pipeline, Memory memory, const Shape& shape = {});
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;
  ~Camera();

  // Replaces the caps that the pipeline gets.
  void claim(Owned<GstCaps> caps) { claimed_ = std::move(caps); }

  // Waits for a free buffer, and throws if none comes back.
  Frame shoot();
  // Pushes frames from a thread of its own as fast as buffers come back, and then ends the stream.
  void film(int frames);
  // A copy of the frame with that number.
  const Frame& shot(size_t number) const;

  // Not for `offered` memory. A pool replaces a buffer whose memory it does not get back.
  int buffers_made() const;
  int buffers_out() const;
  int buffers_changed() const;  // They came back with other bytes than they left with.

  struct Ledger;

 private:
  Frame expose(Owned<GstBuffer> buffer);

  Pipeline& pipeline_;
  Owned<GstCaps> caps_;
  Owned<GstCaps> claimed_;
  std::shared_ptr<Ledger> ledger_;
  GstBufferPool* pool_;
  mutable std::mutex mutex_;
  std::deque<Frame> shots_;
  std::thread thread_;
};

}  // namespace cameo::test
