"""Cameo in a program that has loaded other libraries first."""
from tests.scripts import ScriptTest

START = """
import gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)

def run(element):
    pipeline = Gst.parse_launch(f"videotestsrc num-buffers=1 ! {element} ! fakesink")
    pipeline.set_state(Gst.State.PLAYING)
    message = pipeline.get_bus().timed_pop_filtered(
        Gst.CLOCK_TIME_NONE, Gst.MessageType.ERROR | Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)
    return message
"""


class HostProgram(ScriptTest):
    def setUp(self):
        super().setUp()
        self.use_built_plugin()

    def python(self, program):
        return self.expect(0, "/usr/bin/python3", "-c", program)

    def test_errors_reach_the_bus_whichever_unwinder_came_first(self):
        # Importing cv2 or any other module in C++ loads libstdc++, and libgcc_s with it.
        for first in ("libstdc++.so.6", "libunwind.so.8"):
            output = self.python(f"import ctypes; ctypes.CDLL('{first}'){START}"
                                 "print(run('cameosegment model=/nope').parse_error()[0].message)")
            self.assertIn("/nope", output)

    def test_the_library_takes_no_unwinder_from_its_host(self):
        library = self.path_from("CAMEO_BUILD_DIR") / "lib" / "libgstcameo-1.0.so"
        self.assertNotRegex(self.expect(0, "nm", "--dynamic", library), "_Unwind_|__cxa_throw")

    def test_cameo_cpu_leaves_other_users_of_highway_alone(self):
        self.environment["CAMEO_CPU"] = "EMU128"
        output = self.python(f"""{START}
import ctypes
targets = ctypes.CDLL("libhwy.so.1")._ZN3hwy16SupportedTargetsEv
targets.restype = ctypes.c_int64
before = targets()
assert run("cameocheck backend=cpu").type == Gst.MessageType.EOS
print("unchanged:", targets() == before)
""")
        self.assertIn("unchanged: True", output)
