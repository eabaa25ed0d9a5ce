// A file that only ever holds whole lines.
#pragma once

#include <string>

#include "kernels/core/descriptor.h"

namespace cameo {

class LineFile {
 public:
  // Creates or empties the file. Both throw an Error that names it.
  explicit LineFile(std::string path);
  // `line` ends with a newline. It is in the file on return, and absent after a failure.
  void write(const std::string& line);

 private:
  std::string path_;
  Descriptor file_;
  size_t size_ = 0;
};

}  // namespace cameo
