"""Runs pipelines/vulkan-viewer under Xvfb, and compares its window with what the CPU computes."""
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.outcomes import VALIDATION_MESSAGE
from tests.pipelines.x11 import Screen
from tests.scripts import ScriptTest

# Neither square nor of the model's shape, so that swapped or stretched axes show.
WIDTH, HEIGHT = 480, 360
ASTRONAUT = "filesrc location=../astronaut.png ! pngdec ! videocrop right=32 bottom=152"
# Rounding of the mask, of the blend, and of the two back ends' sums.
TOLERANCE = 3


@dataclass
class Picture:
    """BGRx, with x at 0."""
    width: int
    height: int
    pixels: bytes

    def framed(self, width: int, height: int) -> "Picture":
        """In the middle of a black picture of that size."""
        side, top = bytes(2 * (width - self.width)), bytes(2 * width * (height - self.height))
        stride = 4 * self.width
        rows = (side + self.pixels[y * stride:(y + 1) * stride] + side for y in range(self.height))
        return Picture(width, height, top + b"".join(rows) + top)

    def difference(self, pixels: bytes) -> int:
        return max(abs(a - b) for c in range(3) for a, b in zip(self.pixels[c::4], pixels[c::4]))


def tinted(bgra: Picture, mask: Picture) -> Picture:
    """People as they are, and the rest at a quarter of its brightness with 40% of blue."""
    pixels = bytearray(len(bgra.pixels))
    for c, tint in enumerate((102, 0, 0)):
        pixels[c::4] = bytes(round((share * code + (255 - share) * (code / 4 + tint)) / 255)
                             for code, share in zip(bgra.pixels[c::4], mask.pixels[1::4]))
    return Picture(bgra.width, bgra.height, bytes(pixels))


class ViewerTest(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        build = self.path_from("CAMEO_BUILD_DIR")
        self.program = build / "pipelines" / "vulkan-viewer" / "vulkan-viewer"
        if not self.program.exists():
            self.skipTest("vulkan-viewer is built only with GStreamer's Vulkan library and xcb")
        (self.home / "astronaut.png").symlink_to(self.path_from("CAMEO_TEST_ASTRONAUT"))
        self.screen = Screen()
        self.addCleanup(self.screen.stop)
        self.log = self.home / "log"
        self.use_built_plugin()
        self.environment["DISPLAY"] = self.screen.name

    def last_frame(self, source: str, steps: str) -> Picture:
        pipeline = (f"{source} ! videoconvert ! video/x-raw,format=BGRA ! {steps} "
                    "! video/x-raw,format=BGRA ! filesink location=frames")
        self.expect(0, "gst-launch-1.0", "-q", *pipeline.split())
        return Picture(WIDTH, HEIGHT, (self.folder / "frames").read_bytes()[-4 * WIDTH * HEIGHT:])

    def expectation(self, source: str) -> Picture:
        mask = self.last_frame(source, "cameosegment backend=cpu zoom=false smoothing=0 "
                               "! cameocomposite backend=cpu mode=mask refine=false")
        self.assertAlmostEqual(sum(mask.pixels[1::4]) / (255 * WIDTH * HEIGHT), 0.4, delta=0.2)
        return tinted(self.last_frame(source, "identity"), mask)

    def start(self, source: str) -> None:
        with self.log.open("w") as output:
            self.viewer = subprocess.Popen([self.program, source], cwd=self.folder,
                                           env=self.environment, stdout=output, stderr=output)
        self.addCleanup(self.viewer.wait)
        self.addCleanup(self.viewer.kill)
        self.wait_until(lambda: bool(self.screen.windows()), lambda: "No window appeared")
        [self.window] = self.screen.windows()

    def wait_until(self, condition: Callable[[], bool], complaint: Callable[[], str]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            if self.viewer.poll() is not None or time.monotonic() > deadline:
                self.fail(f"{complaint()}\n{self.log.read_text()}")
            time.sleep(0.1)

    def assert_shows(self, expected: Picture) -> None:
        def difference() -> int:
            return expected.difference(self.screen.shoot(expected.width, expected.height))
        self.wait_until(lambda: difference() <= TOLERANCE,
                        lambda: f"The window is off by up to {difference()}")

    def resize_to(self, expected: Picture) -> None:
        self.screen.resize(self.window, expected.width, expected.height)
        self.assert_shows(expected)

    def close(self) -> str:
        self.screen.press_close(self.window)
        status, log = self.viewer.wait(timeout=120), self.log.read_text()
        self.assertEqual(status, 0, log)
        while self.window in self.screen.windows():  # The server has yet to notice the exit.
            time.sleep(0.01)
        self.assertNotRegex(log, VALIDATION_MESSAGE)
        self.assertEqual(re.findall(r"(?m)^(\w+): .*readback-bytes=\(guint64\)(\d+)", log),
                         [("import", "0"), ("segment", "0")], log)
        return log

    def test_draws_the_astronaut_and_her_mask_at_each_size_on_each_driver(self) -> None:
        expected = self.expectation(ASTRONAUT)
        for driver in self.environment.get("VK_ICD_FILENAMES", "").split(":"):
            if driver:
                self.environment["VK_ICD_FILENAMES"] = driver
            self.start(ASTRONAUT)
            self.resize_to(expected)
            self.resize_to(expected.framed(WIDTH + 200, HEIGHT))
            self.resize_to(expected.framed(WIDTH, HEIGHT + 100))
            self.assertIn("copied=(guint64)0", self.close())

    def test_follows_a_video_while_it_is_resized(self) -> None:
        still = f"{ASTRONAUT} ! imagefreeze num-buffers=8 ! video/x-raw,framerate=30/1"
        source = (f"{still} ! parts. {still} ! videoflip video-direction=horiz ! parts. "
                  "concat name=parts")
        expected = self.expectation(source)
        self.start(source)
        for step in range(20):
            self.screen.resize(self.window, 1 + 40 * step, 700 - 30 * step)
            time.sleep(0.05)
        self.resize_to(expected)
        self.close()

    def test_closes_while_a_live_source_runs(self) -> None:
        self.start("videotestsrc is-live=true pattern=white ! video/x-raw,width=160,height=90")
        self.wait_until(lambda: self.screen.shoot(1, 1)[0] > 128, lambda: "Nothing was drawn")
        self.close()

    def test_says_what_is_wrong(self) -> None:
        self.assertIn("Usage:", self.expect(2, self.program))
        self.assertIn("nosuchsrc", self.expect(1, self.program, "nosuchsrc"))
        self.assertIn("vulkan-viewer: ", self.expect(1, self.program, "filesrc location=absent"))
        del self.environment["DISPLAY"]
        self.assertIn("Check DISPLAY", self.expect(1, self.program, "videotestsrc"))
