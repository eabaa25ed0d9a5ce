#include "kernels/vulkan/matte/kernels.h"

#include "kernels/vulkan/arguments.h"

namespace cameo::vulkan {
namespace {

constexpr uint32_t kJoinMaskShader[] =
#include "kernels/vulkan/matte/join_mask.spv.inc"
    ;

}  // namespace

void record(Recorder& recorder, const JoinMask& join) {
  const struct {
    Size from, to;
    std::array<float, 2> slopes;
    std::array<float, 6> to_source;
    float pull;
  } push{join.from.size, join.to.size, join.edge_slopes(), columns_of(join.to_source), join.pull};
  recorder.dispatch({kJoinMaskShader, {join.first ? 1U : 0U}},
                    {mask_range(join.to), mask_range(join.from)}, push, join.to.size.area());
}

}  // namespace cameo::vulkan
