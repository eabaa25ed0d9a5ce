"""A base for tests that make videos of the astronaut, and look at the pictures that come out."""
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from tests.scripts import ScriptTest

# Parts of the astronaut picture: left, top, right, bottom.
Box = tuple[int, int, int, int]
FACE = (190, 85, 260, 160)
FLAG = (10, 20, 90, 180)


@dataclass
class Video:
    """The caps of decoded 4:2:0 video, and its luma."""
    caps: str
    width: int
    height: int
    frames: list[bytes]

    def rows(self, box: Box) -> list[bytes]:
        left, top, right, bottom = box
        stride = (self.width + 3) // 4 * 4
        return [self.frames[-1][y * stride + left:y * stride + right] for y in range(top, bottom)]

    def mean(self, box: Box) -> float:
        return statistics.fmean(b"".join(self.rows(box)))

    def detail(self, box: Box) -> int:
        return sum((a - b) ** 2 for row in self.rows(box) for a, b in zip(row, row[2:]))

    def texture(self, box: Box) -> int:
        """How many pixels differ clearly from their neighbours. Large flat blocks have few."""
        return sum(abs(a - b) > 3 for row in self.rows(box) for a, b in zip(row, row[1:]))


class VideoTest(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        self.build = self.path_from("CAMEO_BUILD_DIR")
        self.picture = self.home / "astronaut.png"
        self.picture.symlink_to(self.path_from("CAMEO_TEST_ASTRONAUT"))
        self.environment.update(CAMEO_BUILD_DIR=str(self.build), CAMEO_SKIP_PACKAGES="1",
                                CAMEO_MODEL_DIR=str(self.path_from("CAMEO_MODEL_DIR")))

    def launch(self, pipeline: str) -> str:
        return self.expect(0, "gst-launch-1.0", "-v", *pipeline.split())

    @staticmethod
    def astronaut(frames: int) -> str:
        return (f"filesrc location=../astronaut.png ! pngdec ! imagefreeze num-buffers={frames} "
                "! video/x-raw,framerate=30/1 ! videoconvert")

    def make_video(self, steps: str = "identity", frames: int = 5, rest: str = "") -> Path:
        self.launch(f"{self.astronaut(frames)} ! {steps} ! videoconvert ! video/x-raw,format=I420 "
                    f"! matroskamux name=muxer ! filesink location=../in.mkv {rest}")
        return self.home / "in.mkv"

    def decode(self, path: Path) -> Video:
        link = self.home / "to-decode"
        link.unlink(missing_ok=True)
        link.symlink_to(path)
        log = self.launch("filesrc location=../to-decode ! decodebin ! videoconvert "
                          "! video/x-raw,format=I420 ! multifilesink location=../frame-%05d")
        caps = "\n".join(line for line in log.splitlines() if "caps = " in line)
        width, height = re.findall(r"width=\(int\)(\d+), height=\(int\)(\d+)", caps)[-1]
        files = sorted(self.home.glob("frame-*"))
        frames = [file.read_bytes() for file in files]
        for file in files:
            file.unlink()
        return Video(caps, int(width), int(height), frames)

    def assert_blurred(self, path: Path) -> Video:
        before, after = self.decode(self.picture), self.decode(path)
        self.assertLess(after.detail(FLAG), 0.25 * before.detail(FLAG))
        self.assertGreater(after.detail(FLAG), 0)
        self.assertAlmostEqual(after.detail(FACE) / before.detail(FACE), 1, delta=0.25)
        return after
