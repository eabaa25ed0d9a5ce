// The formats, and the checks that keep commands inside their buffers.
#include "kernels/core/frame.h"

#include "kernels/ops/backends.h"
#include "kernels/ops/command.h"
#include "kernels/ops/frames/commands.h"
#include "kernels/ops/layers/commands.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

// The components of each plane's group of samples.
std::string spelling(const Format& format) {
  const std::string_view letters =
      format.family == Family::rgb ? (format.has_alpha ? "RGBA" : "RGBx") : "YUVA";
  std::string result;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const PlaneLayout layout = format.layout(plane);
    if (plane > 0) result += ' ';
    for (int i = 0; i < layout.group_samples; ++i)
      result += letters.at(layout.samples[i].component);
  }
  return result;
}

TEST(Formats, HaveTheirByteOrders) {
  EXPECT_EQ(spelling(*find_format("NV12")), "Y UV");
  EXPECT_EQ(spelling(*find_format("I420")), "Y U V");
  EXPECT_EQ(spelling(*find_format("YUY2")), "YUYV");
  EXPECT_EQ(spelling(*find_format("UYVY")), "UYVY");
  EXPECT_EQ(spelling(*find_format("GRAY8")), "Y");
  for (const char* name :
       {"RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx", "xRGB", "xBGR", "RGB", "BGR"}) {
    ASSERT_NE(find_format(name), nullptr) << name;
    EXPECT_EQ(spelling(*find_format(name)), name);
  }
  EXPECT_EQ(spelling(*find_format("YV12")), "Y V U");
  EXPECT_EQ(spelling(*find_format("NV21")), "Y VU");
  EXPECT_EQ(spelling(*find_format("v210")), "UYVY");
  EXPECT_EQ(spelling(*find_format("AYUV")), "AYUV");
  EXPECT_EQ(spelling(*find_format("A420")), "Y U V A");
  EXPECT_EQ(find_format("Y41B"), nullptr);
}

TEST(Formats, CountBytesByTheirPacking) {
  EXPECT_EQ(find_format("P010_10LE")->layout(1).row_bytes({5, 3}), 12);
  EXPECT_EQ(find_format("v210")->layout(0).row_bytes({1920, 1}), 5120);
  EXPECT_EQ(find_format("v210")->layout(0).row_bytes({1280, 1}), 3416);
}

TEST(Frames, HaveRoomForBothFieldsAndNoMore) {
  for (int height = 2; height < 10; ++height) {
    const int chroma = divide_up(height, 2) + (height % 4 == 2 ? 1 : 0);
    const BufferPtr luma = allocate_host(2 * height);
    Frame frame{{find_format("NV12"), {2, height}, {}, 1, true},
                {Plane{luma, 0, 2}, Plane{allocate_host(2 * chroma), 0, 2}}};
    ASSERT_EQ(frame.rows(1), chroma);
    for (const int parity : {0, 1}) {
      const Frame field = frame.field(parity);
      EXPECT_NO_THROW(field.check()) << height;
      EXPECT_EQ(map_planes(field, Access::read)[0][1], luma->map(Access::read) + 2 * (2 + parity));
      EXPECT_EQ(field_to_frame(parity)({0.5, 1.5}).y, 2.5 + parity);
    }
    EXPECT_EQ(frame.field(0).size.height + frame.field(1).size.height, height);
  }
}

TEST(Formats, RoundOddSizesUp) {
  const Size size{5, 3};
  EXPECT_EQ(find_format("NV12")->layout(1).row_bytes(size), 6);
  EXPECT_EQ(find_format("NV12")->layout(1).rows(size), 2);
  EXPECT_EQ(find_format("I420")->components[2].samples(size), (Size{3, 2}));
  EXPECT_EQ(find_format("YUY2")->layout(0).row_bytes(size), 12);
  EXPECT_EQ(find_format("YUY2")->layout(0).rows(size), 3);
  EXPECT_EQ(find_format("UYVY")->layout(0).samples[3].pixel, 1);
}

// Its buffer ends at the last byte.
Frame tight_frame() {
  const BufferPtr buffer = allocate_host(38);
  return {{find_format("NV12"), {5, 3}}, {Plane{buffer, 0, 8}, Plane{buffer, 24, 8}}};
}

TEST(Frames, MustLieInsideTheirBuffers) {
  const auto refuses_plane = [](const Plane& plane, const std::string& phrase) {
    Frame frame = tight_frame();
    frame.planes[1] = plane;
    return refuses([&] { frame.check(); }, Fault::frame, {"Plane 1", "5x3 NV12", phrase});
  };
  const BufferPtr buffer = tight_frame().planes[0].buffer;
  EXPECT_NO_THROW(tight_frame().check());
  EXPECT_TRUE(refuses_plane({buffer, 25, 8}, "needs 14 bytes"));
  EXPECT_TRUE(refuses_plane({buffer, SIZE_MAX, 8}, "too small"));
  EXPECT_TRUE(refuses_plane({buffer, 24, INT32_MAX}, "too small"));
  EXPECT_TRUE(refuses_plane({nullptr, 0, 8}, "too small"));
  EXPECT_TRUE(refuses_plane({buffer, 24, 5}, "stride of 5"));
  EXPECT_TRUE(refuses_plane({buffer, 24, -8}, "stride of -8"));
}

TEST(Commands, MustLieInsideTheirBuffers) {
  const Frame frame = tight_frame();
  const Size size{3, 2};
  const Grid mask{allocate_host(mask_bytes(size)), size};
  const Grid cells{allocate_host(cell_bytes(size)), size};

  const Command good[] = {
      CopyBytes{cells.buffer, 72, mask.buffer, 24},
      SampleRegion{frame, cells.buffer, 0, size},
  };
  for (const Command& command : good)
    EXPECT_NO_THROW(reference::create_backend()->submit(command)) << &command - good;

  const Command bad[] = {
      RunProgram{},
      CopyBytes{cells.buffer, 73, mask.buffer, 24},
      CopyBytes{cells.buffer, SIZE_MAX, mask.buffer, 24},
      CopyBytes{cells.buffer, 0, mask.buffer, 25},
      SampleRegion{frame, cells.buffer, 4, size},
      SampleRegion{frame, cells.buffer, 0, {0, 2}},
  };
  for (const Command& command : bad) {
    EXPECT_TRUE(refuses([&] { reference::create_backend()->submit(command); }, Fault::internal))
        << &command - bad;
  }
}

}  // namespace
}  // namespace cameo::test
