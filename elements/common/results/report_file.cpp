#include "elements/common/results/report_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "elements/common/shell/log.h"
#include "elements/common/stream/pads.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

constexpr std::chrono::seconds kTimeout(5);
constexpr int kPollMs = 20;
constexpr int kPipeBytes = 1 << 20;  // The most that Linux grants by default.

std::string last_error() { return std::generic_category().message(errno); }

// A report can be too large to read at each start, so this judges by its first lines.
bool is_report(const std::string& path) {
  constexpr std::streamsize kJudgedBytes = 1 << 24;
  constexpr size_t kHeadBytes = 40;
  std::ifstream file(path, std::ios::binary);
  if (!file) return false;
  for (std::streamsize seen = 0; seen < kJudgedBytes && file.peek() != EOF;) {
    std::string head(kHeadBytes, '\0');
    file.get(head.data(), kHeadBytes);
    std::erase(head, ' ');
    if (!head.starts_with(R"({"version":1,"frame":)") &&
        !head.starts_with(R"({"version":1,"kind":)")) {
      return false;
    }
    seen += file.gcount();
    seen += file.ignore(kJudgedBytes, '\n').gcount();
  }
  return true;
}

bool same_file(const struct stat& a, const struct stat& b) {
  return a.st_ino == b.st_ino && a.st_dev == b.st_dev;
}

// As with /dev/stdout. The shell has decided what becomes of that file's content.
bool is_standard_output(const struct stat& file) {
  struct stat output {};
  return (fstat(STDOUT_FILENO, &output) == 0 && same_file(file, output)) ||
         (fstat(STDERR_FILENO, &output) == 0 && same_file(file, output));
}

// The paths that an element has written to since it was made.
std::set<std::string>& paths_written_by(GstElement* element) {
  using Paths = std::set<std::string>;
  constexpr const char* kKey = "cameo-reports";
  if (g_object_get_data(G_OBJECT(element), kKey) == nullptr) {
    g_object_set_data_full(G_OBJECT(element), kKey, std::make_unique<Paths>().release(),
                           [](gpointer paths) { delete static_cast<Paths*>(paths); });
  }
  return *static_cast<Paths*>(g_object_get_data(G_OBJECT(element), kKey));
}

// A plugin must leave the process's handling of SIGPIPE alone, so this holds it off one thread.
ssize_t write_without_signal(int fd, std::string_view bytes) {
  sigset_t broken_pipe;
  sigset_t former;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &former);
  const ssize_t written = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
  const int error = errno;
  const timespec at_once{};
  if (written != std::ssize(bytes)) sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &former, nullptr);
  errno = error;
  return written;
}

}  // namespace

ReportFile::ReportFile(GstElement* element, std::string path)
    : ReportFile(element, std::move(path), Earlier::replace, [element](const std::string& words) {
        GST_ELEMENT_WARNING(element, RESOURCE, WRITE,
                            ("%s", own(g_utf8_make_valid(words.c_str(), -1)).get()), (nullptr));
      }) {}

ReportFile::ReportFile(GstElement* element, std::string path, Earlier earlier, Warn warn)
    : element_(element),
      warn_(std::move(warn)),
      input_(gst_element_get_static_pad(element, "sink")),
      path_(std::move(path)) {
  struct stat found {};
  const bool has_content = stat(path_.c_str(), &found) == 0 && S_ISREG(found.st_mode) &&
                           found.st_size > 0 && !is_standard_output(found);
  if (has_content && !is_report(path_)) {
    throw Error(Fault::output, "The file ", path_,
                " holds something other than a Cameo report, so it is left as it is. Set location "
                "to another file, or delete this one.");
  }
  if (has_content && earlier == Earlier::replace && !paths_written_by(element).contains(path_)) {
    earlier_ = found;
  }
  open();
}

// False for a pipe without a reader.
bool ReportFile::open() {
  const int fd =
      ::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
  if (fd < 0) {
    const bool unread = errno == ENXIO;
    const std::string cause = last_error();
    if (unread && std::filesystem::is_fifo(path_)) return false;
    throw Error(Fault::output, "The file ", path_, " cannot be opened for writing: ", cause,
                ". Set location to a file in a folder that exists and is writable.");
  }
  file_.emplace(fd);
  struct stat opened {};
  fstat(fd, &opened);
  stored_ = !S_ISFIFO(opened.st_mode) && isatty(fd) == 0;
  if (S_ISFIFO(opened.st_mode)) fcntl(fd, F_SETPIPE_SZ, kPipeBytes);
  return true;
}

void ReportFile::begin() {
  if (std::exchange(begun_, true)) return;
  paths_written_by(element_).insert(path_);
  const std::optional<struct stat> earlier = std::exchange(earlier_, std::nullopt);
  if (!earlier || !file_) return;
  // Elements may share a file. If it has changed, one of the others has begun.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  struct stat now {};
  const bool unchanged = fstat(file_->get(), &now) == 0 && now.st_size == earlier->st_size &&
                         now.st_mtim.tv_sec == earlier->st_mtim.tv_sec &&
                         now.st_mtim.tv_nsec == earlier->st_mtim.tv_nsec;
  if (unchanged && ftruncate(file_->get(), 0) != 0) {
    throw Error(Fault::output, "The file ", path_, " cannot be written: ", last_error(),
                ". Set location to another file.");
  }
}

bool ReportFile::has_moved() const {
  struct stat held {};
  struct stat named {};
  return file_ && fstat(file_->get(), &held) == 0 && S_ISREG(held.st_mode) &&
         (stat(path_.c_str(), &named) != 0 || !same_file(held, named));
}

void ReportFile::write(const std::string& line) {
  begin();
  if (stored_) return append(line);
  send(line);
}

void ReportFile::append(const std::string& line) {
  const int fd = file_.value().get();
  for (size_t done = 0; done < line.size();) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(fd, &line[done], line.size() - done));
    if (written < 0) {
      const std::string cause = last_error();
      const off_t start = lseek(fd, 0, SEEK_END) - static_cast<off_t>(done);
      const bool whole = done == 0 || ftruncate(fd, start) == 0;
      throw Error(Fault::output, "The file ", path_, " cannot be written: ", cause,
                  whole ? "" : "; its last line is cut short",
                  ". Free some space, or set location to another file.");
    }
    done += written;
  }
}

// Writes what the pipe takes at once. Returns whether that was all.
bool ReportFile::send_rest() {
  if (!file_ && !open()) return false;
  reader_left_ = false;
  const ssize_t written = rest_.empty() || !file_ ? 0 : write_without_signal(file_->get(), rest_);
  if (written > 0) rest_.erase(0, written);
  if (written < 0 && errno != EAGAIN) {
    reader_left_ = true;
    rest_.clear();
    file_.reset();
  }
  return file_ && rest_.empty();
}

// A live stream does not wait for the reader. Any other does, until the element is flushed or
// stopped.
void ReportFile::send(const std::string& line) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point limit = Clock::now() + kTimeout;
  for (bool taken = false;;) {
    const size_t owed = rest_.size();
    if (send_rest()) {
      if (std::exchange(taken, true)) break;
      rest_ = line;
      continue;
    }
    if (reader_left_) return give_up("has left");
    if (is_flushing(input_.get())) return;
    if (rest_.size() < owed) limit = Clock::now() + kTimeout;
    if (given_up_ || Clock::now() > limit || is_live(input_.get()).value_or(false)) {
      return give_up(file_ ? "has stalled" : "has not come");
    }
    pollfd room{file_ ? file_->get() : -1, POLLOUT, 0};
    poll(&room, 1, kPollMs);
  }
  given_up_ = false;
}

void ReportFile::give_up(const char* cause) {
  const bool known = std::exchange(given_up_, true);
  const std::string words = text("The reader of the pipe ", path_, " ", cause,
                                 ". Keep a reader on it, or set location to a file.");
  if (!is_live(input_.get()).value_or(false)) throw Error(Fault::output, words);
  if (!known) warn_(words + " Lines are left out until it reads again.");
}

}  // namespace cameo
