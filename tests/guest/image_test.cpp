// DMA-BUFs as images, which lavapipe imports only where there is udmabuf. It has no tiled modifier,
// so the linear one stands in for them.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "kernels/core/descriptor.h"
#include "kernels/gpu/external.h"
#include "kernels/ops/backends.h"
#include "kernels/ops/frames/vulkan/images.h"

namespace cameo::test {
namespace {

constexpr uint64_t kLinear = 0;
constexpr size_t kFileBytes = 1 << 16;

class DmaBufImage : public testing::Test {
 protected:
  void SetUp() override {
    // lavapipe reports that these images allow transfers, and Cameo checks that. The validation
    // layer sees no features for them at all, and would object to every copy.
    const char* set = std::getenv("VK_INSTANCE_LAYERS");
    const std::string layers = set != nullptr ? set : "";
    unsetenv("VK_INSTANCE_LAYERS");
    gpu = vulkan::open_gpu("");
    setenv("VK_INSTANCE_LAYERS", layers.c_str(), 1);
    ASSERT_EQ(ftruncate(file.get(), kFileBytes), 0);
  }

  // Fills the file with noise, and expects the GPU to read the plane's rows of it.
  void expect_exact(const char* format, const vulkan::ImagePlane& plane) {
    const vulkan::ImportedImage image(vulkan::device_of(*gpu), file.get(), plane);
    const auto backend = vulkan::create_backend(*gpu);
    const int row_bytes = plane.extent.width * plane.texel_bytes;
    const int stride = round_up(row_bytes, 4);
    const BufferPtr out = gpu->allocate(static_cast<size_t>(stride) * plane.extent.height);
    const Frame frame{{find_format(format), plane.extent, {}}, {Plane{out, 0, stride}}};
    std::minstd_rand random;
    for (int round = 0; round < 3; ++round) {
      std::vector<uint8_t> bytes(kFileBytes);
      for (uint8_t& byte : bytes) byte = random();
      ASSERT_EQ(pwrite(file.get(), bytes.data(), bytes.size(), 0), ssize_t{kFileBytes});
      dynamic_cast<vulkan::ImageBackend&>(*backend).read_images(
          std::array{vulkan::Image{.image = image.get(), .dma_buf = true}}, frame, nullptr);
      const Rows rows = map_planes(frame, Access::read)[0];
      for (int y = 0; y < plane.extent.height; ++y) {
        ASSERT_TRUE(
            std::equal(rows[y], rows[y] + row_bytes, &bytes[plane.offset + y * plane.stride]))
            << format << ", round " << round << ", row " << y;
      }
    }
  }

  std::shared_ptr<Gpu> gpu;
  Descriptor file{memfd_create("frame", MFD_CLOEXEC)};
};

TEST_F(DmaBufImage, ReadsEachFrameExactly) {
  expect_exact("GRAY8", {kLinear, 1, {64, 20}, 0, 64});
  expect_exact("YUY2", {kLinear, 2, {64, 20}, 0, 128});
  expect_exact("BGRA", {kLinear, 4, {64, 20}, 0, 256});
}

TEST_F(DmaBufImage, ReadsAnyOtherLayoutExactlyOrRefusesIt) {
  for (const vulkan::ImagePlane plane : {vulkan::ImagePlane{kLinear, 4, {64, 20}, 0, 512},
                                         {kLinear, 4, {64, 20}, 4096, 256},
                                         {kLinear, 4, {37, 21}, 0, 148}}) {
    try {
      expect_exact("BGRA", plane);
    } catch (const vulkan::ImportRefused& refusal) {
      EXPECT_NE(std::string(refusal.what()).find("driver"), std::string::npos);
    }
  }
}

TEST_F(DmaBufImage, NamesAModifierThatTheDriverLacks) {
  try {
    const vulkan::ImportedImage image(vulkan::device_of(*gpu), file.get(),
                                      {0x100000000000002, 4, {64, 32}, 0, 256});
    FAIL() << "A tiled image was imported.";
  } catch (const vulkan::ImportRefused& refusal) {
    EXPECT_NE(std::string(refusal.what()).find("0x100000000000002"), std::string::npos);
  }
}

}  // namespace
}  // namespace cameo::test
