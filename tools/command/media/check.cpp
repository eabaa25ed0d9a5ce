// `cameo check`: its arguments, its files and its verdicts.
#include <filesystem>
#include <iostream>
#include <set>
#include <utility>

#include "kernels/core/error.h"
#include "tools/command/media/file_check.h"
#include "tools/command/media/files.h"
#include "tools/command/media/gstreamer.h"
#include "tools/command/options.h"
#include "tools/command/report/html.h"
#include "tools/command/report/page.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHelp =
    R"(Usage: cameo check [--reference FILE] [--profile NAME] [-o PAGE] [--json] FILE...

Checks videos for faults of timing, picture and sound, and gives each a verdict. A FILE may be a
folder, which stands for the videos in it and below it.

  -r, --reference FILE  measure lip sync against this source video, or against its fingerprints
  -p, --profile NAME    file (the default) passes ordinary camera and web files; broadcast is strict
  -o, --output PAGE     also write a web page, with thumbnails
      --json            write JSON
  -h, --help            show this text

The exit status is 0 if all pass, 3 if one fails, 1 if one cannot be read, and 2 for wrong arguments.
)";

constexpr int kFailed = 3;

bool is_named_as_video(const fs::path& path) {
  static const std::set<std::string> kEndings{
      ".3gp",  ".asf", ".avi", ".dv",  ".flv", ".m2t", ".m2ts", ".m4v",  ".mkv", ".mov", ".mp4",
      ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts",  ".vob",  ".webm", ".wmv", ".y4m"};
  return kEndings.contains(ending_of(path)) && !path.filename().string().starts_with('.');
}

// A folder without videos stays in the list, to be reported.
std::vector<std::string> files_in(const std::vector<std::string>& words) {
  std::vector<std::string> files;
  for (const std::string& word : words) {
    std::set<std::string> videos;
    std::error_code cause;
    for (fs::recursive_directory_iterator each(word, cause), end; !cause && each != end;
         each.increment(cause)) {
      if (std::error_code gone; is_named_as_video(*each) && !each->is_directory(gone))
        videos.insert(each->path());
    }
    if (videos.empty() || cause) videos.insert(word);
    files.insert(files.end(), videos.begin(), videos.end());
  }
  return files;
}

bool starts_with(const std::string& path, std::string_view start) {
  return head_of(path, start.size()) == start;
}

FileCheck check_with_progress(const std::string& path, const CheckOptions& options,
                              Progress& progress) {
  progress.next(path);
  if (std::error_code cause; fs::is_directory(path, cause))
    return {path, "This folder has no video, or cannot be read whole."};
  return check_file(path, options, [&](double done) { progress.advance(done); });
}

bool is_finding(const Json& line) { return line["kind"] != "summary"; }

Json to_json(const FileCheck& check) {
  Json file{{"path", check.path}, {"verdict", check.verdict()}, {"findings", Json::array()}};
  if (!check.problem.empty()) file["error"] = check.problem;
  for (Json line : check.lines) {
    line.erase("thumbnail");
    if (is_finding(line)) file["findings"].push_back(line);
  }
  return file;
}

// Lists a file's first errors and its first notices, and returns its last line.
Row print(const FileCheck& check) {
  constexpr size_t kMostListed = 10;
  std::vector<Row> rows;
  std::map<std::string, size_t> listed;
  std::map<std::string, std::map<std::string, int>> counts;
  for (const Json& line : check.lines) {
    if (!is_finding(line) || line["state"] == "end") continue;
    ++counts[line["severity"]][line["kind"]];
    const std::string pad = line.value("pad", "");
    if (++listed[line["severity"]] > kMostListed) continue;
    rows.push_back(
        {line["time"].is_number() ? clock_time(line["time"].get<double>() / GST_SECOND) : "",
         line["severity"], text(line["kind"].get<std::string>(), pad.empty() ? "" : " on " + pad),
         line["message"]});
  }
  if (!rows.empty()) {
    std::cout << check.path << '\n';
    print_table(rows, "llll");
    std::cout << '\n';
  }
  std::string reasons = check.problem;
  for (const auto& [severity, kinds] : counts) {
    reasons += text(reasons.empty() ? "" : " ", severity == "error" ? "Errors:" : "Notices:");
    for (const auto& [kind, count] : kinds) reasons += text(" ", count, " ", kind, ",");
    reasons.back() = '.';
  }
  return {check.verdict(), check.path, reasons};
}

void write_page(const std::string& path, const std::vector<FileCheck>& checks) {
  Report report;
  for (const FileCheck& check : checks) {
    std::stringstream lines;
    for (const Json& line : check.lines) lines << line << '\n';
    const size_t earlier = report.runs.size();
    read_report(lines, check.path, report);
    if (report.runs.size() == earlier) report.runs.push_back({.files = {check.path}});
    report.runs.back().problem = check.problem;
  }
  save_page(path, report);
}

}  // namespace

int check(int argc, char** argv) {
  const Arguments arguments(argc, argv,
                            {{"reference", 'r', "the name of a file"},
                             {"profile", 'p', "file or broadcast"},
                             {"output", 'o', "the name of a file"}});
  if (arguments.helps(kHelp)) return 0;
  if (arguments.words.empty()) throw Misuse("name a video or a folder");
  const std::string profile = arguments.has("profile") ? arguments.text_of("profile") : "file";
  if (profile != "file" && profile != "standard" && profile != "broadcast")
    throw Misuse("--profile needs file or broadcast, not " + profile);
  const std::string page = arguments.text_of("output");
  // As in `cameo check -o *.mp4`.
  if (fs::exists(page) && !fs::is_empty(page) && !starts_with(page, "<!DOCTYPE html>")) {
    throw Misuse(text("the page would replace ", page, ". Name an HTML file with --output."));
  }

  start_gstreamer();
  const ScratchFolder scratch;
  const std::vector<std::string> files = files_in(arguments.words);
  CheckOptions options{profile, arguments.text_of("reference"), "", !page.empty(),
                       scratch.path / "report"};
  std::vector<FileCheck> checks;
  {
    const bool is_video = !options.reference.empty() &&
                          !starts_with(options.reference, R"({"version":1,"kind":"fingerprints")");
    Progress progress(files.size() + (is_video ? 1 : 0));
    if (is_video) {
      const std::string source = std::exchange(options.reference, scratch.path / "fingerprints");
      const FileCheck taken = check_with_progress(
          source, {profile, "", options.reference, false, options.scratch}, progress);
      if (!taken.problem.empty())
        throw Error(Fault::not_found, "The reference ", source, " cannot be read. ", taken.problem);
    }
    for (const std::string& file : files)
      checks.push_back(check_with_progress(file, options, progress));
  }

  if (!page.empty()) write_page(page, checks);
  if (arguments.has("json")) {
    Json all = Json::array();
    for (const FileCheck& each : checks) all.push_back(to_json(each));
    print_json({{"files", all}});
  } else {
    std::vector<Row> verdicts(checks.size());
    std::ranges::transform(checks, verdicts.begin(), print);
    print_table(verdicts, "lll", 0);
  }
  const auto any = [&](std::string_view verdict) {
    return std::ranges::count(checks, verdict, &FileCheck::verdict) > 0;
  };
  return any("unreadable") ? 1 : any("fail") ? kFailed : 0;
}

}  // namespace cameo::command
