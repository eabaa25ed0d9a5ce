"""A private X server, and what a user does to a window on it."""
import ctypes
import os
import subprocess
from ctypes import POINTER, byref, c_char_p, c_int, c_long, c_uint, c_ulong, c_void_p

Z_PIXMAP = 2
CLIENT_MESSAGE = 33

xlib = ctypes.CDLL("libX11.so.6")
xlib.XOpenDisplay.restype = c_void_p
xlib.XDefaultRootWindow.restype = c_ulong
xlib.XInternAtom.restype = c_ulong


class Image(ctypes.Structure):
    """The start of Xlib's XImage."""
    _fields_ = [("width", c_int), ("height", c_int), ("xoffset", c_int), ("format", c_int),
                ("data", c_void_p)]


class ClientMessage(ctypes.Structure):
    """Xlib's XClientMessageEvent, with room for any XEvent."""
    _fields_ = [("type", c_int), ("serial", c_ulong), ("send_event", c_int), ("display", c_void_p),
                ("window", c_ulong), ("message_type", c_ulong), ("format", c_int),
                ("data", c_long * 24)]


class Screen:
    """Xvfb without a window manager, so a window stays in the top left corner."""

    def __init__(self) -> None:
        reader, writer = os.pipe()
        self.server = subprocess.Popen(
            ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1024x768x24", "-nolisten", "tcp"],
            pass_fds=[writer], stderr=subprocess.DEVNULL)
        os.close(writer)
        with open(reader) as numbers:
            self.name = ":" + numbers.readline().strip()
        self.display = c_void_p(xlib.XOpenDisplay(self.name.encode()))
        if not self.display:
            self.server.kill()
            raise RuntimeError("Xvfb did not start")
        self.root = c_ulong(xlib.XDefaultRootWindow(self.display))

    def stop(self) -> None:
        xlib.XCloseDisplay(self.display)
        self.server.terminate()
        self.server.wait()

    def windows(self) -> list[int]:
        children, count = POINTER(c_ulong)(), c_uint()
        xlib.XQueryTree(self.display, self.root, byref(c_ulong()), byref(c_ulong()),
                        byref(children), byref(count))
        found = [children[i] for i in range(count.value)]
        xlib.XFree(children)
        return found

    def shoot(self, width: int, height: int) -> bytes:
        """The screen's top left corner, as BGRx."""
        xlib.XGetImage.restype = POINTER(Image)
        image = xlib.XGetImage(self.display, self.root, 0, 0, width, height, c_ulong(-1), Z_PIXMAP)
        pixels = ctypes.string_at(image.contents.data, 4 * width * height)
        xlib.XDestroyImage(image)
        return pixels

    def resize(self, window: int, width: int, height: int) -> None:
        xlib.XResizeWindow(self.display, c_ulong(window), width, height)
        xlib.XSync(self.display, False)

    def press_close(self, window: int) -> None:
        message = ClientMessage(type=CLIENT_MESSAGE, window=window, format=32,
                                message_type=self.atom(b"WM_PROTOCOLS"))
        message.data[0] = self.atom(b"WM_DELETE_WINDOW")
        xlib.XSendEvent(self.display, c_ulong(window), False, c_long(0), byref(message))
        xlib.XSync(self.display, False)

    def atom(self, name: bytes) -> int:
        return int(xlib.XInternAtom(self.display, c_char_p(name), False))
