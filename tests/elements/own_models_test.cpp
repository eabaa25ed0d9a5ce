// cameoinfer and cameosegment, with tiny models whose results follow from the picture.
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/elements/support/backends.h"
#include "tests/elements/support/picture.h"
#include "tests/elements/support/pipeline.h"
#include "tests/elements/support/scratch.h"
#include "tests/kernels/nn/model_file.h"

namespace cameo::test {
namespace {

using Floats = std::vector<float>;
using testing::AllOf;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

const cv::Size kSize{8, 6};
const std::vector<int> kShape{1, 6, 8, 3};

Frame orange(cv::Size size = {64, 48}) { return frame_of(flat("RGB", size, {255, 102, 0})); }

// Gives the mean of each channel, as the model sees it.
ModelFile means(int channels = 3, Type type = Type::float32) {
  const std::vector shape{1, 6, 8, channels};
  ModelFile model(shape);
  const int real = model.add(Op::cast, {model.retype(0, type)}, shape);
  model.add(Op::mean, {real, model.integers({1, 2})}, {1, channels});
  return model;
}

// Gives 1 - x.
ModelFile negative(const std::vector<int>& shape = kShape) {
  ModelFile model(shape);
  model.add(Op::subtract, {model.constant({}, {1}), 0}, shape);
  return model;
}

// Class c has the score weights[c] * red + biases[c].
ModelFile scores(const Floats& weights, const Floats& biases) {
  const int classes = static_cast<int>(weights.size());
  Floats matrix;
  for (const float weight : weights) matrix.insert(matrix.end(), {weight, 0, 0});
  ModelFile model(kShape);
  model.add(Op::conv,
            {0, model.constant({classes, 1, 1, 3}, matrix), model.constant({classes}, biases)},
            {1, 6, 8, classes});
  return model;
}

ModelFile followed_by(Op code, ModelFile model) {
  const std::vector shape = model.tensors[model.outputs[0]].shape;
  model.add(code, {model.outputs[0]}, shape);
  return model;
}

Floats tensor_of(const Frame& frame, guint index = 0) {
  const GstCameoTensorMeta* meta = gst_buffer_get_cameo_tensor_meta(frame.buffer.get(), index);
  if (meta == nullptr) return {};
  gsize count = 0;
  const float* values = gst_cameo_tensor_meta_map(meta, &count, nullptr);
  return {values, values + count};
}

class OwnModels : public BackendTest {
 protected:
  std::string with(const char* element, const ModelFile& model, const std::string& more = "") {
    const std::string path = model.save(scratch.path(std::to_string(++saved_) + ".tflite"));
    return std::string(element) + " " + backend().properties() + " model=" + in_quotes(path) + " " +
           more;
  }
  std::string infer(const ModelFile& model, const std::string& more = "") {
    return with("cameoinfer name=infer", model, more);
  }
  static std::string error_of(const std::string& chain) {
    return Pipeline(fed(chain)).error().text;
  }

  // The mask where red is 0 and where it is 1.
  Floats mask_from(const ModelFile& model, const std::string& more = "") {
    Picture picture = flat("RGB", kSize, {0, 50, 50});
    picture.components[0].colRange(4, 8) = 255;
    const cv::Mat1f mask =
        mask_of(process(with("cameosegment zoom=false", model, more), frame_of(picture)));
    EXPECT_EQ(mask.size(), kSize);
    return {mask(2, 1), mask(2, 6)};
  }

  Scratch scratch;

 private:
  int saved_ = 0;
};

CAMEO_ON_EVERY_BACKEND(OwnModels);

auto near(const Floats& values, float tolerance = 1e-3F) {
  return Pointwise(FloatNear(tolerance), values);
}

TEST_P(OwnModels, TheInputGetsItsOwnTypeAndRange) {
  const auto seen = [&](const ModelFile& model, const std::string& more = "") {
    return tensor_of(process(infer(model, more), orange()));
  };
  EXPECT_THAT(seen(means()), near({1, 0.4F, 0}));
  for (const char* range : {"-1,1", "-1..1", "-1:+1.0", "\"< -1, 1 >\""}) {
    EXPECT_THAT(seen(means(), std::string("range=") + range), near({1, -0.2F, -1})) << range;
  }
  EXPECT_THAT(seen(means(3, Type::uint8)), near({255, 102, 0}));
  EXPECT_THAT(seen(means(3, Type::int32)), near({255, 102, 0}));
  EXPECT_THAT(seen(means(3, Type::int8)), near({127, -26, -128}));
  EXPECT_THAT(seen(means(1)), near({0.299F + 0.587F * 0.4F}));
  EXPECT_THAT(seen(means(4), "range=0,10"), near({10, 4, 0, 10}));

  ModelFile quantised = means();
  quantised.quantise(0, Type::uint8, 0.5F, 55);
  quantised.operators[0].code = Op::dequantize;
  EXPECT_THAT(seen(quantised), near({100, 23.5F, -27.5F}));
}

TEST_P(OwnModels, TheInputGetsTheRangeThatTheMetadataStates) {
  ModelFile model = means();
  const auto seen = [&](const std::string& more = "") {
    return tensor_of(process(infer(model, more), orange()));
  };
  model.means = model.deviations = {127.5F};
  EXPECT_THAT(seen(), near({1, -0.2F, -1}));
  EXPECT_THAT(seen("range=0,1"), near({1, 0.4F, 0}));
  model.means = {55, 2, 100};
  model.deviations = {100, 50, 25};
  EXPECT_THAT(seen(), near({2, 2, -4}));
  model.deviations = {0};
  EXPECT_THAT(error_of(infer(model)), AllOf(HasSubstr("damaged metadata"), HasSubstr("set range")));
}

// Its metadata has 127.5 for both the mean and the deviation.
TEST(PublishedModel, GetsTheRangeThatItsMetadataStates) {
  const std::string path = data_path("models/deeplab.tflite");
  CAMEO_NEED_FILE(path);
  const auto result = [&](const std::string& range) {
    return tensor_of(process("cameoinfer backend=cpu model=" + in_quotes(path) + range, orange()));
  };
  EXPECT_TRUE(result("") == result(" range=-1,1"));
}

TEST_P(OwnModels, WhatCannotBeAMaskIsRefused) {
  const ModelFile heat_maps = scores(Floats(17, 1), Floats(17));
  EXPECT_THAT(error_of(with("cameosegment", heat_maps)), HasSubstr("17 keypoints"));
  EXPECT_THAT(error_of(with("cameosegment", scores(Floats(32, 1), Floats(32)))),
              HasSubstr("is no mask"));
  EXPECT_THAT(mask_from(heat_maps, "person-class=3"), near({1.0F / 17, 1.0F / 17}));
}

TEST_P(OwnModels, TensorsRideOnTheUntouchedFrameInOrder) {
  ModelFile two = means();
  two.outputs.push_back(0);
  Pipeline pipeline(fed(infer(two) + " ! " + with("cameoinfer name=second", means(1)) +
                        " ! videoconvert ! video/x-raw,format=BGR"));
  const Picture picture = noise("RGB", kSize);
  const Frame kept = frame_of(picture);
  const Frame out = pipeline.process({Owned<GstCaps>(gst_caps_ref(kept.caps.get())),
                                      Owned<GstBuffer>(gst_buffer_ref(kept.buffer.get()))});
  EXPECT_EQ(pipeline.stats("infer").count("readback-bytes"), 0U);
  EXPECT_EQ(gst_buffer_get_cameo_tensor_meta(kept.buffer.get(), 0), nullptr);
  EXPECT_EQ(cv::norm(picture_of(out).components[1], picture.components[1]), 0);

  const GstCameoTensorMeta* meta = gst_buffer_get_cameo_tensor_meta(out.buffer.get(), 1);
  gsize rank = 0;
  const gint* shape = gst_cameo_tensor_meta_get_shape(meta, &rank);
  EXPECT_EQ(std::vector(shape, shape + rank), kShape);
  EXPECT_STREQ(gst_cameo_tensor_meta_get_name(meta), "t0");
  EXPECT_NEAR(tensor_of(out, 1).at((2 * 8 + 5) * 3 + 1), picture.components[1](2, 5) / 255.0, 1e-6);
  EXPECT_STREQ(
      gst_cameo_tensor_meta_get_producer(gst_buffer_get_cameo_tensor_meta(out.buffer.get(), 2)),
      "second");
  EXPECT_TRUE(tensor_of(out, 3).empty());
}

TEST_P(OwnModels, SmallTensorsAreWrittenAsLines) {
  ModelFile model = means();
  const int infinite =
      model.add(Op::divide, {model.outputs[0], model.constant({3}, {0.5F, 1, 0})}, {1, 3});
  model.outputs = {infinite, 0};
  const std::string path = scratch.path("tensors.jsonl");
  Pipeline pipeline(fed(infer(model, "max-values=100 location=" + in_quotes(path))));
  pipeline.process(at(0, orange()));
  pipeline.process(at(40, frame_of(flat("RGB", {20, 20}, {51, 0, 255}))));
  EXPECT_THAT(pipeline.messages(GST_MESSAGE_WARNING).at(0).text,
              AllOf(HasSubstr("t0"), HasSubstr("max-values=144")));

  std::ifstream file(path);
  nlohmann::json line;
  file >> line >> line;
  const nlohmann::json values = line["tensors"][0]["values"];
  EXPECT_NEAR(values[0], 0.4, 1e-5);
  EXPECT_TRUE(values[2].is_null());
  line["tensors"][0].erase("values");
  EXPECT_EQ(line, R"({"version": 1, "frame": 1, "pts": 40, "tensors": [
      {"name": "t5", "shape": [1, 3]}, {"name": "t0", "shape": [1, 6, 8, 3]}]})"_json);
}

TEST_P(OwnModels, APictureComesOutAsVideoWithNoReadback) {
  const Picture picture = noise("BGRx", kSize);
  Picture expected = noise("BGRx", kSize);
  for (int c = 0; c < 3; ++c) expected.components[c] = 255 - picture.components[c];
  for (const auto& shape : {kShape, {1, 3, 6, 8}}) {
    Pipeline pipeline(fed(infer(negative(shape), "output=image")));
    const Frame out = pipeline.process(at(7, frame_of(picture)));
    EXPECT_EQ(pipeline.stats("infer").count("readback-bytes"), 0U);
    EXPECT_EQ(difference(picture_of(out), expected), 0);
    EXPECT_EQ(GST_BUFFER_PTS(out.buffer.get()), 7U);
  }
}

TEST_P(OwnModels, APictureHasTheModelsSizeOrDownstreamsAndKeepsItsShape) {
  const Picture wide = encode(cv::Mat3b(36, 64, cv::Vec3b(255, 102, 0)), "NV12", "bt709");
  const Frame own = process(infer(negative(), "output=image"), frame_of(wide));
  EXPECT_LE(difference(picture_of(own),
                       encode(cv::Mat3b(kSize, cv::Vec3b(0, 153, 255)), "NV12", "bt709")),
            1);
  EXPECT_THAT((std::array{info_of(own).par_n, info_of(own).par_d}), ElementsAre(4, 3));

  const Frame large = process(infer(negative(), "output=image output-range=0,2") +
                                  " ! video/x-raw,format=RGB,width=32,height=18",
                              frame_of(wide));
  EXPECT_LE(difference(picture_of(large), flat("RGB", {32, 18}, {0, 77, 128})), 1);
  EXPECT_EQ(info_of(large).par_n, info_of(large).par_d);
  for (const auto& [fields, size] : {std::pair{"", cv::Size(11, 6)}, {",width=48", {48, 27}}}) {
    const std::string square = std::string(" ! video/x-raw,pixel-aspect-ratio=1/1") + fields;
    EXPECT_EQ(
        picture_of(process(infer(negative(), "output=image") + square, frame_of(wide))).size(),
        size);
  }
  const Frame gray = process(infer(scores({0.5F}, {0.1F}), "output=image"), orange());
  EXPECT_EQ(difference(picture_of(gray), flat("RGB", kSize, {153, 153, 153})), 0);
}

TEST_P(OwnModels, TheOutputStaysAsItStarted) {
  Pipeline pipeline(fed(infer(negative())));
  pipeline.process(orange());
  pipeline.set("infer", "output", "image");
  gst_pad_mark_reconfigure(pipeline.pad("infer", "src").get());
  EXPECT_EQ(difference(picture_of(pipeline.process(orange())), picture_of(orange())), 0);
  pipeline.stop();
  EXPECT_EQ(picture_of(pipeline.process(orange())).size(), kSize);
}

TEST_P(OwnModels, OneChannelIsAProbabilityOrALogit) {
  const float three = std::log(3.0F);
  const ModelFile logits = scores({3 * three}, {-2 * three});
  EXPECT_THAT(mask_from(logits), near({0.1F, 0.75F}));
  EXPECT_THAT(mask_from(followed_by(Op::logistic, logits)), near({0.1F, 0.75F}));
  EXPECT_THAT(mask_from(logits, "person-class=0"), near({0.9F, 0.25F}));
  const ModelFile plain = scores({three}, {0});
  EXPECT_THAT(mask_from(plain), near({0, three}));
  EXPECT_THAT(mask_from(plain, "scores=logits"), near({0.5F, 0.75F}));
  EXPECT_THAT(mask_from(plain, "scores=logits range=-1,1"), near({0.25F, 0.75F}));
}

TEST_P(OwnModels, SeveralChannelsAreClasses) {
  // The classes' odds are 2:1:1 on the left, and 2:6:2 on the right.
  const ModelFile logits = scores({0, std::log(6.0F), std::log(2.0F)}, {std::log(2.0F), 0, 0});
  EXPECT_THAT(mask_from(logits), near({0.5F, 0.8F}));
  EXPECT_THAT(mask_from(logits, "person-class=1"), near({0.25F, 0.6F}));
  EXPECT_THAT(mask_from(followed_by(Op::softmax, logits), "person-class=2"), near({0.25F, 0.2F}));
  EXPECT_THAT(mask_from(scores({-1, 1}, {1, 0}), "scores=probabilities"), near({0, 1}));

  ModelFile planar = logits;
  planar.add(Op::transpose, {planar.outputs[0], planar.integers({0, 3, 1, 2})}, {1, 3, 6, 8});
  EXPECT_THAT(mask_from(planar), near({0.5F, 0.8F}));
  ModelFile chosen = logits;
  chosen.retype(chosen.add(Op::arg_max, {chosen.outputs[0], chosen.integers({3})}, {1, 6, 8}),
                Type::int64);
  EXPECT_THAT(mask_from(chosen), near({0.5F, 0.8F}));
  chosen.retype(
      chosen.add(Op::slice,
                 {chosen.outputs[0], chosen.integers({0, 1, 1}), chosen.integers({1, 4, 6})},
                 {1, 4, 6}),
      Type::int64);
  EXPECT_THAT(error_of(with("cameosegment", chosen)), HasSubstr("without ARG_MAX"));

  Floats pascal(21);
  pascal[15] = std::log(20.0F);
  EXPECT_THAT(mask_from(scores(pascal, Floats(21))), near({1.0F / 21, 0.5F}));
}

TEST_P(OwnModels, EachMistakeHasItsOwnMessage) {
  EXPECT_THAT(error_of("cameoinfer"), HasSubstr("has no model"));
  EXPECT_THAT(error_of("cameoinfer model=mobilenet"), HasSubstr("no model named"));
  for (const char* range : {"1", "1,0", "0,1,2", "a,b", "0,inf", "nan,1", "0,5;1,5"}) {
    EXPECT_THAT(error_of(infer(means(), "range=" + in_quotes(range))),
                HasSubstr("not two rising numbers"))
        << range;
  }
  EXPECT_THAT(error_of(infer(negative({1, 100}))), HasSubstr("is 1x100, which is no picture"));
  EXPECT_THAT(error_of(infer(means(), "output=image")), HasSubstr("Set output=tensors"));
  EXPECT_THAT(error_of(infer(negative(), "output=image location=x")),
              HasSubstr("writes no tensors"));
  EXPECT_THAT(error_of(infer(means(), "location=" + in_quotes(scratch.path("no/file")))),
              HasSubstr("no/file"));
  EXPECT_THAT(error_of(infer(negative({1, 256, 256, 3}), "max-memory=1")),
              HasSubstr("limit is 1.0 MB. Raise max-memory"));
  EXPECT_THAT(error_of(with("cameosegment", means())), HasSubstr("run this one with cameoinfer"));
  EXPECT_THAT(error_of(with("cameosegment", negative(), "person-class=3")),
              HasSubstr("from 0 to 2"));
}

}  // namespace
}  // namespace cameo::test
