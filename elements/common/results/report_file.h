// The JSON Lines that an element writes to its `location`.
#pragma once

#include <gst/gst.h>
#include <sys/stat.h>

#include <functional>
#include <optional>
#include <string>

#include "kernels/core/descriptor.h"
#include "lib/ref.h"

namespace cameo {

// A regular file only ever holds whole lines, and nothing but an earlier report is ever removed
// from it. A pipe's reader may come late, stall or leave. One thread at a time may use the object.
class ReportFile : Pinned {
 public:
  // What becomes of a report that the file holds. An element always keeps its own.
  enum class Earlier { replace, keep };
  // Tells the user that a pipe is missing lines of a live stream.
  using Warn = std::function<void(const std::string&)>;

  // Creates the file if need be, but changes nothing in it. This and write() throw an Error that
  // names the file.
  ReportFile(GstElement* element, std::string path, Earlier earlier, Warn warn);
  // Replaces the earlier report, and warns on the bus.
  ReportFile(GstElement* element, std::string path);

  // Replaces the earlier report, as the first write() would.
  void begin();
  bool holds_earlier_report() const { return earlier_.has_value(); }
  // `line` ends with a newline. It is in a regular file on return, and absent after a failure.
  void write(const std::string& line);

  const std::string& path() const { return path_; }
  // Returns whether the file has been renamed or removed, as log rotation does.
  bool has_moved() const;

 private:
  bool open();
  void append(const std::string& line);
  void send(const std::string& line);
  bool send_rest();
  void give_up(const char* cause);

  GstElement* element_;
  Warn warn_;
  Ref<GstPad> input_;
  std::string path_;
  std::optional<Descriptor> file_;  // Empty while a pipe has no reader.
  bool stored_ = false;  // It is neither a pipe nor a terminal, so no reader can hold it up.
  bool begun_ = false;
  std::optional<struct stat> earlier_;  // The file as it was with the report that is to go.
  std::string rest_;                    // Of a line that a pipe has taken in part.
  bool reader_left_ = false;
  bool given_up_ = false;  // Nothing waits for the reader until it takes a line again.
};

}  // namespace cameo
