// One piece of work for a back end, and what a kernel family needs to declare its own.
//
// A command is a struct with the kernel's arguments and two methods: check() throws unless the
// kernel stays inside its buffers, and inputs() names the buffers that it only reads.
#pragma once

#include <any>

#include "kernels/core/frame.h"

namespace cameo {

// Is shown each buffer that a command only reads, and may put a copy in its place.
class InputVisitor : Pinned {
 public:
  virtual void operator()(BufferPtr& buffer) const = 0;

  template <class... Many>
  void all(Many&... inputs) const {
    ((*this)(inputs), ...);
  }
  void operator()(Frame& frame) const {
    for (int i = 0; i < frame.format->plane_count(); ++i) (*this)(frame.planes[i].buffer);
  }

 protected:
  ~InputVisitor() = default;
};

// Holds the command of any family, so that only its maker and the back ends see that family.
class Command {
 public:
  template <class Op>
  requires requires(Op op, const InputVisitor& visit) { op.inputs(visit); }
  Command(Op op) : op_(std::move(op)) {}

  // Returns null if the command is of another type.
  template <class Op>
  const Op* get_if() const {
    return std::any_cast<Op>(&op_);
  }

  // Returns the name of the command's type, such as "Blend".
  const char* name() const;

 private:
  std::any op_;
};

// Both throw unless the bytes lie inside the buffer.
void check_range(const BufferPtr& buffer, size_t offset, size_t size);
void check_mask(const Grid& mask);

// Stands for a kernel where there is no command yet.
template <class Op>
struct Tag {};

class Trial;
namespace cpu {
class Workspace;
}
namespace vulkan {
class Recorder;
}

}  // namespace cameo

// The four functions that each row of a family's table needs. The first defines the result.
#define CAMEO_DECLARE_KERNEL(Op)     \
  namespace reference {              \
  void run(const Op&);               \
  }                                  \
  namespace cpu {                    \
  void run(const Op&, Workspace&);   \
  }                                  \
  namespace vulkan {                 \
  void record(Recorder&, const Op&); \
  }                                  \
  void self_test(Tag<Op>, Trial&);
