// Streams with BT.2020's primaries and the transfer functions of BT.2100.
#include <fstream>

#include "tests/elements/composite/studio.h"
#include "tests/elements/support/poses.h"
#include "tests/elements/support/scratch.h"

namespace cameo::test {
namespace {

constexpr const char* kFormat = "I420_10LE";

// BT.2408 puts graphics white at 58% of PQ's signal and at 75% of HLG's.
const std::array<std::pair<const char*, double>, 2> kWhites{
    {{"bt2100-pq", 64 + 0.5806 * 876}, {"bt2100-hlg", 64 + 0.75 * 876}}};

Frame empty_scene(const char* colorimetry, float alpha = 0) {
  return at(0, with_mask(frame_of(deep_flat(kFormat, kTiny, {300, 512, 512}, colorimetry)),
                         uniform_mask(alpha)));
}

cv::Vec3d codes_in(const Frame& frame) {
  const DeepPicture picture = deep_picture_of(frame);
  return {1.0 * picture.components[0](8, 8), 1.0 * picture.components[1](4, 4),
          1.0 * picture.components[2](4, 4)};
}

double pq_signal(double nits) {
  const double y = std::pow(nits / 10000, 0.1593017578125);
  return std::pow((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y), 78.84375);
}

// An ordinary colour's codes in PQ, by way of BT.1886's display and BT.2087's matrix.
cv::Vec3d in_pq(const cv::Vec3b& rgb) {
  cv::Vec3d light;
  for (int c = 0; c < 3; ++c) light[c] = 203 * std::pow(rgb[c] / 255.0, 2.4);
  cv::Vec3d signal =
      cv::Matx33d(0.6274, 0.3293, 0.0433, 0.0691, 0.9195, 0.0114, 0.0164, 0.0880, 0.8956) * light;
  for (double& value : signal.val) value = pq_signal(value);
  const double luma = signal.dot({0.2627, 0.6780, 0.0593});
  return {64 + 876 * luma, 512 + 896 * (signal[2] - luma) / 1.8814,
          512 + 896 * (signal[0] - luma) / 1.4746};
}

DeepPicture in_pq(const cv::Mat3b& rgb) {
  DeepPicture picture = deep_flat(kFormat, rgb.size(), {}, "bt2100-pq");
  for (int y = 0; y < rgb.rows; ++y) {
    for (int x = 0; x < rgb.cols; ++x) {
      const cv::Vec3d codes = in_pq(rgb(y, x));
      for (int c = 0; c < 3; ++c) {
        const int shift = c > 0 ? 1 : 0;
        picture.components[c](y >> shift, x >> shift) = cv::saturate_cast<uint16_t>(codes[c]);
      }
    }
  }
  return picture;
}

class Hdr : public BackendTest {
 protected:
  // What comes of the colour as `color`, as a picture, as a video, and as the overlay's tint.
  std::vector<cv::Vec3d> shown(const cv::Vec3b& rgb, const char* colorimetry) {
    const Picture picture = encode(cv::Mat3b(kTiny, rgb), "RGB");
    const std::vector<uint8_t> png = bytes_of(process("pngenc", at(0, frame_of(picture))));
    std::ofstream(scratch_.path("a.png")) << std::string(png.begin(), png.end());
    const std::string colour = cv::format("0xff%02x%02x%02x", rgb[0], rgb[1], rgb[2]);
    std::vector<cv::Vec3d> results;
    for (const std::string& more :
         {"mode=color color=" + colour, "mode=replace background=" + scratch_.path("a.png")}) {
      results.push_back(codes_in(process(backend().composite(more), empty_scene(colorimetry))));
    }
    Pipeline pipeline(fed(backend().composite("mode=replace")));
    pipeline.play();
    Feeder feeder(pipeline, "background");
    feeder.send(at(0, frame_of(picture)));
    results.push_back(codes_in(pipeline.process(empty_scene(colorimetry))));
    results.push_back(codes_in(process("cameooverlay " + backend().properties() + " tint=" + colour,
                                       empty_scene(colorimetry, 1))));
    return results;
  }

 private:
  Scratch scratch_;
};

CAMEO_ON_CPU_AND_VULKAN(Hdr);

TEST_P(Hdr, WhiteHasTheLevelOfGraphicsWhite) {
  for (const auto& [colorimetry, white] : kWhites) {
    for (const cv::Vec3d& codes : shown({255, 255, 255}, colorimetry)) {
      EXPECT_LE(cv::norm(codes - cv::Vec3d(white, 512, 512), cv::NORM_INF), 1)
          << colorimetry << codes;
    }
  }
}

TEST_P(Hdr, AColourKeepsItsLight) {
  for (const cv::Vec3b& rgb : {cv::Vec3b(255, 0, 0), cv::Vec3b(40, 160, 210)}) {
    for (const cv::Vec3d& codes : shown(rgb, "bt2100-pq")) {
      EXPECT_LE(cv::norm(codes - in_pq(rgb), cv::NORM_INF), 1.5) << rgb << codes;
    }
  }
}

TEST_P(Hdr, ModelsSeeAnOrdinaryPicture) {
  CAMEO_NEED_MODELS_AND_ASTRONAUT();
  const auto people = [&](const DeepPicture& picture) {
    return cv::Mat1b(mask_of(process(backend().segment("zoom=false"), frame_of(picture))) > 0.5);
  };
  EXPECT_GE(iou(people(in_pq(astronaut())), people(deep_encode(astronaut(), kFormat, "bt709"))),
            0.98);
}

}  // namespace
}  // namespace cameo::test
