// Draws streams and chains at random, and holds each GPU's result to the CPU's.
// CAMEO_TEST_SEEDS=FIRST-LAST runs other seeds, or just one that has failed.
#include <cstdlib>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"
#include "tests/support/random.h"

namespace cameo::test {
namespace {

template <class T>
const T& pick(Random& random, const std::vector<T>& choices) {
  return choices[random.integer(0, static_cast<int>(choices.size()) - 1)];
}

struct Draw {
  explicit Draw(int seed) {
    Random random(seed);
    const std::string format = pick(random, every_format());
    const int longest = random.pick({12, 70, 330});
    const cv::Size size{random.integer(1, longest), random.integer(1, longest)};
    const std::string colorimetry = random.pick({"bt601", "bt709", kFull601, kFull709});
    picture = deep_encode(astronaut(size), format, colorimetry);
    padding = random.one_in(3) ? 0 : random.integer(1, 70);
    memory_per_plane = random.one_in(2);
    for (GstCameoLandmark& each : pose.landmarks) {
      each = {.x = random.real(0, 1), .y = random.real(0, 1), .visibility = 1, .presence = 1};
    }
    draw_elements(random);
    words = cv::format("seed %d: %s %dx%d %s, padding %d", seed, format.c_str(), size.width,
                       size.height, colorimetry.c_str(), padding);
  }

  void draw_elements(Random& random) {
    const std::string mode = random.pick({"blur", "color", "pixelate", "mask", "alpha"});
    elements = {"cameoimport", "cameooverlay tint=0x60ff0080", "cameocheck name=check",
                "cameoexport",
                cv::format("cameocomposite mode=%s blur-sigma=%d invert=%d refine=%d", mode.c_str(),
                           random.integer(0, 200), random.one_in(3), random.one_in(2))};
    if (random.one_in(3)) elements.emplace_back("cameosegment");
    for (int i = static_cast<int>(elements.size()) - 1; i > 0; --i) {
      std::swap(elements[i], elements[random.integer(0, i)]);
    }
  }

  std::string chain(const Backend& backend) const {
    std::string all = "cameocheck stamp=true checks=none " + backend.properties();
    for (const std::string& element : elements) all += " ! " + element + " " + backend.properties();
    return all;
  }

  DeepPicture result_on(const Backend& backend) const {
    Frame frame =
        padding == 0 ? frame_of(picture) : padded_frame_of(picture, padding, memory_per_plane);
    Pipeline pipeline(fed(chain(backend)));
    const Frame out = pipeline.process(
        with_poses(with_mask(at(0, std::move(frame)), box_mask({24, 16}, {5, 3, 9, 11})), {pose}));
    EXPECT_EQ(pipeline.stats("check").count("pixel-drift"), 0U) << backend;
    return deep_picture_of(out);
  }

  DeepPicture picture;
  int padding = 0;
  bool memory_per_plane = false;
  Pose pose;
  std::vector<std::string> elements;
  std::string words;
};

// SwiftShader compiles slowly, and gets other seeds than lavapipe.
std::pair<int, int> seeds_for(const Backend& backend) {
  const char* named = std::getenv("CAMEO_TEST_SEEDS");
  if (named == nullptr)
    return backend.device == kSwiftShader.device ? std::pair{25, 30} : std::pair{1, 24};
  const std::string range = named;
  return {std::stoi(range), std::stoi(range.substr(range.find('-') + 1))};
}

using Agreement = BackendTestWithModels;
// The default tier leaves out the cases that end in /swiftshader, and keeps this one.
INSTANTIATE_TEST_SUITE_P(, Agreement,
                         testing::Values(kMainGpu, Backend{kSwiftShader.name + "_smoke",
                                                           kSwiftShader.device}),
                         testing::PrintToStringParamName());

TEST_P(Agreement, HoldsInAnyFormatSizeStrideColorimetryAndOrder) {
  Pipeline keeps_the_device_open(fed("cameoimport " + backend().properties()));
  keeps_the_device_open.play();
  const auto [first, last] = seeds_for(backend());
  ASSERT_LE(first, last);
  for (int seed = first; seed <= last; ++seed) {
    const Draw draw(seed);
    SCOPED_TRACE(draw.words + "; " + draw.chain(backend()));
    const DeepPicture expected = draw.result_on(kCpu);
    // The compositor and the overlay may each differ by one code of 8 bits.
    EXPECT_LE(difference(draw.result_on(backend()), expected),
              2 << (depth_of(expected.format) - 8));
  }
}

}  // namespace
}  // namespace cameo::test
