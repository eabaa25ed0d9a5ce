// Frames from another process, through unixfdsink and unixfdsrc.
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/scratch.h"

namespace cameo::test {
namespace {

// It serves one viewer, from the first frame on.
class Sender {
 public:
  Sender(const std::string& source, const std::string& socket) {
    std::string program =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "newer/unixfd-sender";
    std::string description =
        source + " ! unixfdsink name=out wait-for-connection=true socket-path=" + in_quotes(socket);
    std::array<char*, 3> words{program.data(), description.data(), nullptr};
    if (!g_spawn_async(nullptr, words.data(), nullptr, G_SPAWN_DO_NOT_REAP_CHILD, nullptr, nullptr,
                       &process_, nullptr)) {
      throw std::runtime_error("This cannot be run: " + program);
    }
    for (int i = 0; i < 6000 && !std::filesystem::exists(socket); ++i) g_usleep(10'000);
    g_usleep(100'000);  // From bind() to listen().
  }
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

 private:
  GPid process_ = 0;
};

using UnixFd = BackendTest;
CAMEO_ON_EVERY_DRIVER(UnixFd);

TEST_P(UnixFd, FramesOfAnotherProcessAreImportedWithoutACopy) {
  constexpr size_t kFrames = 20;
  for (const std::string format : {"NV12", "UYVY", "BGRA"}) {
    const std::string source = "videotestsrc horizontal-speed=3 num-buffers=20 ! video/x-raw," +
                               ("format=" + format) + ",width=320,height=180,framerate=100/1";
    const std::vector<Frame> expected = Pipeline(source + " ! " + kSink).drain();
    const Scratch scratch;
    const Sender sender(source, scratch.path("socket"));
    // With bypass, the output is what the GPU read.
    Pipeline pipeline("unixfdsrc socket-path=" + in_quotes(scratch.path("socket")) +
                      " ! cameoimport name=import mode=zero-copy " + backend().properties() +
                      " ! " + backend().composite("bypass=true") + " ! " + kSink);
    for (size_t i = 0; i < kFrames; ++i) {
      EXPECT_EQ(difference(picture_of(pipeline.pull().value()), picture_of(expected.at(i))), 0)
          << format << ", frame " << i;
    }
    EXPECT_EQ(pipeline.stats("import").count("zero-copy"), kFrames);
    EXPECT_EQ(pipeline.stats("import").text("path"), "host-pointer");
    EXPECT_EQ(pipeline.stats("composite").count("upload-bytes"), 0U);
  }
}

}  // namespace
}  // namespace cameo::test
