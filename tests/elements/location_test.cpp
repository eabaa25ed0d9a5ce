// What every element with a `location` does to the file or pipe there.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/poses.h"
#include "tests/elements/support/scratch.h"
#include "tests/kernels/nn/model_file.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kOldReport = "{\"version\":1,\"frame\":77,\"pts\":0,\"poses\":[]}\n";
constexpr GstClockTime kFrame = GST_SECOND / 30;

Frame gray(int index) { return at(index * kFrame, frame_of(flat("RGB", {16, 16}, {90, 90, 90}))); }

class Location : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cameopose") CAMEO_NEED_POSE_MODELS_AND_ASTRONAUT();
  }

  // It writes a line for each frame, or for the checker for each second.
  std::string writer() const {
    std::string more = "checks=none summary-interval=1";
    if (GetParam() == "cameopose") more = "model=lite detect-interval=1000";
    if (GetParam() == "cameoinfer") {
      ModelFile model({1, 16, 16, 3});
      model.add(Op::relu, {0}, {1, 16, 16, 3});
      more = "model=" + in_quotes(model.save(scratch.path("model.tflite")));
    }
    return GetParam() + " name=writer backend=cpu " + more + " location=" + in_quotes(path);
  }

  // Two seconds, so that the checker has something to say too.
  static void feed(Pipeline& pipeline) {
    for (const int index : {0, 30, 60}) pipeline.process(gray(index));
  }

  void save(const std::string& bytes) const { std::ofstream(path) << bytes; }
  std::string content() const {
    std::stringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    return bytes.str();
  }

  Scratch scratch;
  std::string path = scratch.path("report.jsonl");
};

INSTANTIATE_TEST_SUITE_P(, Location, testing::Values("cameocheck", "cameoinfer", "cameopose"),
                         [](const auto& each) { return each.param; });

TEST_P(Location, ThatHoldsAnythingElseIsRefused) {
  for (const std::string& other :
       {std::string("\x1a\x45\xdf\xa3 a video"), std::string(R"({"version":1,"name":"mine"})"),
        std::string("\n"), kOldReport + std::string("My notes on this run\n")}) {
    save(other);
    Pipeline pipeline(fed(writer()));
    pipeline.push(gray(0));
    EXPECT_THAT(pipeline.error().text, AllOf(HasSubstr(path), HasSubstr("Set location")));
    pipeline.stop();
    EXPECT_EQ(content(), other);
  }
}

TEST_P(Location, KeepsAnOldReportUntilTheFirstFrame) {
  save(kOldReport);
  Pipeline pipeline(fed(writer()));
  pipeline.play();
  pipeline.stop();
  EXPECT_EQ(content(), kOldReport);
  feed(pipeline);
  EXPECT_THAT(content(), AllOf(StartsWith("{"), testing::Not(HasSubstr(kOldReport))));
}

TEST_P(Location, IsAppendedToAfterARestart) {
  Pipeline pipeline(fed(writer()));
  feed(pipeline);
  for (const GstState state : {GST_STATE_READY, GST_STATE_NULL}) {
    pipeline.stop(state);
    const std::string before = content();
    feed(pipeline);
    EXPECT_THAT(content(), StartsWith(before + "{"));
  }
}

TEST_P(Location, MayBeSharedByTwoElements) {
  save(kOldReport);
  Pipeline first(fed(writer()));
  Pipeline second(fed(writer()));
  second.play();
  feed(first);
  const std::string before = content();
  feed(second);
  EXPECT_THAT(content(), StartsWith(before + "{"));
}

TEST_P(Location, OfAFileHasEveryFrameHoweverLateTheSinkIs) {
  Pipeline pipeline(fed("videoconvert qos=true ! video/x-raw,format=BGR ! " + writer()));
  pipeline.timeout = std::chrono::seconds(20);
  pipeline.process(gray(0));
  gst_pad_push_event(pipeline.pad("out", "sink").get(),
                     gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 100 * GST_SECOND, 0));
  for (int i = 1; i < 10; ++i) pipeline.push(gray(i));
  pipeline.end();
  EXPECT_EQ(pipeline.drain().size(), 9U);
  EXPECT_EQ(pipeline.stats("writer").count("frames"), 10U);
}

class Pipe : public Location {
 protected:
  Pipe() { mkfifo(path.c_str(), 0600); }
  int open_reader() const { return open(path.c_str(), O_RDONLY | O_NONBLOCK); }

  static std::string complaints(Pipeline& pipeline) {
    std::string all;
    for (const GstMessageType type : {GST_MESSAGE_ERROR, GST_MESSAGE_WARNING}) {
      for (const Message& message : pipeline.messages(type)) all += message.text + "\n";
    }
    return all;
  }
};

INSTANTIATE_TEST_SUITE_P(, Pipe, testing::Values("cameocheck", "cameoinfer", "cameopose"),
                         [](const auto& each) { return each.param; });

TEST_P(Pipe, WhoseReaderLeavesIsReportedAndKillsNothing) {
  const int reader = open_reader();
  Pipeline pipeline(fed(writer()));
  pipeline.play();
  close(reader);
  try {
    feed(pipeline);
  } catch (const std::runtime_error& error) {
    EXPECT_NE(GetParam(), "cameocheck") << "The checker goes on after " << error.what();
  }
  EXPECT_THAT(complaints(pipeline), AllOf(HasSubstr(path), HasSubstr("has left")));
}

TEST_P(Pipe, WithoutAReaderHoldsUpNoChangeOfState) {
  Pipeline pipeline(fed(writer()));
  auto changes = std::async(std::launch::async, [&] {
    for (const int index : {0, 30, 60}) pipeline.push(gray(index));
    g_usleep(200'000);
    pipeline.stop();
  });
  EXPECT_EQ(changes.wait_for(std::chrono::seconds(30)), std::future_status::ready);
  const int reader = open_reader();  // Ends the test if it has failed.
  changes.get();
  close(reader);
  EXPECT_THAT(complaints(pipeline), IsEmpty());
}

TEST_P(Pipe, GivesAReaderThatComesLateEveryLine) {
  Pipeline pipeline(fed(writer()));
  auto reading = std::async(std::launch::async, [&] {
    g_usleep(500'000);
    return content();
  });
  feed(pipeline);
  pipeline.stop();
  EXPECT_EQ(std::ranges::count(reading.get(), '\n'), 3);
  EXPECT_THAT(complaints(pipeline), IsEmpty());
}

TEST_P(Pipe, WhoseReaderStallsLeavesALiveStreamRunningAndItsLinesWhole) {
  const int reader = open_reader();
  Pipeline pipeline(fed(writer()));
  pipeline.set("in", "is-live", "true");
  pipeline.play();
  fcntl(reader, F_SETPIPE_SZ, 4096);
  std::string lines;
  const auto read_all = [&] {
    std::array<char, 4096> bytes{};
    for (ssize_t count = 0; (count = read(reader, bytes.data(), bytes.size())) > 0;) {
      lines.append(bytes.data(), count);
    }
  };
  for (int i = 0; i < 100; ++i) pipeline.process(gray(30 * i));
  EXPECT_THAT(pipeline.messages(GST_MESSAGE_WARNING),
              ElementsAre(testing::Field(&Message::text, HasSubstr("has stalled"))));
  fcntl(reader, F_SETPIPE_SZ, 1 << 16);
  read_all();
  const size_t before = lines.size();
  pipeline.process(gray(3000));
  read_all();
  close(reader);
  EXPECT_GT(lines.size(), before);
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) EXPECT_TRUE(nlohmann::json::accept(line));
}

using Numbers = Location;
INSTANTIATE_TEST_SUITE_P(, Numbers, testing::Values("cameoinfer", "cameopose"),
                         [](const auto& each) { return each.param; });

TEST_P(Numbers, OfALiveStreamCountTheFramesThatQosDropped) {
  Pipeline pipeline(fed(writer()));
  pipeline.set("in", "is-live", "true");
  pipeline.process(gray(0));
  gst_pad_push_event(pipeline.pad("out", "sink").get(),
                     gst_event_new_qos(GST_QOS_TYPE_OVERFLOW, 1, 0, 7 * kFrame / 2));
  for (int i = 1; i < 5; ++i) pipeline.push(gray(i));
  pipeline.end();
  pipeline.drain();
  std::vector<int> numbers;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    numbers.push_back(nlohmann::json::parse(line)["frame"]);
  }
  EXPECT_THAT(numbers, ElementsAre(0, 4));
}

}  // namespace
}  // namespace cameo::test
