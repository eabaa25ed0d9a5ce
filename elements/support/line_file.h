// A file that only ever holds whole lines.
#pragma once

#include <string>

#include "kernels/core/descriptor.h"

namespace cameo {

class LineFile {
 public:
  enum class Content { discard, keep };

  // Creates the file if need be. This and write() throw an Error that names it.
  explicit LineFile(std::string path, Content content = Content::discard);
  // `line` ends with a newline. It is in the file on return, and absent after a failure.
  void write(const std::string& line);

  const std::string& path() const { return path_; }
  // Whether the file has been renamed or removed, as log rotation does.
  bool has_moved() const;

 private:
  std::string path_;
  Descriptor file_;
};

}  // namespace cameo
