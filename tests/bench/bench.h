// The benchmark's jobs. tests/bench/peer.py does the same work under the same names.
#pragma once

#include <benchmark/benchmark.h>

#include <string>

namespace cameo::bench {

// One inference on one thread, with the copies of its input and its outputs.
void run_model(benchmark::State& state, const std::string& path);
// One inference, from its submission to its end, with the tensors on the GPU.
void run_model_on_gpu(benchmark::State& state, const std::string& path);

enum class Frames {
  in_system_memory,  // Each is read before the next is sent.
  on_gpu,            // They are sent as fast as the GPU takes them.
};

// Sends 1080p NV12 frames that are made from a PNG picture through a chain of elements.
void run_chain(benchmark::State& state, const std::string& picture, const std::string& chain,
               Frames place);

// Sends a file of one 1080p NV12 frame through the chain a few times, one at a time. For each, it
// prints when it left the source and when its pixels were read, in seconds of the monotonic clock.
void print_first_frames(const std::string& file, const std::string& chain);

}  // namespace cameo::bench
