#include "tests/support/checks.h"

#include <algorithm>
#include <cmath>

namespace cameo::test {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

AssertionResult agree(std::span<const float> actual, std::span<const float> expected,
                      Tolerance tolerance) {
  if (actual.size() != expected.size()) {
    return AssertionFailure() << "there are " << actual.size() << " values, not "
                              << expected.size();
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i]) && std::isnan(expected[i])) continue;
    const float allowed = tolerance.absolute + tolerance.relative * std::abs(expected[i]);
    if (!(std::abs(actual[i] - expected[i]) <= allowed)) {
      return AssertionFailure() << "value " << i << " of " << actual.size() << " is " << actual[i]
                                << ", not within " << allowed << " of " << expected[i];
    }
  }
  return AssertionSuccess();
}

AssertionResult same_bytes(std::span<const uint8_t> actual, std::span<const uint8_t> expected) {
  if (actual.size() != expected.size()) {
    return AssertionFailure() << "there are " << actual.size() << " bytes, not " << expected.size();
  }
  if (std::equal(actual.begin(), actual.end(), expected.begin())) return AssertionSuccess();
  const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin());
  return AssertionFailure() << "byte " << wrong.first - actual.begin() << " of " << actual.size()
                            << " is " << int{*wrong.first} << ", not " << int{*wrong.second};
}

float largest_magnitude(std::span<const float> values) {
  float largest = 0;
  for (const float value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

AssertionResult refuses(const std::function<void()>& action, Fault fault,
                        std::initializer_list<std::string> phrases) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.fault() != fault) {
      return AssertionFailure() << "the fault is " << static_cast<int>(error.fault()) << ", not "
                                << static_cast<int>(fault) << ": " << message;
    }
    for (const std::string& phrase : phrases) {
      if (message.find(phrase) == std::string::npos) {
        return AssertionFailure() << '"' << phrase << "\" is missing from: " << message;
      }
    }
    return AssertionSuccess();
  }
  return AssertionFailure() << "nothing was thrown";
}

}  // namespace cameo::test
