// File descriptors that stand for memory: DMA-BUFs and memfds.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/buffer.h"

namespace cameo {

// Owns a file descriptor, and closes it.
class Descriptor : Pinned {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

// Throws if the process has no descriptor left.
int duplicate(int fd);
bool is_same_file(int a, int b);
// Returns 0 if the file does not tell its size.
size_t size_of_file(int fd);

// Waits for a DMA-BUF's implicit fences: those of its writers, and for `write` its readers' too.
// Any other file is ready at once. Throws if a device takes unreasonably long.
void wait_for_fences(int fd, Access access);

// Returns a sync file of those fences. It is null if there is nothing to wait for, and before Linux
// 6.0, where it waits for them instead.
std::unique_ptr<Descriptor> take_fences(int fd, Access access);
// Makes a sync file a DMA-BUF's fence for writing. Returns false before Linux 6.0.
bool attach_fence(int fd, int sync_file);

// Returns whether a DMA-BUF is a USB camera's, or any other in Video4Linux's virtual memory.
// Nothing cleans the CPU's caches of those.
bool is_filled_by_cpu(int fd);

// A shared mapping of a file's first bytes, which Cameo only reads.
class FileMapping : Pinned {
 public:
  FileMapping(int fd, size_t size);
  ~FileMapping();

  // Returns null if the file cannot be mapped.
  uint8_t* data() const { return data_; }
  // Brings the CPU's caches up to date with other devices first. Throws if there is no mapping.
  uint8_t* read() const;

 private:
  Descriptor descriptor_;
  size_t size_;
  uint8_t* data_ = nullptr;
};

}  // namespace cameo
