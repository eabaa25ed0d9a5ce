// The pipelines that the tests of import and export share, and the checks that every path must
// pass.
#pragma once

#include "tests/elements/support/backends.h"
#include "tests/elements/transfer/camera.h"

namespace cameo::test {

// Parts of a pipeline's description. The elements are called "import" and "export".
std::string importer(const Backend& backend, const std::string& more = "");
std::string exporter(const Backend& backend, const std::string& more = "");
// Imports, and composites on the same back end. Under a mask that is all person, the output is
// exactly what that back end read.
std::string echo(const Backend& backend, const std::string& more = "");

// Gives each frame that enters the element such a mask.
void mask_all(Pipeline& pipeline, const char* element);

bool is_system_memory(GstBuffer* buffer);
bool same_picture(const Frame& a, const Frame& b);

// The least aligned padding that leaves the GPU able to read the format in place.
int padding_for(const std::string& format);

// A way into the GPU.
struct Route {
  std::string name;
  Memory memory;
  std::string mode;
  std::string path;      // As `stats` names it.
  std::string upstream;  // Elements between the camera and the importer, each with its "!".

  std::string import_on(const Backend& backend) const {
    return upstream + importer(backend, "mode=" + mode);
  }
  std::string echo_on(const Backend& backend) const {
    return upstream + echo(backend, "mode=" + mode);
  }
};

std::ostream& operator<<(std::ostream& stream, const Route& route);

inline const Route kPool{"pool", Memory::offered, "zero-copy", "pool"};
inline const Route kAligned{"aligned", Memory::aligned, "zero-copy", "host-pointer"};
inline const Route kMemfd{"memfd", Memory::memfd, "zero-copy", "host-pointer"};
inline const Route kCopy{"copy", Memory::unaligned, "auto", "copy"};

class LavapipeTest : public testing::Test {
 protected:
  void SetUp() override { CAMEO_NEED_BACKEND(kMainGpu); }
};
class RouteTest : public LavapipeTest, public testing::WithParamInterface<Route> {};

// The GPU reads each of that many frames exactly, by the route's path, and changes none.
void expect_exact(const Backend& backend, const Route& route, const Shape& shape, int frames);
// A thousand frames in each common format and a few in the others, half of them with padding.
void expect_exact_at_length(const Backend& backend, const Route& route);

void expect_safe_from_writers(const Backend& backend, const Route& route);
void expect_imports_cached_while_their_memory_lives(const Backend& backend, const Route& route);
// Frames come out while the GPU stands still, and their sources are held until it has read them.
void expect_asynchronous(const Backend& backend, const Route& route);
void expect_one_crossing_each_way(const Backend& backend, const Route& route);
void expect_short_buffers_refused(const Backend& backend, const Route& route);

}  // namespace cameo::test
