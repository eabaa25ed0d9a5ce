#include "tests/support/allocations.h"

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>

namespace {

std::atomic<size_t> largest{0};

void note(size_t size) {
  for (size_t seen = largest; size > seen && !largest.compare_exchange_weak(seen, size);) {
  }
}

}  // namespace

size_t cameo::test::take_largest_allocation() { return largest.exchange(0); }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// A sanitizer has allocators of its own, and reports to this.
void __sanitizer_malloc_hook(const volatile void* /*data*/, size_t size) { note(size); }

#else

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* data, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept {
  note(size);
  return __libc_malloc(size);
}

void* calloc(size_t count, size_t size) noexcept {
  note(count * size);
  return __libc_calloc(count, size);
}

void* realloc(void* data, size_t size) noexcept {
  note(size);
  return __libc_realloc(data, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  note(size);
  return __libc_memalign(alignment, size);
}

int posix_memalign(void** data, size_t alignment, size_t size) noexcept {
  *data = aligned_alloc(alignment, size);
  return *data != nullptr ? 0 : ENOMEM;
}

// What mmap() is called with 64-bit file offsets, which Meson asks for.
void* mmap64(void* place, size_t size, int protection, int flags, int file, off64_t offset) {
  note(size);
  return reinterpret_cast<decltype(&mmap64)>(dlsym(RTLD_NEXT, "mmap64"))(place, size, protection,
                                                                         flags, file, offset);
}

#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
