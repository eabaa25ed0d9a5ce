// The thread pool, and the choice of an instruction set.
#include "kernels/ops/backends.h"

#include <latch>
#include <map>
#include <set>

#include "kernels/core/thread_pool.h"
#include "kernels/ops/layers/cpu/kernels.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

TEST(Weights, AreSharedWhileTheyAreEqualAndInUse) {
  const auto ending_in = [](uint8_t last) {
    BufferPtr buffer = allocate_host(100);
    buffer->map(Access::write)[99] = last;
    return buffer;
  };
  BufferPtr first = cpu::share_weights(ending_in(1));
  EXPECT_EQ(cpu::share_weights(ending_in(1)), first);
  EXPECT_EQ(cpu::share_weights(ending_in(2))->map(Access::read)[99], 2);
  const std::weak_ptr<Buffer> released = first;
  first.reset();
  EXPECT_TRUE(released.expired());
}

void expect_each_task_once(int threads, int rounds) {
  cpu::ThreadPool pool(threads);
  ASSERT_EQ(pool.threads(), threads);
  std::vector<std::atomic<bool>> busy(threads);
  for (int round = 0; round < rounds; ++round) {
    std::vector<int> calls(round % 13);
    pool.run(static_cast<int>(calls.size()), [&](int index, int thread) {
      EXPECT_FALSE(busy.at(thread).exchange(true));
      ++calls.at(index);
      if (round % 64 == 12) std::this_thread::yield();  // Lets the others in, even on one core.
      busy.at(thread) = false;
    });
    ASSERT_EQ(calls, std::vector<int>(calls.size(), 1)) << threads << " threads";
  }
}

TEST(ThreadPool, RunsEachTaskOnceOnAThreadOfItsOwnNumber) {
  for (const int threads : {1, 2, 5}) expect_each_task_once(threads, 2000);
}

// No task ends before all have begun, so a thread that sleeps on would hang the test.
TEST(ThreadPool, WakesEveryThread) {
  constexpr int kThreads = 3;
  cpu::ThreadPool pool(kThreads);
  for (int round = 0; round < 5; ++round) {
    std::latch begun(kThreads);
    std::vector<std::thread::id> ids(kThreads);
    pool.run(kThreads, [&](int /*index*/, int thread) {
      ids.at(thread) = std::this_thread::get_id();
      begun.arrive_and_wait();
    });
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
    EXPECT_EQ(ids[0], std::this_thread::get_id());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

// The pools come and go meanwhile, and a small one has more workers around than it may use.
TEST(ThreadPool, ManyStreamsDispatchAtOnce) {
  std::vector<std::jthread> streams;
  for (const int threads : {2, 2, 3, 4, 6}) {
    streams.emplace_back([threads] {
      for (int life = 0; life < 20; ++life) expect_each_task_once(threads, 100);
    });
  }
}

TEST(ThreadPool, DoesNotWaitForWorkersThatAnotherStreamHolds) {
  cpu::ThreadPool holder(3);
  cpu::ThreadPool other(3);
  std::latch begun(3);
  std::latch released(1);
  const std::jthread stream([&] {
    holder.run(3, [&](int /*index*/, int /*thread*/) {
      begun.count_down();
      released.wait();
    });
  });
  begun.wait();
  std::vector<int> threads(10, -1);
  other.run(10, [&](int index, int thread) { threads.at(index) = thread; });
  released.count_down();
  EXPECT_EQ(threads, std::vector<int>(10, 0));
}

TEST(ThreadPool, RangesCoverEverythingAndBeginOnTheGrain) {
  cpu::ThreadPool pool(3);
  for (const int count : {0, 1, 7, 8, 9, 1000, 70'001}) {
    for (const int grain : {1, 8, 5000}) {
      std::vector<int> calls(count);
      pool.run_ranges(count, grain, [&](int begin, int end, int /*thread*/) {
        EXPECT_EQ(begin % grain, 0);
        for (int i = begin; i < end; ++i) ++calls.at(i);
      });
      EXPECT_EQ(calls, std::vector<int>(count, 1)) << count << " by " << grain;
    }
  }
}

TEST(InstructionSets, EachCanBeForcedAndTheBestIsTheDefault) {
  const std::vector<std::string> names = cpu::instruction_sets();
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    cpu::force_instruction_set(name);
    EXPECT_EQ(cpu::create_backend(1)->device_name(), name);
  }
  cpu::force_instruction_set("");
  EXPECT_EQ(cpu::create_backend(0)->device_name(), names.front());
}

TEST(InstructionSets, GoByTheNamesThatPeopleUse) {
  const std::vector<std::string> names = cpu::instruction_sets();
  for (const auto& [typed, name] : std::map<std::string, std::string>{{"avx-512", "AVX3"},
                                                                      {"avx2", "AVX2"},
                                                                      {"SSE4.2", "SSE4"},
                                                                      {"neon", "NEON"},
                                                                      {"scalar", "EMU128"}}) {
    if (std::ranges::count(names, name) == 0) continue;
    cpu::force_instruction_set(typed);
    EXPECT_EQ(cpu::create_backend(1)->device_name(), name);
  }
  cpu::force_instruction_set("");
}

TEST(InstructionSets, AnUnknownOneIsRefused) {
  EXPECT_TRUE(refuses([] { cpu::force_instruction_set("Z80"); }, Fault::settings, {"Z80"}));
}

}  // namespace
}  // namespace cameo::test
