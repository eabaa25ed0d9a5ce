// The scalar definition of every kernel. It is written to be read, and tests hold the others to it.
#pragma once

#include <memory>

#include "kernels/core/backend.h"
#include "kernels/reference/composite.h"
#include "kernels/reference/matte.h"
#include "kernels/reference/measure.h"

namespace cameo::reference {

std::unique_ptr<Backend> create_backend();

void run(const Plan& plan, const Layer& layer, uint8_t* arena);

void run(const SampleRegion& sample);
void run(const ConvertColours& convert);
void run(const Draw& draw);

}  // namespace cameo::reference
