#include "elements/common/results/needs_query.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <string_view>
#include <vector>

#include "elements/common/stream/pads.h"

namespace cameo {
namespace {

constexpr const char* kNeedsQuery = "cameo-needs";

Needs needs_in(const GstStructure* structure) {
  Needs needs;
  gst_structure_get(structure, "verify-interval", G_TYPE_UINT, &needs.verify_interval, "thorough",
                    G_TYPE_BOOLEAN, &needs.thorough, "uses", G_TYPE_UINT, &needs.uses, "bypassed",
                    G_TYPE_BOOLEAN, &needs.bypassed, nullptr);
  return needs;
}

// Stock elements cannot be asked. These hand buffers to a program, or draw or judge metadata.
bool may_read_results(GstElement* element) {
  static constexpr std::array<std::string_view, 4> kOutlets{"GstAppSink", "GstUnixFdSink",
                                                            "GstProxySink", "GstInterSink"};
  const std::string_view type = G_OBJECT_TYPE_NAME(element);
  if (type.starts_with("GstCameo")) return false;
  const char* given = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
  const std::string_view kind = given != nullptr ? given : "";
  const guint handoff = g_signal_lookup("handoff", G_OBJECT_TYPE(element));
  return std::ranges::count(kOutlets, type) > 0 ||
         kind.find("Analyzer") != std::string_view::npos ||
         kind.find("Visualization") != std::string_view::npos ||
         (handoff != 0 && g_signal_has_handler_pending(element, handoff, 0, FALSE));
}

bool reaches_a_reader(GstPad* source) {
  std::vector<Ref<GstPad>> sources;
  sources.emplace_back(GST_PAD(gst_object_ref(source)));
  for (std::set<GstPad*> seen; !sources.empty();) {
    const auto sink = own(gst_pad_get_peer(sources.back().get()));
    sources.pop_back();
    if (!sink || !seen.insert(sink.get()).second) continue;
    const auto parent = own(gst_pad_get_parent(sink.get()));
    if (!parent || (GST_IS_ELEMENT(parent.get()) && may_read_results(GST_ELEMENT(parent.get()))))
      return true;
    std::ranges::move(internal_links_of(sink.get()), std::back_inserter(sources));
  }
  return false;
}

}  // namespace

Needs ask_needs(GstPad* source) {
  const auto query =
      own(gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(kNeedsQuery)));
  gst_pad_peer_query(source, query.get());
  return needs_in(gst_query_get_structure(query.get()));
}

void answer_needs(GstQuery* query, const Needs& own_needs) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CUSTOM) return;
  const GstStructure* asked = gst_query_get_structure(query);
  if (asked == nullptr || !gst_structure_has_name(asked, kNeedsQuery)) return;
  const Needs others = needs_in(asked);
  gst_structure_set(gst_query_writable_structure(query), "verify-interval", G_TYPE_UINT,
                    std::gcd(others.verify_interval, own_needs.verify_interval), "thorough",
                    G_TYPE_BOOLEAN, others.thorough | own_needs.thorough, "uses", G_TYPE_UINT,
                    others.uses | own_needs.uses, "bypassed", G_TYPE_BOOLEAN,
                    others.bypassed | own_needs.bypassed, nullptr);
}

bool are_unused(guint results, const Needs& needs, GstPad* source) {
  return needs.bypassed && (needs.uses & results) == 0 && !reaches_a_reader(source);
}

}  // namespace cameo
