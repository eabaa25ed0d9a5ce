#include "tools/command/media/gstreamer.h"

#include <filesystem>

#include "kernels/core/error.h"
#include "kernels/vision/install_paths.h"

namespace cameo::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInstall = "Install gstreamer1.0-plugins-base and gstreamer1.0-plugins-good.";

bool has_plugin() { return own(gst_element_factory_find("cameocheck")) != nullptr; }

}  // namespace

void start_gstreamer() {
  gst_init(nullptr, nullptr);
  std::error_code no_proc;  // As in a chroot. Only GStreamer's own folders count then.
  const fs::path folder = fs::read_symlink("/proc/self/exe", no_proc).parent_path();
  const fs::path installed =
      fs::path(CAMEO_PLUGIN_FILE).lexically_proximate(fs::path(CAMEO_COMMAND_FILE).parent_path());
  for (const fs::path& file : {folder / "../plugin/libgstcameo.so", folder / installed}) {
    if (!no_proc && !has_plugin()) own(gst_plugin_load_file(file.c_str(), nullptr));
  }
  if (!has_plugin()) {
    throw Error(Fault::not_found,
                "GStreamer has not found Cameo's plugin. Install gstreamer1.0-cameo, or set "
                "GST_PLUGIN_PATH to the folder of libgstcameo.so.");
  }
}

Ref<GstElement> make_element(const char* factory, const char* name) {
  GstElement* element = gst_element_factory_make(factory, name);
  if (element == nullptr)
    throw Error(Fault::not_found, "GStreamer has no ", factory, ". ", kInstall);
  return own(GST_ELEMENT(gst_object_ref_sink(element)));
}

Ref<GstElement> make_bin(const std::string& description) {
  GError* error = nullptr;
  GstElement* bin = gst_parse_bin_from_description_full(description.c_str(), FALSE, nullptr,
                                                        GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (bin == nullptr) {
    const bool missing = error->code == GST_PARSE_ERROR_NO_SUCH_ELEMENT;
    throw Error(Fault::not_found, "GStreamer says: ", take_message(error), ". ",
                missing ? kInstall : "");
  }
  for (const auto& [end, pad] : {std::pair("first", "sink"), {"last", "src"}}) {
    if (const auto element = own(gst_bin_get_by_name(GST_BIN(bin), end)))
      gst_element_add_pad(bin, gst_ghost_pad_new(pad, pad_of(element.get(), pad).get()));
  }
  return own(GST_ELEMENT(gst_object_ref_sink(bin)));
}

std::string cause_in(GstMessage* message) {
  GError* error = nullptr;
  const GstStructure* details = nullptr;
  if (message->type == GST_MESSAGE_ERROR) gst_message_parse_error_details(message, &details);
  if (gint flow = GST_FLOW_OK; details != nullptr &&
                               gst_structure_get_int(details, "flow-return", &flow) &&
                               flow == GST_FLOW_NOT_NEGOTIATED)
    return "The two ends have no format, size and rate in common.";
  (message->type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
      message, &error, nullptr);
  return take_message(error);
}

}  // namespace cameo::command
