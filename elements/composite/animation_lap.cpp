// Plays GIF and animated WebP files.
#include <gif_lib.h>
#include <webp/demux.h>

#include <array>
#include <span>
#include <vector>

#include "elements/composite/lap.h"
#include "kernels/core/error.h"

namespace cameo {
namespace {

using Rgba = std::array<uint8_t, 4>;

void check_size(Size size) {
  if (!size.within_limits())
    throw Error(Fault::memory, "Its frames are not within 8192x8192, so scale it down");
}

Lap::Step step_of(const void* rgba, Size size, int milliseconds) {
  // Browsers slow down files that ask for no delay, and their makers count on it.
  const GstClockTimeDiff length = (milliseconds <= 10 ? 100 : milliseconds) * GST_MSECOND;
  const auto caps = own(gst_caps_from_string(
      text("video/x-raw,format=RGBA,framerate=0/1,width=", size.width, ",height=", size.height)
          .c_str()));
  return {
      upright_picture(own(gst_buffer_new_memdup(rgba, sizeof(Rgba) * size.area())), caps.get(), {}),
      {std::nullopt, length}};
}

class WebpLap : public Lap {
 public:
  explicit WebpLap(std::string_view file)
      : data_{reinterpret_cast<const uint8_t*>(file.data()), file.size()} {
    WebPBitstreamFeatures features{};
    if (WebPGetFeatures(data_.bytes, data_.size, &features) == VP8_STATUS_OK) {
      check_size(size_ = {features.width, features.height});
      decoder_.reset(WebPAnimDecoderNew(&data_, nullptr));
    }
    if (!decoder_) throw Error(Fault::frame, "It is a damaged WebP file");
  }

  Step next(const std::atomic<bool>& /*abandoned*/) override {
    uint8_t* canvas = nullptr;
    const int start = end_;
    if (WebPAnimDecoderGetNext(decoder_.get(), &canvas, &end_) == 0) return {};
    return step_of(canvas, size_, end_ - start);
  }

 private:
  WebPData data_;
  std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder_{nullptr,
                                                                        WebPAnimDecoderDelete};
  Size size_;
  int end_ = 0;  // Of the last frame, in milliseconds.
};

// A file that is cut short ends with its last whole frame.
class GifLap : public Lap {
 public:
  explicit GifLap(std::string_view file) : rest_(file) {
    const auto read = [](GifFileType* gif, GifByteType* to, int count) {
      std::string_view& rest = *static_cast<std::string_view*>(gif->UserData);
      const size_t given = rest.copy(reinterpret_cast<char*>(to), count);
      rest.remove_prefix(given);
      return static_cast<int>(given);
    };
    gif_.reset(DGifOpen(&rest_, read, nullptr));
    if (!gif_) throw Error(Fault::frame, "It is a damaged GIF");
    check_size(size_ = {gif_->SWidth, gif_->SHeight});
    canvas_.resize(size_.area());
  }

  Step next(const std::atomic<bool>& /*abandoned*/) override {
    GraphicsControlBlock control{DISPOSAL_UNSPECIFIED, false, 0, NO_TRANSPARENT_COLOR};
    GifRecordType type = UNDEFINED_RECORD_TYPE;
    while (DGifGetRecordType(gif_.get(), &type) == GIF_OK && type == EXTENSION_RECORD_TYPE) {
      int code = 0;
      GifByteType* block = nullptr;
      if (DGifGetExtension(gif_.get(), &code, &block) != GIF_OK) return {};
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
        DGifExtensionToGCB(block[0], block + 1, &control);
      while (block != nullptr) {
        if (DGifGetExtensionNext(gif_.get(), &block) != GIF_OK) return {};
      }
    }
    if (type != IMAGE_DESC_RECORD_TYPE || DGifGetImageDesc(gif_.get()) != GIF_OK) return {};

    std::vector<Rgba> shown = canvas_;
    if (!draw(shown, control.TransparentColor)) return {};
    Step step = step_of(shown.data(), size_, 10 * control.DelayTime);
    if (control.DisposalMode != DISPOSE_PREVIOUS) canvas_ = std::move(shown);
    for (int y = 0; control.DisposalMode == DISPOSE_BACKGROUND && y < gif_->Image.Height; ++y)
      std::ranges::fill(row_in(canvas_, y), Rgba{});
    return step;
  }

 private:
  // Returns the part of the canvas under a row of the current frame.
  std::span<Rgba> row_in(std::vector<Rgba>& canvas, int y) const {
    const GifImageDesc& place = gif_->Image;
    if (place.Top + y >= size_.height || place.Left >= size_.width) return {};
    return std::span(canvas).subspan((place.Top + y) * size_.width + place.Left,
                                     std::min(place.Width, size_.width - place.Left));
  }

  bool draw(std::vector<Rgba>& canvas, int transparent) {
    using Passes = std::vector<std::pair<int, int>>;  // The first row, and the step.
    const GifImageDesc& place = gif_->Image;
    const ColorMapObject* palette = place.ColorMap != nullptr ? place.ColorMap : gif_->SColorMap;
    if (palette == nullptr || place.Width <= 0) return false;
    std::vector<GifPixelType> indices(place.Width);
    for (const auto& [first, step] :
         place.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
      for (int y = first; y < place.Height; y += step) {
        if (DGifGetLine(gif_.get(), indices.data(), place.Width) != GIF_OK) return false;
        const std::span<Rgba> row = row_in(canvas, y);
        for (size_t x = 0; x < row.size(); ++x) {
          if (indices[x] == transparent || indices[x] >= palette->ColorCount) continue;
          const GifColorType& colour = palette->Colors[indices[x]];
          row[x] = {colour.Red, colour.Green, colour.Blue, 255};
        }
      }
    }
    return true;
  }

  std::string_view rest_;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_{
      nullptr, [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }};
  Size size_;
  std::vector<Rgba> canvas_;
};

}  // namespace

std::unique_ptr<Lap> play_animation(std::string_view file) {
  if (file.starts_with("GIF")) return std::make_unique<GifLap>(file);
  return std::make_unique<WebpLap>(file);
}

}  // namespace cameo
