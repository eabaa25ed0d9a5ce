#include "tools/command/media/effect.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/core/buffer.h"
#include "kernels/core/error.h"
#include "tools/command/media/gstreamer.h"
#include "tools/command/subcommand.h"

namespace cameo::command {
namespace {

struct Value : Pinned {
  explicit Value(GType type) { g_value_init(&held, type); }
  ~Value() { g_value_unset(&held); }

  GValue held{};
};

bool is_for_users(const GParamSpec* property) {
  return property != nullptr && (property->flags & G_PARAM_WRITABLE) != 0 &&
         property->owner_type != GST_TYPE_OBJECT;
}

GParamSpec* property_of(GstElement* element, const std::string& name) {
  GParamSpec* property = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
  return is_for_users(property) ? property : nullptr;
}

std::string name_in(const std::string& assignment) {
  if (assignment.find('=') == std::string::npos)
    throw Misuse(text('"', assignment, "\" is no PROPERTY=VALUE, such as mode=blur"));
  return assignment.substr(0, assignment.find('='));
}

std::string names_of(std::span<GstElement* const> elements) {
  std::set<std::string> names;
  for (GstElement* element : elements) {
    guint count = 0;
    GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (const GParamSpec* each : std::span(all, count)) {
      if (is_for_users(each)) names.insert(each->name);
    }
    g_free(static_cast<void*>(all));
  }
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

std::string values_of(GParamSpec* property) {
  const auto range = [](const char* kind, const auto* limits) {
    return text(kind, " from ", limits->minimum, " to ", limits->maximum);
  };
  if (G_IS_PARAM_SPEC_BOOLEAN(property)) return "true or false";
  if (G_IS_PARAM_SPEC_DOUBLE(property)) return range("a number", G_PARAM_SPEC_DOUBLE(property));
  if (G_IS_PARAM_SPEC_INT(property)) return range("a whole number", G_PARAM_SPEC_INT(property));
  if (G_IS_PARAM_SPEC_UINT(property)) return range("a whole number", G_PARAM_SPEC_UINT(property));
  if (!G_IS_PARAM_SPEC_ENUM(property)) return "a whole number";
  const GEnumClass* choices = G_PARAM_SPEC_ENUM(property)->enum_class;
  std::string list;
  for (const GEnumValue& each : std::span(choices->values, choices->n_values))
    list += text(list.empty() ? "one of " : ", ", each.value_nick);
  return list;
}

// Text is taken as it is, where gst-launch-1.0 would read quotes and backslashes in it.
void parse(const std::string& typed, GParamSpec* property, GValue* value) {
  if (G_VALUE_HOLDS_STRING(value)) return g_value_set_string(value, typed.c_str());
  if (typed.empty() || !gst_value_deserialize(value, typed.c_str()) ||
      g_param_value_validate(property, value)) {
    throw Misuse(text(property->name, " needs ", values_of(property), ", not \"", typed, "\" (",
                      g_param_spec_get_blurb(property), ")"));
  }
}

}  // namespace

Effect::Effect(std::span<const std::string> assignments) : bin_(make_element("bin")) {
  const Ref<GstElement> framer = make_element("cameoframe");
  const Ref<GstElement> segmenter = make_element("cameosegment");
  const Ref<GstElement> compositor = make_element("cameocomposite");
  elements_ = {framer.get(), segmenter.get(), compositor.get()};
  for (const std::string& assignment : assignments) assign(assignment, false);
  if (std::ranges::all_of(assignments, [&](const std::string& each) {
        return property_of(segmenter.get(), name_in(each)) != nullptr ||
               property_of(compositor.get(), name_in(each)) != nullptr;
      })) {
    elements_.erase(elements_.begin());
  }
  std::vector<GstElement*> chain = elements_;
  // Hiding goes by detections, and without zoom the segmenter makes none.
  gboolean zooms = FALSE;
  g_object_get(segmenter.get(), "zoom", &zooms, nullptr);
  const Ref<GstElement> detector = make_element("cameodetect");
  if (!zooms && hides_people()) {
    share_device(detector.get());
    chain.insert(chain.end() - 2, detector.get());
  }
  for (GstElement* element : chain) gst_bin_add(GST_BIN(bin()), element);
  for (size_t i = 1; i < chain.size(); ++i)
    gst_element_link_pads(chain[i - 1], "src", chain[i], "sink");
  gst_element_add_pad(bin(), gst_ghost_pad_new("sink", pad_of(chain.front(), "sink").get()));
  gst_element_add_pad(bin(), gst_ghost_pad_new("src", pad_of(chain.back(), "src").get()));
}

void Effect::assign(const std::string& assignment, bool playing) const {
  const std::string name = name_in(assignment);
  bool known = false;
  for (GstElement* element : elements_) {
    GParamSpec* property = property_of(element, name);
    if (property == nullptr) continue;
    if (playing && (property->flags & GST_PARAM_MUTABLE_PLAYING) == 0)
      throw Misuse(text(name, " cannot change while running. Give it on the command line."));
    Value value(property->value_type);
    parse(assignment.substr(name.size() + 1), property, &value.held);
    g_object_set_property(G_OBJECT(element), property->name, &value.held);
    known = true;
  }
  if (known) return;
  if (property_of(make_element("cameoframe").get(), name) != nullptr)
    throw Misuse(text(name, " needs framing. Start again with follow=group on the command line."));
  throw Misuse(text("there is no property \"", name, "\". There are ", names_of(elements_)));
}

std::string Effect::value_of(const char* property) const {
  GstElement* compositor = elements_.back();
  Value value(property_of(compositor, property)->value_type);
  g_object_get_property(G_OBJECT(compositor), property, &value.held);
  if (G_VALUE_HOLDS_ENUM(&value.held)) {
    return g_enum_get_value(G_PARAM_SPEC_ENUM(property_of(compositor, property))->enum_class,
                            g_value_get_enum(&value.held))
        ->value_nick;
  }
  const auto typed = own(G_VALUE_HOLDS_STRING(&value.held) ? g_value_dup_string(&value.held)
                                                           : gst_value_serialize(&value.held));
  return typed ? typed.get() : "";
}

bool Effect::hides_people() const {
  const std::string mode = value_of("mode");
  return (value_of("invert") == "true" || value_of("target") == "faces") && mode != "mask" &&
         mode != "alpha" && value_of("bypass") == "false";
}

void Effect::share_device(GstElement* element) const {
  for (const char* name : {"backend", "device", "threads"})
    gst_util_set_object_arg(G_OBJECT(element), name, value_of(name).c_str());
}

}  // namespace cameo::command
