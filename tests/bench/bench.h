// The benchmark's jobs. tests/bench/peer.py does the same work under the same names.
#pragma once

#include <benchmark/benchmark.h>

#include <string>

namespace cameo::bench {

// One inference on one thread, with the copies of its input and its outputs.
void run_model(benchmark::State& state, const std::string& path);

// Segments and blurs 1080p NV12 frames that are made from a PNG picture, through the elements.
void run_blur_job(benchmark::State& state, const std::string& picture);

}  // namespace cameo::bench
