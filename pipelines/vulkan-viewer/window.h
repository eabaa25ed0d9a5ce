// An X11 window.
#pragma once

#include <xcb/xcb.h>

#include <cstdint>
#include <memory>

class Window {
 public:
  Window(const char* title, uint16_t width, uint16_t height);

  struct Events {
    bool closed = false;
    bool damaged = false;  // Resized or uncovered.
  };
  // What happened since the last call. It does not wait.
  Events poll();

  xcb_connection_t* connection() const { return connection_.get(); }
  xcb_window_t id() const { return id_; }

 private:
  xcb_atom_t atom(const char* name) const;

  std::unique_ptr<xcb_connection_t, void (*)(xcb_connection_t*)> connection_;
  xcb_window_t id_ = 0;
  xcb_atom_t close_request_ = 0;
};
