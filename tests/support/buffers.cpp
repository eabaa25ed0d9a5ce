#include "tests/support/buffers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "kernels/core/geometry.h"

namespace cameo::test {

BufferPtr allocate_guarded(size_t size) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t usable = round_up(size, page);
  const size_t total = usable + 2 * page;
  void* pages = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  const std::shared_ptr<void> owner(pages, [total](void* start) { munmap(start, total); });
  uint8_t* first = static_cast<uint8_t*>(pages) + page;
  if (mprotect(first, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  return borrow_host(first + usable - size, size, owner);
}

}  // namespace cameo::test
