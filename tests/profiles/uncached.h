// Addresses that stand for uncached memory. Only memcpy() and memset() reach it through them, so
// any other access by the CPU crashes the test.
#pragma once

#include <cstddef>

namespace cameo::test {

void* hide(void* memory);
void forget(void* hidden);

}  // namespace cameo::test
