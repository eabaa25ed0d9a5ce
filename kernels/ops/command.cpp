#include "kernels/ops/command.h"

#include "kernels/core/error.h"

namespace cameo {

void check_range(const BufferPtr& buffer, size_t offset, size_t size) {
  require(buffer && offset <= buffer->size() && size <= buffer->size() - offset,
          "a command reaches beyond its buffer");
}

void check_mask(const Grid& mask) {
  require(mask.size.within_limits(), "a mask has no legal size");
  check_range(mask.buffer, 0, mask_bytes(mask.size));
}

}  // namespace cameo
