// `cameo apply`: its arguments, and its passes over the file.
#include <unistd.h>

#include "lib/regions.h"
#include "tools/command/apply/look_back.h"
#include "tools/command/apply/output_file.h"
#include "tools/command/apply/runner.h"
#include "tools/command/media/effect.h"
#include "tools/command/media/gstreamer.h"
#include "tools/command/media/interruption.h"
#include "tools/command/options.h"
#include "tools/command/output.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHelp =
    R"(Usage: cameo apply [--json] IN OUT [PROPERTY=VALUE...]

Blurs the background of a video or a picture, or does what the properties say, and keeps the rest of
the file. OUT ends in .mp4, .mov, .mkv, .webm, .ts, .avi, .png or .jpg.

  mode=replace background=FILE   a picture or a video behind the people
  mode=alpha                     transparency, in .mov, .webm, .mkv or .png
  mode=pixelate invert=true      hide the people
  mode=pixelate target=faces     hide their heads
  follow=group                   also crop to follow them

Any property of cameocomposite, cameosegment or cameoframe will do.

      --json  write JSON
  -h, --help  show this text
)";

// A picture is shown to the elements this often, at such steps, until its crop and its mask are
// steady.
constexpr int kFramesToSettle = 5;
constexpr int64_t kSecondsToSettle = 2;

// Ends a pass that needs no more frames.
struct Enough : std::exception {};

// It runs before anything slow, and returns the file to write, which a link may lead to.
fs::path checked_output(const fs::path& input, const fs::path& output,
                        const std::string& background) {
  std::error_code cause;
  if (!fs::is_regular_file(input, cause) || access(input.c_str(), R_OK) != 0) {
    throw Error(Fault::not_found, input.string(),
                fs::exists(input, cause) ? " is not a readable file." : " does not exist.");
  }
  if (fs::equivalent(input, output, cause) || fs::equivalent(background, output, cause))
    throw Error(Fault::output, output.string(), " is the input. Name another output.");
  if (fs::exists(output, cause) &&
      (!fs::is_regular_file(output) || access(output.c_str(), W_OK) != 0))
    throw Error(Fault::output, output.string(),
                " is not an ordinary file that can be written. Name another output.");
  return fs::weakly_canonical(fs::absolute(output));
}

void check_properties(const Effect& effect, const Container& container) {
  const std::string mode = effect.value_of("mode");
  if (mode == "alpha" && container.alpha_video == nullptr)
    throw Misuse(
        text("a ", container.name(),
             " file has no transparency. For mode=alpha, write .mov, .webm, .mkv or .png"));
  if (mode == "replace" && effect.value_of("background").empty())
    throw Misuse("mode=replace needs background=FILE");
}

// Gives the frames in the plan's form.
void read_frames(InputFile& input, const VideoPlan& plan, Progress& progress,
                 const OnFrame& on_frame, const OnPacket& on_packet) try {
  Conformer conformer(plan);
  input.read(
      [&](AVFrame& frame) {
        if (interrupted) throw Error(Fault::output, "interrupted.");
        progress.advance(input.progress());
        conformer.push(frame, on_frame);
      },
      on_packet);
} catch (const Enough&) {
  return;
}

std::vector<LookBack::Sighting> people_on(GstBuffer* buffer, Size frame) {
  std::map<uint32_t, LookBack::Sighting> people;
  for (const auto* region : regions_on(buffer)) {
    LookBack::Sighting& person = people[region->id];
    (region->roi_type == g_quark_from_static_string("face") ? person.face : person.body) =
        box_of(*region).through(Affine::stretch(frame, {1, 1}));
  }
  std::vector<LookBack::Sighting> all;
  all.reserve(people.size());
  for (auto& [id, person] : people) all.push_back({id, person.body | person.face, person.face});
  return all;
}

LookBack find_people(const fs::path& path, const VideoPlan& plan, const Effect& effect,
                     Progress& progress) {
  constexpr Size kGrid = LookBack::kGrid;
  LookBack look_back(effect.value_of("target") == "faces",
                     1.0 * plan.size.width / plan.size.height);
  const Ref<GstElement> detector = make_element("cameodetect");
  effect.share_device(detector.get());
  std::optional<FilterChain> reducer;
  ElementRunner runner(detector.get(), plan, [&](GstBuffer* buffer, AVFrame& frame) {
    if (!reducer)
      reducer.emplace(frame, plan.time_base,
                      text("scale=", kGrid.width, ":", kGrid.height, ":flags=area,format=gray"));
    reducer->push(&frame, [&](AVFrame& small) {
      std::vector<uint8_t> cells;
      for (ptrdiff_t y = 0; y < kGrid.height; ++y)
        std::copy_n(small.data[0] + y * small.linesize[0], kGrid.width, std::back_inserter(cells));
      look_back.add(static_cast<double>(buffer->pts) / GST_SECOND, std::move(cells),
                    people_on(buffer, plan.size));
    });
  });
  InputFile input(path);
  read_frames(
      input, plan, progress, [&](AVFrame& frame) { runner.push(frame); },
      [](AVPacket& /*packet*/) {});
  runner.finish();
  return look_back;
}

void attach_cover(GstBuffer* buffer, std::span<const Box> cover, Size frame) {
  for (const Box& each : cover) {
    const Box box = each.through(Affine::stretch({1, 1}, frame)) & Box::of(frame);
    if (box.area() > 0)
      set_box(*gst_buffer_add_video_region_of_interest_meta(buffer, "hide", 0, 0, 0, 0), box);
  }
}

struct Outcome {
  int64_t frames = 0;
  Losses losses;
};

Outcome composite(const fs::path& from, const fs::path& to, const Container& container,
                  const Effect& effect) {
  Outcome outcome;
  InputFile input(from);
  const VideoPlan plan(input, container, effect.value_of("mode") == "alpha", outcome.losses);
  OutputFile output(to, container, input, plan, outcome.losses);
  int unsettled = container.is_picture() ? kFramesToSettle - 1 : 0;
  ElementRunner runner(effect.bin(), plan, [&](GstBuffer* buffer, AVFrame& frame) {
    if (unsettled-- > 0) return;
    output.write_frame(*runner.to_frame(buffer, frame));
    ++outcome.frames;
  });
  for (const std::string& loss : outcome.losses) say(text("not kept: ", loss, "."));

  const bool looks_back = effect.hides_people() && !input.is_still() && !container.is_picture();
  Progress progress(looks_back ? 2 : 1, Progress::Log::tenths);
  std::optional<LookBack> look_back;
  if (looks_back) {
    progress.next("finding the people");
    look_back = find_people(from, plan, effect, progress);
  }
  progress.next("compositing");
  int64_t number = 0;
  read_frames(
      input, plan, progress,
      [&](AVFrame& frame) {
        if (container.is_picture()) {
          for (int i = 0; i < kFramesToSettle; ++i)
            runner.push(
                frame, [&](GstBuffer* buffer) { buffer->pts = i * kSecondsToSettle * GST_SECOND; });
          throw Enough();
        }
        runner.push(frame, [&](GstBuffer* buffer) {
          if (look_back) attach_cover(buffer, look_back->cover_at(number++), plan.size);
        });
      },
      [&](AVPacket& packet) { output.write_packet(packet); });
  runner.finish();
  output.finish();
  const auto warn = [&](const std::string& sentence) {
    say("warning: " + sentence);
    outcome.losses.push_back(sentence);
  };
  if (const std::string damage = input.damage(); !damage.empty()) warn(damage);
  if (input.mixes_scans() && !container.is_picture())
    warn(text("The input is interlaced only in parts, and all of the output is marked as ",
              plan.fields == AV_FIELD_PROGRESSIVE ? "progressive." : "interlaced."));
  if (output.lost_a_pause())
    warn(text("The sound has a pause, which ", container.name(),
              " cannot hold, so it comes early from there on. Write .mkv or .mp4."));
  return outcome;
}

}  // namespace

int apply(int argc, char** argv) {
  // No option has a dot, so this is a file's name.
  std::vector<std::string> words(argv, argv + argc);
  std::vector<char*> pointers;
  for (std::string& word : words) {
    if (word.starts_with('-') && word.find('.') != std::string::npos) word.insert(0, "./");
    pointers.push_back(word.data());
  }
  const Arguments arguments(argc, pointers.data(), {});
  if (arguments.helps(kHelp)) return 0;
  if (arguments.words.size() < 2) throw Misuse("name the input and the output");
  const std::string& input = arguments.words[0];
  const std::string& output = arguments.words[1];
  const Container& container = container_for(output);
  start_gstreamer();
  const Effect effect(std::span(arguments.words).subspan(2));
  check_properties(effect, container);
  const fs::path target = checked_output(input, output, effect.value_of("background"));

  capture_ffmpeg_log();
  catch_interruptions();
  // The work goes on when nobody reads the messages any more.
  (void)std::signal(SIGPIPE, SIG_IGN);
  Outcome outcome;
  try {
    outcome = composite(input, target, container, effect);
  } catch (const Error& error) {
    throw Error(error.fault(), error.what(), " ", output, " was not written.");
  }
  if (arguments.has("json")) {
    print_json({{"output", output}, {"frames", outcome.frames}, {"not-kept", outcome.losses}});
  } else {
    say("wrote " + output);
  }
  return 0;
}

}  // namespace cameo::command
