#include "tools/command/apply/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

namespace cameo::command {

namespace fs = std::filesystem;

namespace {

std::string muxer_options(const Container& container, const AVDictionary* tags) {
  if (container.name() == ".m2ts") return "mpegts_m2ts_mode=1";
  // A phone's tags, such as com.apple.quicktime.make, fit only in QuickTime's list of keys. That
  // then takes all tags, and fewer programs find a title there.
  bool needs_keys = false;
  for (const AVDictionaryEntry* tag = nullptr;
       (tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX)) != nullptr;)
    needs_keys |= std::strchr(tag->key, '.') != nullptr;
  return text("movflags=+faststart", needs_keys ? "+use_metadata_tags" : "");
}

}  // namespace

PartialFile::PartialFile(fs::path target)
    : target_(std::move(target)),
      path_(target_.parent_path() / ".cameo-XXXXXX"),
      descriptor_(g_mkstemp_full(path_.data(), O_RDWR | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    throw Error(Fault::output, "cannot write into ", target_.parent_path().string(), ": ",
                g_strerror(errno), ". Name another output.");
  }
  // A private file stays private when it is replaced.
  std::error_code none;
  if (const fs::file_status former = fs::status(target_, none); !none)
    fs::permissions(path_, former.permissions() | fs::perms::owner_write, none);
}

PartialFile::~PartialFile() {
  close(descriptor_);
  if (!path_.empty()) unlink(path_.c_str());
}

void PartialFile::commit() {
  if (fsync(descriptor_) != 0 || rename(path_.c_str(), target_.c_str()) != 0)
    throw Error(Fault::output, "cannot write ", target_.string(), ": ", g_strerror(errno), ".");
  path_.clear();
}

OutputFile::OutputFile(const fs::path& path, const Container& container, const InputFile& input,
                       const VideoPlan& plan, Losses& losses)
    : failure_("cannot write " + path.string()),
      untimed_(container.is_untimed()),
      partial_(path),
      file_(new_muxer(container)) {
  if (container.is_picture() && !input.is_still()) losses.emplace_back("any frame after the first");
  for (const AVStream* stream : streams_of(input.file())) {
    if (stream == &input.video()) {
      video_.emplace(input, plan, container, *file_, losses);
    } else if (auto track = carry_track(input, *stream, container, *file_, losses)) {
      tracks_[stream->index] = {std::move(track), streams_of(*file_).back()->index, {}};
    }
  }
  if (container.has_chapters) {
    copy_chapters(input);
  } else if (input.file().nb_chapters > 0) {
    losses.push_back(text("the chapters, which ", container.name(), " cannot hold"));
  }
  av_dict_copy(&file_->metadata, input.file().metadata, 0);
  for (const char* key : {"major_brand", "minor_version", "compatible_brands"})
    av_dict_set(&file_->metadata, key, nullptr, 0);

  // The muxer opens the file again, to put the index first.
  file_->url = av_strdup(("file:" + partial_.path()).c_str());
  av_check(avio_open(&file_->pb, file_->url, AVIO_FLAG_WRITE), failure_);
  av_check(AvOptions(muxer_options(container, file_->metadata)).lend([&](AVDictionary** all) {
    return avformat_write_header(file_.get(), all);
  }),
           failure_);
}

void OutputFile::copy_chapters(const InputFile& input) {
  for (const AVChapter* given : std::span(input.file().chapters, input.file().nb_chapters)) {
    const int64_t shift = av_rescale_q(input.start(), {1, AV_TIME_BASE}, given->time_base);
    auto* chapter = static_cast<AVChapter*>(av_mallocz(sizeof(AVChapter)));
    *chapter = {given->id, given->time_base, std::max<int64_t>(given->start - shift, 0),
                std::max<int64_t>(given->end - shift, 0)};
    av_dict_copy(&chapter->metadata, given->metadata, 0);
    av_dynarray_add(static_cast<void*>(&file_->chapters),
                    reinterpret_cast<int*>(&file_->nb_chapters), chapter);
  }
}

void OutputFile::write_frame(AVFrame& frame) {
  video_->push(&frame, [&](AVPacket& packet) { mux(packet, video_->time_base()); });
}

void OutputFile::write_packet(AVPacket& packet) {
  if (const auto found = tracks_.find(packet.stream_index); found != tracks_.end())
    push(found->second, &packet);
}

void OutputFile::push(Carried& carried, AVPacket* packet) {
  carried.track->push(packet, [&](AVPacket& result) {
    if (untimed_ && result.dts != AV_NOPTS_VALUE && result.duration > 0) {
      constexpr double kUnnoticed = 0.1;  // In seconds.
      const int64_t pause = result.dts - carried.end.value_or(result.dts);
      lost_a_pause_ |= static_cast<double>(pause) * av_q2d(carried.track->time_base()) > kUnnoticed;
      carried.end = result.dts + result.duration;
    }
    result.stream_index = carried.index;
    mux(result, carried.track->time_base());
  });
}

void OutputFile::mux(AVPacket& packet, AVRational time_base) {
  av_packet_rescale_ts(&packet, time_base, file_->streams[packet.stream_index]->time_base);
  packet.pos = -1;
  // Recorders write times that stand still or step back a little, and muxers refuse those.
  if (packet.dts != AV_NOPTS_VALUE) {
    const auto [last, is_first] = last_times_.try_emplace(packet.stream_index, packet.dts);
    const int step = (file_->oformat->flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1;
    if (!is_first) last->second = packet.dts = std::max(packet.dts, last->second + step);
    packet.pts = std::max(packet.pts, packet.dts);
  }
  av_check(av_interleaved_write_frame(file_.get(), &packet), failure_);
}

void OutputFile::finish() {
  video_->push(nullptr, [&](AVPacket& packet) { mux(packet, video_->time_base()); });
  for (auto& [index, carried] : tracks_) push(carried, nullptr);
  av_check(av_write_trailer(file_.get()), failure_);
  av_check(avio_closep(&file_->pb), failure_);
  partial_.commit();
}

}  // namespace cameo::command
