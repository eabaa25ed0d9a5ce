// The plugin's debug category: GST_DEBUG=cameo:5.
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(cameo_debug);
#undef GST_CAT_DEFAULT
#define GST_CAT_DEFAULT cameo_debug
