// What the headers that shader_header.py generates are made of. Such a header has one struct, with
// a shader's code and its arguments under the names that the GLSL gives them.
#pragma once

#include <array>
#include <bit>
#include <type_traits>

#include "kernels/core/buffer.h"
#include "kernels/core/geometry.h"

namespace cameo::vulkan {

// Bytes of a DeviceBuffer. An empty range stands for a binding that the kernel does not read.
struct Range {
  BufferPtr buffer;
  size_t offset = 0;
  size_t size = 0;

  // A binding starts at an aligned offset, and so this many bytes before the range.
  uint32_t lead() const { return offset % kBindingAlignment; }
  size_t bound_size() const { return round_up(lead() + size, sizeof(uint32_t)); }
};

// A constant that is one number. It takes any number, flag or enumerator. It has no default, so a
// push constant that is left out does not compile.
template <class T>
struct Scalar {
  template <class Given>
  requires std::is_arithmetic_v<Given> || std::is_enum_v<Given> Scalar(Given given)
      : value(static_cast<T>(given)) {}

  T value;
};

// A push constant that is a vector, a matrix, an array or a struct. It takes any value of its size.
template <size_t kBytes>
struct Compound {
  template <class Given>
  Compound(const Given& given) : bytes(std::bit_cast<std::array<std::byte, kBytes>>(given)) {}

  std::array<std::byte, kBytes> bytes;
};

}  // namespace cameo::vulkan
