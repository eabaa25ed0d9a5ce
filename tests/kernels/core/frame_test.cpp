// The formats, and the checks that keep commands inside their buffers.
#include "kernels/core/frame.h"

#include "kernels/core/commands.h"
#include "tests/support/checks.h"

namespace cameo::test {
namespace {

// The components of each plane's group of bytes.
std::string spelling(const Format& format) {
  const std::string_view letters =
      format.family == Family::rgb ? (format.has_alpha ? "RGBA" : "RGBx") : "YUV";
  std::string result;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const PlaneLayout layout = format.layout(plane);
    if (plane > 0) result += ' ';
    for (int i = 0; i < layout.group_bytes; ++i) result += letters.at(layout.bytes[i].component);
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
  EXPECT_EQ(find_format("v210"), nullptr);
}

TEST(Formats, RoundOddSizesUp) {
  const Size size{5, 3};
  EXPECT_EQ(find_format("NV12")->layout(1).row_bytes(size), 6);
  EXPECT_EQ(find_format("NV12")->layout(1).rows(size), 2);
  EXPECT_EQ(find_format("I420")->components[2].samples(size), (Size{3, 2}));
  EXPECT_EQ(find_format("YUY2")->layout(0).row_bytes(size), 12);
  EXPECT_EQ(find_format("YUY2")->layout(0).rows(size), 3);
  EXPECT_EQ(find_format("UYVY")->layout(0).bytes[3].pixel, 1);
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
  const Grid short_mask{allocate_host(mask_bytes(size) - 1), size};
  const Grid short_cells{allocate_host(cell_bytes(size) - 1), size};
  Frame narrow = frame;
  narrow.size.width = 4;

  const Command good[] = {
      CopyBytes{cells.buffer, 72, mask.buffer, 24},
      Sample{frame, cells.buffer, 0, size},
      JoinMask{mask, mask},
      Shrink{frame, mask, 2, cells},
      Blur{cells, cells.buffer, 1},
      Blend{frame, mask, frame, cells, 2},
  };
  for (const Command& command : good) EXPECT_NO_THROW(check(command)) << &command - good;

  const Command bad[] = {
      RunProgram{},
      CopyBytes{cells.buffer, 73, mask.buffer, 24},
      CopyBytes{cells.buffer, SIZE_MAX, mask.buffer, 24},
      CopyBytes{cells.buffer, 0, mask.buffer, 25},
      Sample{frame, cells.buffer, 4, size},
      Sample{frame, cells.buffer, 0, {0, 2}},
      JoinMask{short_mask, mask},
      JoinMask{mask, {nullptr, size}},
      Shrink{frame, short_mask, 2, cells},
      Shrink{frame, mask, 2, short_cells},
      Shrink{frame, mask, 0, cells},
      Shrink{frame, mask, 4, cells},
      Shrink{frame, mask, 2 * Shrink::kMaxCell, {cells.buffer, {1, 1}}},
      Blur{cells, short_cells.buffer, 1},
      Blur{cells, cells.buffer, kNan},
      Blend{frame, short_mask, frame, cells, 2},
      Blend{frame, mask, narrow, cells, 2},
      Blend{frame, mask, frame, short_cells, 2},
  };
  for (const Command& command : bad) {
    EXPECT_TRUE(refuses([&] { check(command); }, Fault::internal)) << &command - bad;
  }
}

}  // namespace
}  // namespace cameo::test
