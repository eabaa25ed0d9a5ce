// The benchmark's jobs. tests/bench/peers does the same work under the same names.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "kernels/core/geometry.h"

namespace cameo::bench {

inline constexpr Size k1080p{1920, 1080};
inline constexpr Size k2160p{3840, 2160};
// A job goes to and fro through this many, as tests/bench/frames.py makes them.
inline constexpr int kFrames = 16;

// Repeats a frame's work for the benchmark. The CPU milliseconds of each go to the file that
// CAMEO_BENCH_TIMES names, if it is set.
void time_frames(benchmark::State& state, const std::function<void()>& frame);

// The limits. An iteration of the first does as many multiply-adds as its counter says.
void run_peak(benchmark::State& state);
void run_frame_copy(benchmark::State& state, Size size);

// One inference on one thread, with the copies of its input and its outputs.
void run_model(benchmark::State& state, const std::string& path);
// One inference, from its submission to its end, with the tensors on the GPU.
void run_model_on_gpu(benchmark::State& state, const std::string& path);

enum class Frames {
  in_system_memory,  // Each is read before the next is sent.
  on_gpu,            // They are sent as fast as the GPU takes them.
};

struct Chain {
  std::string elements;
  std::string scene = "desk";
  std::string format = "NV12";
  Size size = k1080p;
  int streams = 1;  // Pipelines that run at once. An iteration sends a frame through each.
  Frames place = Frames::in_system_memory;
};

// Sends frames from the files in a folder through a chain of elements. If one is called "pose", it
// must keep track of the person.
void run_chain(benchmark::State& state, const std::string& folder, const Chain& chain);

// Sends a file of one 1080p NV12 frame through the chain a few times, one at a time. For each, it
// prints when it left the source and when its pixels were read, in seconds of the monotonic clock.
void print_first_frames(const std::string& file, const std::string& chain);

}  // namespace cameo::bench
