// Registers the elements.
#include <gst/cameo/cameo.h>
#include <gst/gst.h>

#include "elements/common/shell/log.h"
#include "elements/elements.h"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  GST_DEBUG_CATEGORY_INIT(cameo_debug, "cameo", 0, "Cameo's elements");
  // This registers all metadata. unixfdsrc drops any that is not registered when it arrives.
  gst_cameo_mask_meta_api_get_type();
  return gst_element_register(plugin, "cameoimport", GST_RANK_NONE, cameo::import_type()) &&
         gst_element_register(plugin, "cameoexport", GST_RANK_NONE, cameo::export_type()) &&
         gst_element_register(plugin, "cameodetect", GST_RANK_NONE, cameo::detect_type()) &&
         gst_element_register(plugin, "cameosegment", GST_RANK_NONE, cameo::segment_type()) &&
         gst_element_register(plugin, "cameopose", GST_RANK_NONE, cameo::pose_type()) &&
         gst_element_register(plugin, "cameoinfer", GST_RANK_NONE, cameo::infer_type()) &&
         gst_element_register(plugin, "cameoframe", GST_RANK_NONE, cameo::frame_type()) &&
         gst_element_register(plugin, "cameooverlay", GST_RANK_NONE, cameo::overlay_type()) &&
         gst_element_register(plugin, "cameocomposite", GST_RANK_NONE, cameo::composite_type()) &&
         gst_element_register(plugin, "cameocheck", GST_RANK_NONE, cameo::check_type());
}

}  // namespace

GST_DEBUG_CATEGORY(cameo_debug);

#define PACKAGE "cameo"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cameo,
                  "Finds the people in video and composites on them", plugin_init, CAMEO_VERSION,
                  "MIT/X11", "Cameo", CAMEO_ORIGIN)
