#include "elements/pose/report.h"

#include <gst/video/video.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "kernels/core/error.h"

namespace cameo {
namespace {

using Columns = std::span<float Landmark::*const>;

constexpr std::array kImageColumns{&Landmark::x, &Landmark::y, &Landmark::z, &Landmark::visibility,
                                   &Landmark::presence};
constexpr std::array kWorldColumns{&Landmark::world_x, &Landmark::world_y, &Landmark::world_z};

// A millionth of the widest frame is a hundredth of a pixel.
void append_number(std::string& json, float value) {
  std::array<char, 64> digits{};
  json.append(digits.data(),
              std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, 6).ptr);
}

void append_table(std::string& json, const Pose& pose, Columns columns) {
  for (const Landmark& landmark : pose.landmarks) {
    json += &landmark == pose.landmarks.data() ? "[" : ",";
    for (const auto column : columns) {
      json += column == columns.front() ? '[' : ',';
      append_number(json, landmark.*column);
    }
    json += ']';
  }
  json += ']';
}

GValue new_array(size_t size) {
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, size);
  return array;
}

void set_table(GstStructure* structure, const char* name, const Pose& pose, Columns columns) {
  GValue table = new_array(pose.landmarks.size());
  for (const Landmark& landmark : pose.landmarks) {
    GValue row = new_array(columns.size());
    for (const auto column : columns) {
      GValue number = G_VALUE_INIT;
      g_value_set_double(g_value_init(&number, G_TYPE_DOUBLE), landmark.*column);
      gst_value_array_append_and_take_value(&row, &number);
    }
    gst_value_array_append_and_take_value(&table, &row);
  }
  gst_structure_take_value(structure, name, &table);
}

// The first pixel of the landmarks along one side of the frame, and how many they span.
std::pair<int, int> span_of(const Pose& pose, float Landmark::*axis, int side) {
  const auto [least, most] =
      std::minmax_element(pose.landmarks.begin(), pose.landmarks.end(),
                          [&](const Landmark& a, const Landmark& b) { return a.*axis < b.*axis; });
  const auto pixel = [&](const Landmark& landmark) {
    return static_cast<int>(std::clamp<float>(landmark.*axis * side, 0, side - 1));
  };
  return {pixel(*least), pixel(*most) - pixel(*least) + 1};
}

}  // namespace

std::string PoseReport::to_json() const {
  std::string json = text(R"({"version":1,"frame":)", frame, R"(,"pts":)",
                          GST_CLOCK_TIME_IS_VALID(pts) ? text(pts) : "null", R"(,"width":)",
                          size.width, R"(,"height":)", size.height, R"(,"poses":[)");
  for (const Pose& pose : poses) {
    json += text(&pose == poses.data() ? "" : ",", R"({"id":)", pose.id, R"(,"score":)");
    append_number(json, pose.score);
    append_table(json += R"(,"landmarks":)", pose, kImageColumns);
    append_table(json += R"(,"world":)", pose, kWorldColumns);
    json += '}';
  }
  return json + "]}\n";
}

GstStructure* PoseReport::to_structure() const {
  GValue list = new_array(poses.size());
  for (const Pose& pose : poses) {
    GstStructure* person = gst_structure_new("pose", "id", G_TYPE_UINT, pose.id, "score",
                                             G_TYPE_DOUBLE, double{pose.score}, nullptr);
    set_table(person, "landmarks", pose, kImageColumns);
    set_table(person, "world", pose, kWorldColumns);
    GValue item = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&item, GST_TYPE_STRUCTURE), person);
    gst_value_array_append_and_take_value(&list, &item);
  }
  GstStructure* structure = gst_structure_new("cameo-pose", "frame", G_TYPE_UINT64, frame, "pts",
                                              G_TYPE_UINT64, pts, "width", G_TYPE_INT, size.width,
                                              "height", G_TYPE_INT, size.height, nullptr);
  gst_structure_take_value(structure, "poses", &list);
  return structure;
}

void PoseReport::attach_boxes(GstBuffer* buffer, Arrivals& arrivals) const {
  std::vector<PersonBox> boxes;
  for (const Pose& pose : poses) {
    const auto [x, width] = span_of(pose, &Landmark::x, size.width);
    const auto [y, height] = span_of(pose, &Landmark::y, size.height);
    gst_buffer_add_video_region_of_interest_meta(buffer, "person", x, y, width, height)->id =
        static_cast<gint>(pose.id);
    boxes.push_back({pose.id, pose.score, x, y, {width, height}});
  }
  attach_analytics_people(buffer, boxes, arrivals);
}

}  // namespace cameo
