#include "tools/command/media/file_check.h"

#include <filesystem>
#include <fstream>
#include <utility>

#include "kernels/core/error.h"
#include "tools/command/media/files.h"
#include "tools/command/media/player.h"
#include "tools/command/media/timing.h"

namespace cameo::command {
namespace {

namespace fs = std::filesystem;

// Returns the cause of a failure.
std::string run_checker(const std::string& path, const CheckOptions& options, bool variable_rate,
                        const std::function<void(double)>& progress) {
  GstElement* checker = nullptr;
  bool has_video = false;
  Player player(path, "decodebin", [&](GstPad* pad, std::string_view type) {
    player.watch(pad, [](GstClockTime /*start*/, GstClockTime /*end*/) {});
    if (type == "audio/x-raw") {
      gst_pad_link(pad, own(gst_element_request_pad_simple(checker, "audio_%u")).get());
    } else if (type == "video/x-raw" && !std::exchange(has_video, true)) {
      // It changes only the formats that the checker cannot read.
      GstElement* convert = player.add("videoconvert");
      gst_util_set_object_arg(G_OBJECT(convert), "dither", "none");
      gst_element_link(convert, checker);
      feed(pad, convert);
    } else {
      feed(pad, player.add_sink());
    }
  });
  checker = player.add("cameocheck", "cameocheck");
  gst_util_set_object_arg(G_OBJECT(checker), "profile", options.profile.c_str());
  g_object_set(checker, "location", options.scratch.c_str(), "reference", options.reference.c_str(),
               "fingerprints", options.fingerprints.c_str(), "thumbnails",
               static_cast<gboolean>(options.thumbnails), "variable-rate",
               static_cast<gboolean>(variable_rate), nullptr);
  gst_element_link(checker, player.add_sink());
  return player.play(progress);
}

constexpr int64_t kUsualEnding = 500 * GST_MSECOND;

// GStreamer 1.22's qtdemux leaves as much out at the end as an edit list skips at the start.
std::string unread_end(const std::string& path, const Timing& timing) {
  if (!head_of(path, 8).ends_with("ftyp") || timing.skipped < kUsualEnding / 2) return "";
  return text("The file was trimmed without recoding, and this GStreamer does not read its last ",
              rounded(static_cast<double>(timing.skipped) / GST_SECOND, 1),
              " s. To check those, recode it.");
}

void excuse_early_sound(const std::string& cause, const Timing& timing, std::vector<Json>& lines) {
  for (Json& line : lines) {
    if (line["kind"] != "audio-gap" || line["severity"] != "error" ||
        line["time"] < timing.declared - timing.skipped - kUsualEnding)
      continue;
    line["severity"] = "notice";
    line["message"] = cause;
    if (line["state"] != "end") lines.back()["errors"] = lines.back()["errors"].get<int64_t>() - 1;
  }
}

// The checker's last summary comes to count it.
void add_truncation(const Timing& timing, std::vector<Json>& lines) {
  const int64_t missing = timing.declared - timing.present;
  if (missing <= kUsualEnding + timing.skipped) return;
  Json& summary = lines.back();
  for (Json* count : {&summary["findings"], &summary["errors"]}) *count = count->get<int64_t>() + 1;
  summary["counts"]["truncated"] = 1;
  const Json line{{"version", 1},
                  {"kind", "truncated"},
                  {"frame", summary["frames"]},
                  {"pts", timing.present},
                  {"time", timing.present},
                  {"state", "once"},
                  {"severity", "error"},
                  {"missing-ms", missing / GST_MSECOND},
                  {"message", text("The file ends after ",
                                   rounded(static_cast<double>(timing.present) / GST_SECOND, 1),
                                   " s, but says that it has ",
                                   rounded(static_cast<double>(timing.declared) / GST_SECOND, 1),
                                   " s. Copy it again, or check the recorder's disk.")},
                  {"element", summary["element"]}};
  lines.insert(lines.end() - 1, line);
}

}  // namespace

const char* FileCheck::verdict() const {
  if (!problem.empty()) return "unreadable";
  return lines.back()["errors"] != 0 ? "fail" : "pass";
}

FileCheck check_file(const std::string& path, const CheckOptions& options,
                     const std::function<void(double)>& progress) {
  // This also refuses a pipe, which could not be read twice.
  std::error_code cause;
  if (fs::file_size(path, cause) == 0) return {path, "It is empty."};
  if (cause) return {path, cause.message() + "."};
  const Timing timing = read_timing(path);
  if (!timing.has_video)
    return {path, timing.problem.empty() ? "It has no video."
                                         : timing.problem + " It may be cut short or damaged."};
  if (!timing.has_sound && !options.reference.empty())
    return {path, "It has no sound to hold against the reference."};
  const std::string unread = unread_end(path, timing);

  fs::remove(options.scratch);
  FileCheck check{path, run_checker(path, options, timing.variable_rate, progress)};
  std::ifstream report(options.scratch);
  for (std::string line; std::getline(report, line);) check.lines.push_back(Json::parse(line));
  if (check.lines.empty() || check.lines.back().value("frames", 0) == 0) {
    if (!check.problem.empty()) return {path, check.problem};
    return {path, unread.empty() ? "None of its frames can be decoded." : unread};
  }
  if (!unread.empty()) excuse_early_sound(unread, timing, check.lines);
  add_truncation(timing, check.lines);
  // A demuxer may end a truncated file with an error.
  if (check.lines.back()["counts"].contains("truncated") && !timing.problem.empty())
    check.problem.clear();
  return check;
}

}  // namespace cameo::command
