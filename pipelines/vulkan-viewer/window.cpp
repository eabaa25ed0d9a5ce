#include "window.h"

#include <glib.h>

#include <cstring>
#include <stdexcept>

Window::Window(const char* title, uint16_t width, uint16_t height)
    : connection_(xcb_connect(nullptr, nullptr), xcb_disconnect) {
  xcb_connection_t* x = connection();
  if (xcb_connection_has_error(x) != 0) {
    throw std::runtime_error("No X11 display can be opened. Check DISPLAY.");
  }
  const xcb_screen_t* screen = xcb_setup_roots_iterator(xcb_get_setup(x)).data;
  const uint32_t events = XCB_EVENT_MASK_EXPOSURE | XCB_EVENT_MASK_STRUCTURE_NOTIFY;
  id_ = xcb_generate_id(x);
  xcb_create_window(x, XCB_COPY_FROM_PARENT, id_, screen->root, 0, 0, width, height, 0,
                    XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, XCB_CW_EVENT_MASK, &events);
  xcb_change_property(x, XCB_PROP_MODE_REPLACE, id_, XCB_ATOM_WM_NAME, XCB_ATOM_STRING, 8,
                      std::strlen(title), title);
  close_request_ = atom("WM_DELETE_WINDOW");
  xcb_change_property(x, XCB_PROP_MODE_REPLACE, id_, atom("WM_PROTOCOLS"), XCB_ATOM_ATOM, 32, 1,
                      &close_request_);
  xcb_map_window(x, id_);
  xcb_flush(x);
}

Window::Events Window::poll() {
  Events events;
  while (g_autofree xcb_generic_event_t* event = xcb_poll_for_event(connection())) {
    const int type = event->response_type & 0x7f;
    if (type == XCB_EXPOSE || type == XCB_CONFIGURE_NOTIFY) events.damaged = true;
    if (type == XCB_CLIENT_MESSAGE &&
        reinterpret_cast<xcb_client_message_event_t*>(event)->data.data32[0] == close_request_) {
      events.closed = true;
    }
  }
  if (xcb_connection_has_error(connection()) != 0) events.closed = true;
  return events;
}

xcb_atom_t Window::atom(const char* name) const {
  g_autofree xcb_intern_atom_reply_t* reply = xcb_intern_atom_reply(
      connection(), xcb_intern_atom(connection(), 0, std::strlen(name), name), nullptr);
  if (reply == nullptr) throw std::runtime_error("The X11 display does not answer");
  return reply->atom;
}
