// What all parts of the TFLite reader use.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/infer/tflite/schema_generated.h"

namespace cameo::infer {

// What is wrong with a model. The reader adds the file's name, and a cure unless there is one.
class Refusal : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Refusal(const Parts&... parts) : std::runtime_error(text(parts...)) {}

  Refusal cured_by(const char* advice) && {
    cure = advice;
    return *this;
  }

  const char* cure = nullptr;
};

inline void expect(bool holds, const char* problem = "its shapes do not agree") {
  if (!holds) throw Refusal(problem);
}

template <class T>
size_t count_of(const flatbuffers::Vector<T>* list) {
  return list != nullptr ? list->size() : 0;
}

// A name from the file, short enough for a message and harmless on a terminal.
inline std::string printable(const flatbuffers::String& name) {
  constexpr size_t kLongest = 200;
  std::string words(name.c_str(), std::min<size_t>(name.size(), kLongest));
  std::replace_if(
      words.begin(), words.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return words;
}

// A tensor's sizes, the outermost first. Each is at least 1.
using Dimensions = std::vector<int>;

// The numbers are the format's.
enum class Type : int8_t {
  float32 = 0,
  float16 = 1,
  int32 = 2,
  uint8 = 3,
  int64 = 4,
  int16 = 7,
  int8 = 9,
};

}  // namespace cameo::infer
