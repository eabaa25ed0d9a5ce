// Memory that kernels read and write, on the host or on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

namespace cameo {

class Gpu;

// A base for objects that are identified by their address.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

// The coarsest alignment that Vulkan may ask of a binding. Every tensor starts at a multiple of it.
inline constexpr size_t kBindingAlignment = 256;

// Access for writing also allows reading. Only Buffer::map() takes `write_only`, which may give
// memory that is very slow to read.
enum class Access { read, write, write_only };

class Buffer : Pinned {
 public:
  explicit Buffer(size_t size) : size_(size) {}
  virtual ~Buffer() = default;

  size_t size() const { return size_; }

  // Waits for the submitted work that conflicts with `access` and returns the bytes. They may be
  // used until work is next submitted that conflicts with that use.
  virtual uint8_t* map(Access access) = 0;

  // The library and the plugin each have a C++ runtime of their own, so no exception may pass from
  // one to the other. This is map(Access::read) for the library: null after a failure, whose
  // message `fail` gets.
  using Fail = std::function<void(const char*)>;
  virtual const uint8_t* try_read(const Fail& fail) noexcept;

  // Returns the device that holds the buffer, or null for host memory.
  virtual std::shared_ptr<Gpu> gpu() const { return nullptr; }

  // Returns whether its bytes stay as they are for as long as it lives.
  virtual bool is_constant() const { return false; }

  const float* read_floats() { return reinterpret_cast<const float*>(map(Access::read)); }
  float* write_floats() { return reinterpret_cast<float*>(map(Access::write)); }

 private:
  size_t size_;
};

using BufferPtr = std::shared_ptr<Buffer>;
using Allocator = std::function<BufferPtr(size_t)>;

// Returns zeroed host memory, aligned for any vector.
BufferPtr allocate_host(size_t size);

// Wraps host memory without a copy. The buffer holds `owner` for as long as it lives.
BufferPtr borrow_host(void* data, size_t size, std::shared_ptr<void> owner = nullptr,
                      Access access = Access::write);

}  // namespace cameo
