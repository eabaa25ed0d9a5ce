#include "kernels/core/descriptor.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "kernels/core/error.h"

namespace cameo {

Descriptor::~Descriptor() { close(fd_); }

int duplicate(int fd) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    throw Error(Fault::memory, "A frame's file descriptor cannot be duplicated: ",
                std::generic_category().message(errno),
                errno == EBADF ? ". The element upstream has sent none that is open."
                               : ". Raise the limit on open files, or set cameoimport mode=copy.");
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

namespace {

bool becomes_ready(int fd, Access access, int seconds) {
  pollfd request{fd, static_cast<int16_t>(access == Access::read ? POLLIN : POLLOUT), 0};
  return TEMP_FAILURE_RETRY(poll(&request, 1, 1000 * seconds)) != 0;
}

}  // namespace

std::unique_ptr<Descriptor> take_fences(int fd, Access access) {
  if (becomes_ready(fd, access, 0)) return nullptr;
  dma_buf_export_sync_file fences{
      static_cast<uint32_t>(access == Access::read ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_WRITE), -1};
  if (TEMP_FAILURE_RETRY(ioctl(fd, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &fences)) == 0)
    return std::make_unique<Descriptor>(fences.fd);
  wait_for_fences(fd, access);
  return nullptr;
}

bool attach_fence(int fd, int sync_file) {
  dma_buf_import_sync_file fence{DMA_BUF_SYNC_WRITE, sync_file};
  return TEMP_FAILURE_RETRY(ioctl(fd, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &fence)) == 0;
}

bool is_filled_by_cpu(int fd) {
  std::ifstream facts(text("/proc/self/fdinfo/", fd));
  for (std::string word; facts >> word;) {
    if (word == "videobuf2_vmalloc") return true;
  }
  return false;
}

void wait_for_fences(int fd, Access access) {
  constexpr int kTimeoutSeconds = 10;
  if (!becomes_ready(fd, access, kTimeoutSeconds)) {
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
