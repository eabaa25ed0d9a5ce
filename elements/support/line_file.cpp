#include "elements/support/line_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kernels/core/error.h"

namespace cameo {
namespace {

int open_for_writing(const std::string& path) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  if (fd < 0) {
    throw Error(Fault::output, "The file ", path,
                " cannot be opened for writing: ", std::generic_category().message(errno),
                ". Set location to a file in a folder that exists and is writable.");
  }
  return fd;
}

}  // namespace

LineFile::LineFile(std::string path) : path_(std::move(path)), file_(open_for_writing(path_)) {}

void LineFile::write(const std::string& line) {
  for (size_t done = 0; done < line.size();) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(::write(file_.get(), &line[done], line.size() - done));
    if (written < 0) {
      const std::string cause = std::generic_category().message(errno);
      // A pipe cannot take bytes back.
      const bool whole = done == 0 || ftruncate(file_.get(), static_cast<off_t>(size_)) == 0;
      throw Error(Fault::output, "The file ", path_, " cannot be written: ", cause,
                  whole ? "" : "; its last line is cut short",
                  ". Free some space, or set location to another file.");
    }
    done += written;
  }
  size_ += line.size();
}

}  // namespace cameo
