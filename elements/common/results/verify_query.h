// Lets cameosegment ask which frames a cameocheck after it wants to verify.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <numeric>

#include "lib/ref.h"

namespace cameo {

inline constexpr const char* kVerifyQuery = "cameo-verify";

// Returns the greatest common divisor of the intervals that the checkers after `source` want, or 0.
inline uint32_t ask_verify_interval(GstPad* source) {
  const auto query = own(gst_query_new_custom(
      GST_QUERY_CUSTOM, gst_structure_new(kVerifyQuery, "interval", G_TYPE_UINT, 0U, nullptr)));
  gst_pad_peer_query(source, query.get());
  guint interval = 0;
  gst_structure_get_uint(gst_query_get_structure(query.get()), "interval", &interval);
  return interval;
}

// Adds a checker's interval to that query, and ignores any other. The checker then passes the query
// on as one that it does not know: a tee would skip its other branches after a success. When its
// interval changes, it sends a reconfigure event upstream.
inline void answer_verify_interval(GstQuery* query, uint32_t interval) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM) return;
  const GstStructure* asked = gst_query_get_structure(query);
  guint others = 0;
  if (asked == nullptr || !gst_structure_has_name(asked, kVerifyQuery) ||
      !gst_structure_get_uint(asked, "interval", &others)) {
    return;
  }
  gst_structure_set(gst_query_writable_structure(query), "interval", G_TYPE_UINT,
                    std::gcd(others, interval), nullptr);
}

}  // namespace cameo
