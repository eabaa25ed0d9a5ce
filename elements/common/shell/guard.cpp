#include "elements/common/shell/guard.h"

#include <new>

#include "kernels/core/error.h"

namespace cameo {
namespace {

void post(GstElement* element, Fault fault, const char* message) {
  const auto [domain, code] = [&]() -> std::pair<GQuark, int> {
    switch (fault) {
      case Fault::not_found:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND};
      case Fault::model:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ};
      case Fault::frame:
        return {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT};
      case Fault::settings:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS};
      case Fault::output:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE};
      case Fault::memory:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT};
      case Fault::device:
        return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED};
      case Fault::internal:
        break;
    }
    return {GST_CORE_ERROR, GST_CORE_ERROR_FAILED};
  }();
  // File and tensor names may be in any encoding.
  gst_element_message_full(element, GST_MESSAGE_ERROR, domain, code, g_utf8_make_valid(message, -1),
                           nullptr, __FILE__, GST_FUNCTION, __LINE__);
}

}  // namespace

void post_current_exception(GstElement* element) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    post(element, error.fault(), error.what());
  } catch (const std::bad_alloc&) {
    post(element, Fault::memory, "Out of memory. Free some, or use smaller frames or models.");
  } catch (const std::exception& error) {
    post(element, Fault::internal, error.what());
  } catch (...) {
    post(element, Fault::internal, "Bug in Cameo: an unknown exception. Please report it.");
  }
}

}  // namespace cameo
