// The work that vision code can ask of any back end. kernels/reference/ defines each result.
#pragma once

#include "kernels/core/commands/composite.h"
#include "kernels/core/commands/frames.h"
#include "kernels/core/commands/matte.h"
#include "kernels/core/commands/measure.h"

namespace cameo {

template <class... Variants>
struct Joined;

template <class... Types>
struct Joined<std::variant<Types...>> {
  using Type = std::variant<Types...>;
};

template <class... First, class... Second, class... Rest>
struct Joined<std::variant<First...>, std::variant<Second...>, Rest...>
    : Joined<std::variant<First..., Second...>, Rest...> {};

// Each has check(), which throws unless it stays inside its buffers, and inputs().
using Command = Joined<FrameCommand, MatteCommand, CompositeCommand, MeasureCommand>::Type;

void check(const Command& command);

}  // namespace cameo
