#include "tests/profiles/uncached.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>

namespace cameo::test {
namespace {

constexpr size_t kSlotBytes = size_t{1} << 30U;
constexpr size_t kSlots = 1U << 13U;

std::atomic<char*> region;
std::array<std::atomic<char*>, kSlots> slots;

// Returns the offset in the region, which is beyond it for any other address.
size_t offset_of(const void* address) {
  const char* start = region;
  return start == nullptr
             ? SIZE_MAX
             : reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start);
}

bool is_hidden(const void* address) { return offset_of(address) < kSlots * kSlotBytes; }

void* reveal(const void* address) {
  const size_t offset = offset_of(address);
  return is_hidden(address) ? slots[offset / kSlotBytes] + offset % kSlotBytes
                            : const_cast<void*>(address);
}

}  // namespace

void* hide(void* memory) {
  static char* const kRegion = region = static_cast<char*>(mmap(
      nullptr, kSlots * kSlotBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  for (size_t slot = 0; slot < kSlots; ++slot) {
    if (char* none = nullptr; slots[slot].compare_exchange_strong(none, static_cast<char*>(memory)))
      return kRegion + slot * kSlotBytes;
  }
  std::abort();
}

void forget(void* hidden) { slots[offset_of(hidden) / kSlotBytes] = nullptr; }

// The C library's checked forms do the work, since the plain ones are these.
// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming,cert-dcl*)
extern "C" {

void* __memcpy_chk(void* to, const void* from, size_t size, size_t room) noexcept;
void* __memset_chk(void* to, int byte, size_t size, size_t room) noexcept;

// A result may be fetched in one piece, from its start. Reading it by rows or by pixels is a fault.
void* memcpy(void* to, const void* from, size_t size) noexcept {
  if (is_hidden(from) && offset_of(from) % kSlotBytes != 0) std::abort();
  __memcpy_chk(reveal(to), reveal(from), size, SIZE_MAX);
  return to;
}

void* memset(void* to, int byte, size_t size) noexcept {
  __memset_chk(reveal(to), byte, size, SIZE_MAX);
  return to;
}

}  // extern "C"
// NOLINTEND(*-reserved-identifier,readability-identifier-naming,cert-dcl*)

}  // namespace cameo::test
