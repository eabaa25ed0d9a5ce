#include "kernels/core/buffer.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "kernels/core/error.h"
#include "kernels/core/geometry.h"

namespace cameo {
namespace {

class HostBuffer final : public Buffer {
 public:
  HostBuffer(void* data, size_t size, std::shared_ptr<void> owner, bool constant)
      : Buffer(size),
        data_(static_cast<uint8_t*>(data)),
        owner_(std::move(owner)),
        constant_(constant) {}

  uint8_t* map(Access /*access*/) override { return data_; }
  bool is_constant() const override { return constant_; }

 private:
  uint8_t* data_;
  std::shared_ptr<void> owner_;
  bool constant_;
};

}  // namespace

const uint8_t* Buffer::try_read(const Fail& fail) noexcept try {
  return map(Access::read);
} catch (const std::exception& failure) {
  fail(failure.what());
  return nullptr;
}

BufferPtr allocate_host(size_t size) {
  constexpr size_t kAlignment = 64;
  // The heap would keep large blocks after a stream has stopped. Pages of their own also cost
  // nothing until they are touched, which a matte's are only along the outline.
  constexpr size_t kLarge = size_t{1} << 20U;
  const size_t padded = round_up(size + 1, kAlignment);
  if (size >= kLarge) {
    void* pages = mmap(nullptr, padded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) {
      return borrow_host(pages, size, {pages, [padded](void* start) { munmap(start, padded); }});
    }
  } else if (void* data = std::aligned_alloc(kAlignment, padded)) {
    return borrow_host(std::memset(data, 0, size), size, {data, std::free});
  }
  throw Error(Fault::memory, "Out of memory: ", size,
              " bytes could not be allocated. Free some, or use smaller frames or models.");
}

BufferPtr borrow_host(void* data, size_t size, std::shared_ptr<void> owner, Access access) {
  return std::make_shared<HostBuffer>(data, size, std::move(owner), access == Access::read);
}

}  // namespace cameo
