// Lets an element that analyses frames ask what the elements after it need.
#pragma once

#include <gst/gst.h>

namespace cameo {

struct Needs {
  // The kinds of result, as bits.
  static constexpr guint kMasks = 1;
  static constexpr guint kObjects = 2;
  static constexpr guint kPoses = 4;
  static constexpr guint kAll = kMasks | kObjects | kPoses;
  static constexpr guint kPyramid = 8;  // It is no result: an element can make its own.

  // The greatest common divisor of the intervals at which checkers verify masks, or 0.
  guint verify_interval = 0;
  gboolean thorough = FALSE;  // Every change must be searched at once, as for hiding people.
  guint uses = 0;             // The results that Cameo's elements read.
  gboolean bypassed = FALSE;  // A compositor reads none, because it is bypassed.
};

// It is cheap enough to ask for each frame, so a changed property needs no event.
Needs ask_needs(GstPad* source);

// Adds an element's needs to that query, and ignores any other. The element then passes the query
// on as one that it does not know: a tee would skip its other branches after a success.
void answer_needs(GstQuery* query, const Needs& own_needs);

// Returns whether these results would go only to a bypassed compositor.
bool are_unused(guint results, const Needs& needs, GstPad* source);

}  // namespace cameo
