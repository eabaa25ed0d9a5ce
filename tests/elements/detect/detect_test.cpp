// What cameodetect finds, how it reports it, and how the other elements use it.
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/elements/detect/objects.h"
#include "tests/elements/support/scratch.h"

namespace cameo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const cv::Size kRoom{960, 540};
const cv::Rect kLeft{80, 240, 300, 300};
const cv::Rect kRight{600, 240, 300, 300};

TEST_F(Detecting, MetadataLinesAndMessagesAgree) {
  const Scratch scratch;
  const std::string path = scratch.path("objects.jsonl");
  Owned<GstStructure> posted;
  Pipeline pipeline(fed(kDetect + ("post-messages=true location=" + in_quotes(path))));
  const auto keep = [](GstBus* /*bus*/, GstMessage* message, gpointer data) {
    if (gst_message_has_name(message, "cameo-detect")) {
      static_cast<Owned<GstStructure>*>(data)->reset(
          gst_structure_copy(gst_message_get_structure(message)));
    }
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(Owned<GstBus>(gst_element_get_bus(pipeline.get())).get(), keep, &posted,
                           nullptr);
  const Frame out =
      pipeline.process(at(7, frame_of(encode(stage(kRoom, {kLeft, kRight}), "NV12"))));

  const std::vector<Object> objects = objects_of(out);
  ASSERT_EQ(objects.size(), 4U);
  EXPECT_EQ(ids_of(out), (std::set{id_at(out, face_in(kLeft)), id_at(out, face_in(kRight))}));
  auto line = nlohmann::json::parse(std::ifstream(path));
  const nlohmann::json written = line.at("objects");
  line.erase("objects");
  EXPECT_EQ(line,
            nlohmann::json::parse(R"({"version":1,"frame":0,"pts":7,"width":960,"height":540})"));
  const GValue* sent = gst_structure_get_value(posted.get(), "objects");
  ASSERT_EQ(written.size(), objects.size());
  ASSERT_EQ(gst_value_array_get_size(sent), objects.size());

  gpointer state = nullptr;
  for (size_t i = 0; i < objects.size(); ++i) {
    const auto& [id, label, score, box] = objects[i];
    const std::vector fractions{box.x / 960, box.y / 540, box.width / 960, box.height / 540};
    EXPECT_EQ(written[i].at("id"), id);
    EXPECT_EQ(written[i].at("label"), label);
    EXPECT_NEAR(written[i].at("score"), score, 1e-5);
    EXPECT_THAT(written[i].at("box").get<std::vector<double>>(),
                testing::Pointwise(testing::DoubleNear(1e-5), fractions));

    const GstStructure* item = gst_value_get_structure(gst_value_array_get_value(sent, i));
    EXPECT_EQ(gst_structure_get_string(item, "label"), label);
    const GValue* sides = gst_structure_get_value(item, "box");
    EXPECT_NEAR(g_value_get_double(gst_value_array_get_value(sides, 3)), fractions[3], 1e-5);

    const auto* region =
        reinterpret_cast<GstVideoRegionOfInterestMeta*>(gst_buffer_iterate_meta_filtered(
            out.buffer.get(), &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));
    ASSERT_NE(region, nullptr);
    EXPECT_EQ(g_quark_to_string(region->roi_type), label);
    EXPECT_EQ(region->id, static_cast<int>(id));
    EXPECT_LE(cv::norm(cv::Vec4d(region->x - box.x, region->y - box.y, region->w - box.width,
                                 region->h - box.height),
                       cv::NORM_INF),
              1);
  }
}

TEST_F(Detecting, ReportsOnlyTheLabelsAndScoresThatAreAskedFor) {
  const auto found = [](const std::string& more) {
    return objects_of(process(kDetect + more, frame_of(encode(astronaut(), "NV12"))));
  };
  ASSERT_EQ(found("labels=face").size(), 1U);
  EXPECT_EQ(found("labels=face")[0].label, "face");
  EXPECT_EQ(found(R"(labels=" Face , person,")").size(), 2U);
  EXPECT_TRUE(found("min-confidence=1").empty());
}

TEST_F(Detecting, AWrongLabelOrModelIsAnErrorThatNamesTheCure) {
  const auto error_of = [](const std::string& more) {
    Pipeline pipeline(fed(kDetect + more));
    pipeline.push(frame_of(encode(astronaut(), "NV12")));
    return pipeline.error().text;
  };
  EXPECT_THAT(error_of("labels=persons"), AllOf(HasSubstr("persons"), HasSubstr("face, person")));
  EXPECT_THAT(error_of("model=" + in_quotes(model_path("selfie_segmentation"))),
              AllOf(HasSubstr("not supported as a detector"), HasSubstr("YOLOX")));
  EXPECT_THAT(error_of("model=yolo"), HasSubstr("no model named"));
}

TEST_F(DetectingInData, TakesAnSsdOrAYoloxWithItsOtherClasses) {
  const auto best = [](const std::string& model, const std::string& picture,
                       const std::string& label) {
    const std::string more = "labels=all model=" + in_quotes(data_path("models/" + model));
    return objects_of(
               process(kDetect + more, frame_of(encode(load_rgb(data_path(picture)), "RGB"))),
               label)
        .at(0)
        .box;
  };
  // The man's box is from COCO's annotators. The umbrella's is model-labelled.
  const cv::Rect2d man{339.88, 22.16, 153.88, 300.73};
  const cv::Rect2d umbrella{170, 358, 315, 105};
  for (const std::string model : {"yolox_nano.tflite", "yolox_nano.onnx", "ssd_mobilenet.tflite"}) {
    for (const auto& [box, truth] :
         {std::pair(best(model, "groups/391895.jpg", "person"), man),
          std::pair(best(model, "groups/233771.jpg", "umbrella"), umbrella)}) {
      EXPECT_GT((box & truth).area() / (box | truth).area(), 0.5) << model << box;
    }
  }
}

TEST_F(Detecting, AQuietPictureIsSearchedOnceAndACutAgainAtOnce) {
  Pipeline pipeline(fed(kDetect));
  const cv::Mat3b desk = stage(kRoom, {kLeft});
  for (int i = 0; i < 30; ++i)
    ASSERT_EQ(ids_of(show(pipeline, with_noise(desk, 4, i))).size(), 1U) << i;
  EXPECT_EQ(pipeline.stats("detect").count("searches"), 1U);

  const Frame cut = show(pipeline, stage(kRoom, {kRight}, {30, 60, 200}));
  EXPECT_EQ(ids_of(cut), std::set{id_at(cut, face_in(kRight))});
}

TEST_F(Detecting, NoChainDetectsTwiceAndAPoseHasItsPersonsId) {
  const std::string rest = kCpu.segment() + " ! " + pose_on(kCpu, "max-poses=2");
  const cv::Mat3b rgb = stage(kRoom, {kLeft, kRight});
  Pipeline pipeline(fed(kDetect + (" ! " + rest)));
  const Frame out = show(pipeline, rgb);
  EXPECT_EQ(pipeline.stats("segment").count("searches") + pipeline.stats("pose").count("searches"),
            0U);
  ASSERT_EQ(poses_of(out).size(), 2U);
  for (const Pose& pose : poses_of(out)) EXPECT_EQ(pose.id, id_at(out, pose.nose(kRoom)));

  Pipeline alone(fed(rest));
  const Frame same = show(alone, rgb);
  EXPECT_EQ(alone.stats("segment").count("searches"), 1U);
  EXPECT_EQ(alone.stats("pose").count("searches"), 0U);
  EXPECT_GT(iou(placed_mask(same) > 0.5, placed_mask(out) > 0.5), 0.95);
  EXPECT_EQ(gst_buffer_get_cameo_object_meta(same.buffer.get()), nullptr);
}

TEST_F(DetectingInData, IdsLastThroughACrossingAndBehindAPillar) {
  cv::Mat3b other;
  cv::resize(load_rgb(data_path("stills/portrait.jpg")), other, {208, 260}, 0, 0, cv::INTER_AREA);
  // A few pixels decide what the detector makes of the overlap.
  for (const auto& [pillar, start] :
       {std::pair(true, 20), {false, 20}, {false, 24}, {false, 27}, {false, 30}, {false, 33}}) {
    Pipeline pipeline(fed(kDetect));
    std::vector<guint> ids;
    for (int step = 0; step <= 50; ++step) {
      const cv::Rect hers{start + 12 * step, 240, 300, 300};
      const cv::Rect theirs{730 - 14 * step, 280, other.cols, other.rows};
      cv::Mat3b rgb = stage(kRoom, {});
      if (!pillar) other.copyTo(rgb(theirs));
      astronaut(hers.size()).copyTo(rgb(hers));
      if (pillar) rgb.colRange(340, 620).setTo(cv::Scalar(70, 70, 80));
      const Frame out = show(pipeline, rgb);
      if (step % 50 != 0) continue;
      ids.push_back(id_at(out, face_in(hers)));
      if (!pillar) ids.push_back(id_at(out, theirs.tl() + cv::Point(100, 55)));
    }
    EXPECT_TRUE(std::equal(ids.begin(), ids.begin() + ids.size() / 2, ids.begin() + ids.size() / 2))
        << start << testing::PrintToString(ids);
  }
}

TEST_F(Detecting, SixteenPeopleEachGetAnIdAMaskAndAPose) {
  const cv::Size size{1920, 1080};
  std::vector<cv::Rect> places;
  places.reserve(16);
  for (int i = 0; i < 16; ++i) places.emplace_back(110 + 480 * (i % 4), 270 * (i / 4), 260, 260);
  for (const std::string& first : {kDetect + std::string("! "), std::string()}) {
    Pipeline pipeline(
        fed(first + kCpu.segment() + " ! " + pose_on(kCpu, "model=lite max-poses=16")));
    const Frame out = show(pipeline, stage(size, places));
    const cv::Mat1f mask = placed_mask(out);
    const std::vector<Pose> poses = poses_of(out);
    std::set<guint> ids;
    for (const cv::Rect& place : places) {
      EXPECT_GT(mask(face_in(place)), 0.5) << place;
      for (const Pose& pose : poses) {
        if (cv::norm(pose.nose(size) - cv::Point2d(face_in(place))) < 20) ids.insert(pose.id);
      }
    }
    EXPECT_EQ(ids.size(), 16U) << first;
  }
}

TEST_F(DetectingInData, AFigureOf240PixelsGetsAMaskAndAPoseAloneOrBesideALargeOne) {
  const cv::Size size{1920, 1080};
  cv::Mat3b figure = load_rgb(data_path("stills/pose.jpg"));
  cv::Mat1b truth;
  cv::extractChannel(load_rgb(data_path("stills/pose_segmentation.png")), truth, 2);
  const double scale = 240.0 / cv::boundingRect(truth > 127).height;
  cv::resize(figure, figure, {}, scale, scale, cv::INTER_AREA);
  cv::resize(truth, truth, figure.size(), 0, 0, cv::INTER_AREA);
  const cv::Rect far{{1150, 300}, figure.size()};
  const cv::Rect near{0, 180, 900, 900};
  for (const std::vector<cv::Rect>& others : {std::vector<cv::Rect>(), std::vector{near}}) {
    cv::Mat3b rgb = stage(size, others);
    figure.copyTo(rgb(far));
    Pipeline pipeline(fed(kCpu.segment() + " ! " + pose_on(kCpu, "max-poses=4")));
    const Frame out = show(pipeline, rgb);
    EXPECT_GT(iou(placed_mask(out)(far) > 0.5, truth > 127), 0.7) << others.size();
    EXPECT_EQ(placed_mask(out)(face_in(near)) > 0.5, !others.empty());
    const std::vector<Pose> poses = poses_of(out);
    EXPECT_EQ(poses.size(), 1 + others.size());
    EXPECT_EQ(std::ranges::count_if(
                  poses, [&](const Pose& pose) { return far.contains(pose.nose(size)); }),
              1);
  }
}

TEST_F(Detecting, PeopleMainKeepsTheLargerPersonOnly) {
  const cv::Rect large{260, 100, 440, 440};
  const cv::Rect small{720, 300, 240, 240};
  Pipeline pipeline(fed(kCpu.segment()));
  const cv::Mat3b rgb = stage(kRoom, {large, small});
  EXPECT_GT(placed_mask(show(pipeline, rgb))(face_in(small)), 0.5);
  pipeline.set("segment", "people", "main");
  const cv::Mat1f mask = placed_mask(show(pipeline, rgb));
  EXPECT_GT(mask(face_in(large)), 0.5);
  EXPECT_EQ(cv::countNonZero(mask(small) > 0.1), 0);
}

TEST_F(Detecting, BoxesFollowTheStoredFrameOfATurnedPicture) {
  cv::Mat3b stored;
  cv::rotate(stage(kRoom, {kLeft}), stored, cv::ROTATE_90_COUNTERCLOCKWISE);
  const Frame out = process(std::string("taginject tags=image-orientation=rotate-90 ! ") + kDetect,
                            frame_of(encode(stored, "NV12")));
  const cv::Point face = face_in(kLeft);
  EXPECT_EQ(ids_of(out), std::set{id_at(out, {face.y, kRoom.width - face.x})});
}

TEST_F(Detecting, TheOverlayDrawsOnlyTheBoxesThatCameodetectFound) {
  const Picture picture = encode(stage(kRoom, {kLeft}), "RGB");
  const std::string overlay = " ! cameooverlay backend=cpu ids=false";
  const Frame out = process(kDetect + overlay, frame_of(picture));
  const cv::Mat1b drawn = picture_of(out).components[2] != picture.components[2];
  cv::Mat1b near_a_box(kRoom, 0);
  for (const Object& object : objects_of(out)) {
    cv::rectangle(near_a_box, object.box, 255, 7);
    EXPECT_NE(drawn(cv::Point(object.box.x + object.box.width / 2, object.box.y)), 0)
        << object.label;
  }
  EXPECT_GT(cv::countNonZero(drawn), 1000);
  EXPECT_EQ(cv::countNonZero(drawn & ~near_a_box), 0);
  for (const std::string& chain : {kCpu.segment() + overlay, kDetect + overlay + " boxes=false"}) {
    EXPECT_EQ(difference(picture_of(process(chain, frame_of(picture))), picture), 0) << chain;
  }
}

TEST_F(Detecting, VulkanFindsMasksAndHidesWhatTheCpuDoes) {
  CAMEO_NEED_BACKEND(kMainGpu);
  const auto chain = [](const Backend& on) {
    return fed("cameodetect " + on.properties() + " ! " +
               on.chain("mode=color color=0xffff00ff invert=true"));
  };
  Pipeline cpu(chain(kCpu));
  Pipeline vulkan(chain(kMainGpu));
  for (int step = 0; step < 3; ++step) {
    // It is dim, so the gain counts too.
    const cv::Mat3b rgb =
        stage({640, 360}, {{20 + 9 * step, 160, 200, 200}, {420, 180, 180, 180}}) * 0.3;
    const Frame expected = show(cpu, rgb, "RGB");
    const Frame actual = show(vulkan, rgb, "RGB");
    const std::vector<Object> objects = objects_of(expected);
    ASSERT_EQ(ids_of(expected).size(), 2U);
    ASSERT_EQ(objects_of(actual).size(), objects.size());
    for (size_t i = 0; i < objects.size(); ++i) {
      const Object object = objects_of(actual)[i];
      EXPECT_EQ(object.id, objects[i].id);
      EXPECT_LT(cv::norm(object.box.tl() - objects[i].box.tl()) +
                    cv::norm(object.box.br() - objects[i].box.br()),
                0.05);
    }
    EXPECT_LE(cv::norm(mask_of(actual), mask_of(expected), cv::NORM_INF), 1.0 / 255) << step;
    EXPECT_GE(iou(hidden(actual), hidden(expected)), 0.999) << step;
  }
}

}  // namespace
}  // namespace cameo::test
