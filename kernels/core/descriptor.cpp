#include "kernels/core/descriptor.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kernels/core/error.h"

namespace cameo {

Descriptor::~Descriptor() { close(fd_); }

int duplicate(int fd) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    throw Error(Fault::memory, "A frame's file descriptor cannot be duplicated: ",
                std::generic_category().message(errno),
                ". Raise the limit on open files, or set cameoimport mode=copy.");
  }
  return copy;
}

bool is_same_file(int a, int b) {
  struct stat first {};
  struct stat second {};
  return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

// Before Linux 5.3, a DMA-BUF tells its size only to lseek().
size_t size_of_file(int fd) {
  struct stat status {};
  const off_t size =
      fstat(fd, &status) == 0 && status.st_size > 0 ? status.st_size : lseek(fd, 0, SEEK_END);
  return size > 0 ? size : 0;
}

void wait_for_fences(int fd, Access access) {
  constexpr int kTimeoutSeconds = 10;
  pollfd request{fd, static_cast<int16_t>(access == Access::write ? POLLOUT : POLLIN), 0};
  if (TEMP_FAILURE_RETRY(poll(&request, 1, 1000 * kTimeoutSeconds)) == 0) {
    throw Error(Fault::device, "Another device has kept a DMA-BUF busy for ", kTimeoutSeconds,
                " seconds. Look for a hung decoder, encoder or display in the kernel's log.");
  }
}

// Drivers pin pages as writable, so the mapping is writable where the descriptor allows it.
FileMapping::FileMapping(int fd, size_t size) : descriptor_(duplicate(fd)), size_(size) {
  for (const int protection : {PROT_READ | PROT_WRITE, PROT_READ}) {
    void* data = mmap(nullptr, size, protection, MAP_SHARED, fd, 0);
    if (data == MAP_FAILED) continue;
    data_ = static_cast<uint8_t*>(data);
    break;
  }
}

FileMapping::~FileMapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

uint8_t* FileMapping::read() const {
  if (data_ == nullptr) {
    throw Error(Fault::frame,
                "The CPU cannot map this DMA-BUF. Keep the elements after cameoimport on Vulkan.");
  }
  // A file that is no DMA-BUF refuses these, and needs neither.
  for (const uint64_t phase : {DMA_BUF_SYNC_START, DMA_BUF_SYNC_END}) {
    dma_buf_sync sync{phase | DMA_BUF_SYNC_READ};
    TEMP_FAILURE_RETRY(ioctl(descriptor_.get(), DMA_BUF_IOCTL_SYNC, &sync));
  }
  return data_;
}

}  // namespace cameo
