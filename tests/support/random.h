// Seeded test data that is the same with every compiler and library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace cameo::test {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // Both ends are included.
  int integer(int low, int high) {
    return low + static_cast<int>(next() % static_cast<uint64_t>(high - low + 1));
  }
  float real(float low, float high) {
    return low + (high - low) * static_cast<float>(next() >> 40U) * 0x1p-24F;
  }
  bool one_in(int count) { return integer(1, count) == 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[integer(0, static_cast<int>(choices.size()) - 1)];
  }

  std::vector<float> reals(size_t count, float low, float high) {
    std::vector<float> values(count);
    for (float& value : values) value = real(low, high);
    return values;
  }
  std::vector<uint8_t> bytes(size_t count) {
    std::vector<uint8_t> values(count);
    for (uint8_t& value : values) value = static_cast<uint8_t>(next());
    return values;
  }

 private:
  // SplitMix64, whose neighbouring seeds give unrelated sequences.
  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  uint64_t state_;
};

}  // namespace cameo::test
