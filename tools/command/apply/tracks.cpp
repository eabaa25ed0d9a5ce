#include "tools/command/apply/tracks.h"

extern "C" {
#include <libavutil/avstring.h>
}

#include <array>
#include <cstring>

namespace cameo::command {
namespace {

constexpr const char* kNoRoom = "There is no room for a track";

void copy_parameters(const AVStream& from, AVStream& to) {
  av_check(avcodec_parameters_copy(to.codecpar, from.codecpar), kNoRoom);
  to.codecpar->codec_tag = 0;
  to.time_base = from.time_base;
  av_dict_copy(&to.metadata, from.metadata, 0);
}

// Only the muxer knows, and only when it writes its header.
bool can_copy(const AVStream& stream, const Container& container) {
  if (!container.only.empty())
    return text(" ", container.only)
               .find(text(" ", avcodec_get_name(stream.codecpar->codec_id), " ")) !=
           std::string::npos;
  // This muxer would wrap any sound that has a tag in WAV, and spoil it.
  if (container.name() == ".mov" && stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO) {
    const std::array<const AVCodecTag*, 2> tags{avformat_get_mov_audio_tags(), nullptr};
    if (av_codec_get_tag(tags.data(), stream.codecpar->codec_id) == 0) return false;
  }
  const Av<AVFormatContext> trial = new_muxer(container);
  copy_parameters(stream, *avformat_new_stream(trial.get(), nullptr));
  av_check(avio_open_dyn_buf(&trial->pb), kNoRoom);
  const bool taken = avformat_write_header(trial.get(), nullptr) >= 0;
  uint8_t* header = nullptr;
  avio_close_dyn_buf(std::exchange(trial->pb, nullptr), &header);
  av_free(header);
  return taken;
}

class CopiedTrack : public Track {
 public:
  CopiedTrack(const AVStream& from, AVFormatContext& file)
      : time_base_(from.time_base),
        is_timed_text_(from.codecpar->codec_id == AV_CODEC_ID_MOV_TEXT),
        can_trim_(av_match_name(file.oformat->name, "mp4,mov") != 0) {
    copy_parameters(from, *avformat_new_stream(&file, nullptr));
  }

  // Of what an edit list has trimmed away, a decoder needs the last packet before the start.
  void push(AVPacket* packet, const OnPacket& on_packet) override {
    if (packet == nullptr) return;
    // The muxer writes the empty samples between cues itself, and a second one delays the rest.
    if (is_timed_text_ && packet->size <= 2) return;
    if ((packet->flags & AV_PKT_FLAG_DISCARD) != 0 && !can_trim_) {
      if (!started_) primer_.reset(av_packet_clone(packet));
      return;
    }
    started_ = true;
    if (const Av<AVPacket> primer = std::move(primer_)) on_packet(*primer);
    on_packet(*packet);
  }
  AVRational time_base() const override { return time_base_; }

 private:
  AVRational time_base_;
  bool is_timed_text_;
  bool can_trim_;  // The output gets an edit list of its own.
  bool started_ = false;
  Av<AVPacket> primer_;
};

class RecodedTrack : public Track {
 public:
  AVRational time_base() const override { return encoder_->time_base; }

 protected:
  RecodedTrack(const AVStream& from, const char* encoder, const AVFormatContext& file)
      : decoder_(open_decoder(from)), encoder_(new_encoder(encoder, file)) {}

  void describe(const AVStream& from, AVStream& to) const {
    av_check(avcodec_parameters_from_context(to.codecpar, encoder_.get()), kNoRoom);
    to.time_base = time_base();
    for (const char* key : {"language", "title", "handler_name"}) {
      if (const AVDictionaryEntry* entry = av_dict_get(from.metadata, key, nullptr, 0))
        av_dict_set(&to.metadata, key, entry->value, 0);
    }
  }

  Av<AVCodecContext> decoder_, encoder_;
};

class RecodedSound : public RecodedTrack {
 public:
  // If `padded`, silence fills the time before the track starts.
  RecodedSound(const AVStream& from, const char* name, bool padded, AVFormatContext& file)
      : RecodedTrack(from, name, file), padded_(padded) {
    constexpr int kUsualRate = 48'000;
    constexpr int kMostInAc3 = 6;
    AVCodecContext& encoder = *encoder_;
    const AVCodecID id = encoder.codec_id;
    const int given = decoder_->ch_layout.nb_channels;
    const int channels = id == AV_CODEC_ID_AC3 ? std::min(given, kMostInAc3) : given;
    const bool keeps_rate =
        id == AV_CODEC_ID_FLAC || (id != AV_CODEC_ID_OPUS && decoder_->sample_rate == 44'100);
    encoder.sample_rate = keeps_rate ? decoder_->sample_rate : kUsualRate;
    encoder.time_base = {1, encoder.sample_rate};
    encoder.sample_fmt = id == AV_CODEC_ID_FLAC   ? AV_SAMPLE_FMT_S32
                         : id == AV_CODEC_ID_OPUS ? AV_SAMPLE_FMT_FLT
                                                  : AV_SAMPLE_FMT_FLTP;
    av_channel_layout_default(&encoder.ch_layout, channels);
    if (id != AV_CODEC_ID_FLAC)
      encoder.bit_rate = std::min(int64_t{96'000} * channels, int64_t{448'000});
    // Opus names only some layouts, and takes any other as plain channels.
    open_encoder(encoder, id == AV_CODEC_ID_OPUS && (channels == 3 || channels == 4 || channels > 8)
                              ? "mapping_family=255"
                              : "");
    describe(from, *avformat_new_stream(&file, nullptr));
  }

  void push(AVPacket* packet, const OnPacket& on_packet) override {
    const auto take = [&](AVFrame& frame) {
      // A chain that has been started anew may overlap the last one.
      frame.pts = std::max(frame.pts, next_time_);
      next_time_ = frame.pts + frame.nb_samples;
      encode(*encoder_, &frame, on_packet);
    };
    decode(*decoder_, packet, [&](AVFrame& frame) {
      if (frame.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&frame.ch_layout, frame.ch_layout.nb_channels);
      if (!filters_ || !filters_->suits(frame))
        filters_.emplace(frame, decoder_->pkt_timebase, conversion(padded_ && !filters_),
                         encoder_->frame_size);
      filters_->push(&frame, take);
    });
    if (packet != nullptr) return;
    if (filters_) filters_->push(nullptr, take);
    encode(*encoder_, nullptr, on_packet);
  }

 private:
  // Holes are filled with silence, so that the sound stays with the picture.
  std::string conversion(bool from_zero) const {
    std::array<char, 256> layout{};
    av_channel_layout_describe(&encoder_->ch_layout, layout.data(), layout.size());
    return text("aresample=", encoder_->sample_rate, from_zero ? ":first_pts=0" : "",
                ":async=1,aformat=sample_fmts=", av_get_sample_fmt_name(encoder_->sample_fmt),
                ":channel_layouts=", layout.data());
  }

  bool padded_;
  std::optional<FilterChain> filters_;
  int64_t next_time_ = std::numeric_limits<int64_t>::min();
};

class RecodedText : public RecodedTrack {
 public:
  RecodedText(const AVStream& from, const char* name, AVFormatContext& file)
      : RecodedTrack(from, name, file) {
    encoder_->time_base = {1, 1000};
    if (const int size = decoder_->subtitle_header_size; size > 0) {
      encoder_->subtitle_header = static_cast<uint8_t*>(av_mallocz(size + 1));
      encoder_->subtitle_header_size = size;
      std::memcpy(encoder_->subtitle_header, decoder_->subtitle_header, size);
    }
    open_encoder(*encoder_, "");
    describe(from, *avformat_new_stream(&file, nullptr));
  }

  void push(AVPacket* packet, const OnPacket& on_packet) override {
    if (packet == nullptr) return show_until(std::numeric_limits<int64_t>::max(), on_packet);
    AVSubtitle subtitle{};
    int found = 0;
    av_check(avcodec_decode_subtitle2(decoder_.get(), &subtitle, &found, packet),
             "A subtitle cannot be read");
    const std::unique_ptr<AVSubtitle, void (*)(AVSubtitle*)> owner(&subtitle, avsubtitle_free);
    if (found == 0 || subtitle.num_rects == 0) return;
    const int64_t start = av_rescale_q(packet->pts, decoder_->pkt_timebase, time_base());
    if (encoder_->codec_id != AV_CODEC_ID_MOV_TEXT)
      return write(subtitle, start, subtitle.end_display_time, on_packet);
    show_until(start, on_packet);
    for (const AVSubtitleRect* part : std::span(subtitle.rects, subtitle.num_rects)) {
      if (part->ass != nullptr) shown_.push_back({part->ass, start + subtitle.end_display_time});
    }
  }

 private:
  struct Cue {
    std::string ass;
    int64_t end;
  };

  // Timed text shows one sample at a time, so each has the lines of all cues that last through it.
  void show_until(int64_t time, const OnPacket& on_packet) {
    while (!shown_.empty() && now_ < time) {
      const int64_t end = std::clamp(std::ranges::min(shown_, {}, &Cue::end).end, now_, time);
      std::vector<std::string> lines;
      lines.reserve(shown_.size());
      for (const Cue& cue : shown_)
        lines.push_back(cue.ass + (&cue != &shown_.back() ? "\\N" : ""));
      std::vector<AVSubtitleRect> parts(lines.size());
      std::vector<AVSubtitleRect*> pointers;
      for (size_t i = 0; i < lines.size(); ++i) {
        parts[i].type = SUBTITLE_ASS;
        parts[i].ass = lines[i].data();
        pointers.push_back(&parts[i]);
      }
      AVSubtitle all{};
      all.num_rects = pointers.size();
      all.rects = pointers.data();
      write(all, now_, end - now_, on_packet);
      now_ = end;
      std::erase_if(shown_, [&](const Cue& cue) { return cue.end <= now_; });
    }
    now_ = std::max(now_, time);
  }

  void write(const AVSubtitle& subtitle, int64_t start, int64_t length, const OnPacket& on_packet) {
    constexpr int kLongest = 1 << 16;
    const Av<AVPacket> result(av_packet_alloc());
    av_check(av_new_packet(result.get(), kLongest), kNoRoom);
    av_shrink_packet(result.get(), av_check(avcodec_encode_subtitle(encoder_.get(), result->data,
                                                                    kLongest, &subtitle),
                                            "A subtitle cannot be converted"));
    result->pts = result->dts = start;
    result->duration = length;
    if (result->size > 0) on_packet(*result);
  }

  std::vector<Cue> shown_;
  int64_t now_ = std::numeric_limits<int64_t>::min();  // Timed text is written up to here.
};

std::string name_of(const AVStream& stream) {
  const AVMediaType type = stream.codecpar->codec_type;
  const char* kind = type == AVMEDIA_TYPE_AUDIO ? "sound" : av_get_media_type_string(type);
  const AVCodecID id = stream.codecpar->codec_id;
  return text("track ", stream.index + 1, " (", kind != nullptr ? kind : "unknown",
              id != AV_CODEC_ID_NONE ? text(", ", avcodec_get_name(id)) : "", ")");
}

bool is_text(const AVStream& stream) {
  const AVCodecDescriptor* codec = avcodec_descriptor_get(stream.codecpar->codec_id);
  return codec != nullptr && (codec->props & AV_CODEC_PROP_TEXT_SUB) != 0;
}

bool starts_late(const AVStream& stream, const InputFile& input) {
  constexpr int64_t kUnnoticed = AV_TIME_BASE / 25;
  return stream.start_time != AV_NOPTS_VALUE &&
         av_rescale_q(stream.start_time, stream.time_base, {1, AV_TIME_BASE}) >
             input.start() + kUnnoticed;
}

// An attachment's stated type is often wrong, so its first bytes decide.
bool is_font(const AVCodecParameters& attachment) {
  using namespace std::string_view_literals;
  static constexpr std::array kMarks{"\0\1\0\0"sv, "true"sv, "OTTO"sv,
                                     "ttcf"sv,     "wOFF"sv, "wOF2"sv};
  const std::string_view bytes(reinterpret_cast<const char*>(attachment.extradata),
                               attachment.extradata_size);
  return std::ranges::count(kMarks, bytes.substr(0, 4)) > 0;
}

}  // namespace

Av<AVFormatContext> new_muxer(const Container& container) {
  AVFormatContext* file = nullptr;
  av_check(avformat_alloc_output_context2(&file, nullptr, container.muxer, nullptr),
           text("This FFmpeg cannot write ", container.name()));
  file->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // For FLAC in MP4, and 360° video.
  return Av<AVFormatContext>(file);
}

std::unique_ptr<Track> carry_track(const InputFile& input, const AVStream& stream,
                                   const Container& container, AVFormatContext& file,
                                   Losses& losses) {
  const AVMediaType type = stream.codecpar->codec_type;
  // The muxer makes the tracks of chapters and of the timecode anew.
  if (type == AVMEDIA_TYPE_DATA &&
      (stream.discard == AVDISCARD_ALL ||
       (stream.codecpar->codec_tag == MKTAG('t', 'm', 'c', 'd') && container.has_chapters)))
    return nullptr;
  if (type == AVMEDIA_TYPE_VIDEO) {
    losses.push_back(name_of(stream) + ", since it would show the picture unchanged");
    return nullptr;
  }
  if (type == AVMEDIA_TYPE_ATTACHMENT && !is_font(*stream.codecpar)) {
    losses.push_back(name_of(stream) + ", since it is no font and may show the picture unchanged");
    return nullptr;
  }
  const bool playable = (type == AVMEDIA_TYPE_AUDIO && stream.codecpar->sample_rate > 0) ||
                        type == AVMEDIA_TYPE_SUBTITLE;
  const bool font = type == AVMEDIA_TYPE_ATTACHMENT && container.name() == ".mkv";
  const bool padded = container.is_untimed() && starts_late(stream, input);
  std::unique_ptr<Track> track;
  if (font || (playable && !padded && !container.is_picture() && can_copy(stream, container))) {
    track = std::make_unique<CopiedTrack>(stream, file);
  } else if (playable && avcodec_find_decoder(stream.codecpar->codec_id) != nullptr) {
    if (type == AVMEDIA_TYPE_AUDIO && container.sound != nullptr)
      track = std::make_unique<RecodedSound>(stream, container.sound, padded, file);
    if (is_text(stream) && container.subtitles != nullptr)
      track = std::make_unique<RecodedText>(stream, container.subtitles, file);
    if (track) {
      const AVCodecParameters& result = *streams_of(file).back()->codecpar;
      const int channels = result.ch_layout.nb_channels;
      losses.push_back(text(
          "the coding of ", name_of(stream), ", which becomes ", avcodec_get_name(result.codec_id),
          channels < stream.codecpar->ch_layout.nb_channels ? text(" in ", channels, " channels")
                                                            : ""));
    }
  }
  if (track) {
    streams_of(file).back()->disposition = stream.disposition;
  } else {
    losses.push_back(
        text(name_of(stream), playable ? text(", which ", container.name(), " cannot hold") : ""));
  }
  return track;
}

}  // namespace cameo::command
