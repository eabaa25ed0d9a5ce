#include "elements/support/line_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kernels/core/error.h"

namespace cameo {
namespace {

int open_for_writing(const std::string& path, LineFile::Content content) {
  const int truncate = content == LineFile::Content::discard ? O_TRUNC : 0;
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | truncate | O_APPEND | O_CLOEXEC, 0666);
  if (fd < 0) {
    throw Error(Fault::output, "The file ", path,
                " cannot be opened for writing: ", std::generic_category().message(errno),
                ". Set location to a file in a folder that exists and is writable.");
  }
  return fd;
}

}  // namespace

LineFile::LineFile(std::string path, Content content)
    : path_(std::move(path)), file_(open_for_writing(path_, content)) {}

bool LineFile::has_moved() const {
  struct stat held {};
  struct stat named {};
  return fstat(file_.get(), &held) == 0 && S_ISREG(held.st_mode) &&
         (stat(path_.c_str(), &named) != 0 || named.st_ino != held.st_ino ||
          named.st_dev != held.st_dev);
}

void LineFile::write(const std::string& line) {
  for (size_t done = 0; done < line.size();) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(::write(file_.get(), &line[done], line.size() - done));
    if (written < 0) {
      const std::string cause = std::generic_category().message(errno);
      // A pipe cannot take bytes back.
      const off_t start = lseek(file_.get(), 0, SEEK_END) - static_cast<off_t>(done);
      const bool whole = done == 0 || ftruncate(file_.get(), start) == 0;
      throw Error(Fault::output, "The file ", path_, " cannot be written: ", cause,
                  whole ? "" : "; its last line is cut short",
                  ". Free some space, or set location to another file.");
    }
    done += written;
  }
}

}  // namespace cameo
