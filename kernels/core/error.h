// Defines the one exception type that the kernels throw, and helpers for its messages.
#pragma once

#include <iomanip>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace cameo {

// Joins its arguments as text, whatever the user's locale is.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

// Returns the number with this many decimal places.
inline std::string rounded(double value, int places) {
  return text(std::fixed, std::setprecision(places), value);
}

// What went wrong, in the classes that an application can act on.
enum class Fault {
  not_found,  // A file or a device is missing.
  model,      // A model is damaged or unsupported.
  frame,      // A frame or a mask does not match its description.
  settings,   // A property has a value that cannot be honoured.
  output,     // A file cannot be written.
  memory,     // An allocation failed or would pass a limit.
  device,     // The GPU or its driver failed.
  internal,   // A bug in Cameo.
};

// The message is shown to users as it is, so it names the cause and the cure.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(Fault fault, const Parts&... parts)
      : std::runtime_error(text(parts...)), fault_(fault) {}

  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

// Guards a contract between two parts of Cameo.
inline void require(bool holds, const char* contract) {
  if (!holds) throw Error(Fault::internal, "Bug in Cameo: ", contract, ". Please report it.");
}

}  // namespace cameo
