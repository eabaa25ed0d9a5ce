#include "kernels/core/buffer.h"

#include <cstdlib>
#include <cstring>

#include "kernels/core/error.h"
#include "kernels/core/geometry.h"

namespace cameo {
namespace {

class HostBuffer final : public Buffer {
 public:
  HostBuffer(void* data, size_t size, std::shared_ptr<void> owner)
      : Buffer(size), data_(static_cast<uint8_t*>(data)), owner_(std::move(owner)) {}

  uint8_t* map(Access /*access*/) override { return data_; }

 private:
  uint8_t* data_;
  std::shared_ptr<void> owner_;
};

}  // namespace

BufferPtr allocate_host(size_t size) {
  constexpr size_t kAlignment = 64;
  void* data = std::aligned_alloc(kAlignment, round_up(size + 1, kAlignment));
  if (data == nullptr) {
    throw Error(Fault::memory, "Out of memory: ", size,
                " bytes could not be allocated. Free some, or use smaller frames or models.");
  }
  std::memset(data, 0, size);
  return borrow_host(data, size, std::shared_ptr<void>(data, std::free));
}

BufferPtr borrow_host(void* data, size_t size, std::shared_ptr<void> owner) {
  return std::make_shared<HostBuffer>(data, size, std::move(owner));
}

}  // namespace cameo
