// Moves test data into buffers and out of them.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "kernels/core/buffer.h"

namespace cameo::test {

// Host memory whose last byte lies against a page that faults on any access.
BufferPtr allocate_guarded(size_t size);

template <class T>
size_t bytes_in(const std::vector<T>& values) {
  return values.size() * sizeof(T);
}

template <class T>
BufferPtr fill(BufferPtr buffer, const std::vector<T>& values) {
  std::memcpy(buffer->map(Access::write), values.data(), bytes_in(values));
  return buffer;
}

template <class T>
BufferPtr on_host(const std::vector<T>& values) {
  return fill(allocate_guarded(bytes_in(values)), values);
}

// Both views borrow from the buffer.
inline std::span<const uint8_t> bytes_of(const BufferPtr& buffer) {
  return {buffer->map(Access::read), buffer->size()};
}
inline std::span<const float> floats_of(const BufferPtr& buffer) {
  return {buffer->read_floats(), buffer->size() / sizeof(float)};
}

}  // namespace cameo::test
