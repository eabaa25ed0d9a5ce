#include "tests/elements/soak/side_branch.h"

#include <gtest/gtest.h>

namespace cameo::test {
namespace {

// The tee keeps the source from failing when its pad goes, and the pace from taking a whole core.
constexpr const char* kInput =
    "videotestsrc pattern=ball ! video/x-raw,format=I420,width=64,height=48 ! "
    "identity sleep-time=2000 ! tee allow-not-linked=true ! identity";
constexpr const char* kOutput = "queue ! fakesink sync=false async=false enable-last-sample=false";

}  // namespace

SideBranch::SideBranch(Pipeline& pipeline, const char* element, const char* pad)
    : pipeline_(GST_BIN(pipeline.get())),
      element_(pipeline.element(element)),
      pad_(gst_element_request_pad_simple(element_, pad)) {
  if (!pad_) throw std::runtime_error(std::string("There is no pad ") + pad);
  const bool input = GST_PAD_IS_SINK(pad_.get());
  branch_ = gst_parse_bin_from_description(input ? kInput : kOutput, TRUE, nullptr);
  gst_bin_add(pipeline_, branch_);
  const Owned<GstPad> end(gst_element_get_static_pad(branch_, input ? "src" : "sink"));
  if (input) {
    EXPECT_EQ(gst_pad_link(end.get(), pad_.get()), GST_PAD_LINK_OK);
    gst_element_sync_state_with_parent(branch_);
  } else {
    gst_element_sync_state_with_parent(branch_);
    EXPECT_EQ(gst_pad_link(pad_.get(), end.get()), GST_PAD_LINK_OK);
  }
}

SideBranch::~SideBranch() {
  gst_element_release_request_pad(element_, pad_.get());
  gst_element_set_locked_state(branch_, TRUE);
  gst_element_set_state(branch_, GST_STATE_NULL);
  gst_bin_remove(pipeline_, branch_);
}

}  // namespace cameo::test
