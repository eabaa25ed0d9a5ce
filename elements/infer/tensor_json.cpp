#include "elements/infer/tensor_json.h"

#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>

#include "kernels/core/error.h"

namespace cameo {
namespace {

template <class T>
void append_numbers(std::string& json, std::span<const T> numbers) {
  json += '[';
  std::array<char, 32> digits{};
  for (const T& number : numbers) {
    if (&number != numbers.data()) json += ',';
    if (std::isfinite(number)) {
      json.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    } else {
      json += "null";
    }
  }
  json += ']';
}

}  // namespace

std::string tensors_to_json(guint64 frame, GstClockTime pts, std::span<const nn::Output> outputs,
                            std::span<const BufferPtr> values, size_t most) {
  std::string json = text(R"({"version":1,"frame":)", frame, R"(,"pts":)",
                          GST_CLOCK_TIME_IS_VALID(pts) ? text(pts) : "null", R"(,"tensors":[)");
  for (size_t index = 0; index < outputs.size(); ++index) {
    // The reader has left only printable ASCII in names.
    json += text(index == 0 ? "" : ",", R"({"name":)", std::quoted(outputs[index].name),
                 R"(,"shape":)");
    append_numbers<int>(json, outputs[index].dimensions);
    if (const size_t count = values[index]->size() / sizeof(float); count <= most) {
      json += R"(,"values":)";
      append_numbers<float>(json, {values[index]->read_floats(), count});
    }
    json += '}';
  }
  return json + "]}\n";
}

}  // namespace cameo
