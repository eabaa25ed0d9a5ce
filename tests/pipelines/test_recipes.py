"""Runs the examples of docs/recipes.md on the astronaut, and looks at what comes out."""
import struct

from tests.pipelines.recipes import PIPELINES, RecipeTest
from tests.pipelines.videos import FLAG
from tests.scripts import ROOT

WALL = (330, 50)  # A place in the portrait, beside the head.


class VirtualCamera(RecipeTest):
    def run_camera(self, *properties: str) -> None:
        self.environment.update(
            CAMEO_DEMO_SOURCE=f"{self.astronaut(3)} ! video/x-raw,format=Y42B,colorimetry=1:4:0:0 "
                              "! jpegenc quality=98",
            CAMEO_DEMO_SINK="matroskamux ! filesink location=camera.mkv")
        self.expect(0, PIPELINES / "virtual-camera", "webcam", "loopback", *properties)

    def test_blurs_into_limited_range_yuy2(self) -> None:
        self.run_camera()
        video = self.assert_blurred(self.folder / "camera.mkv")
        self.assertIn("format=(string)YUY2", video.caps)
        # The portrait has both black and white.
        luma = b"".join(video.rows((0, 0, 512, 512)))
        self.assertAlmostEqual(min(luma), 16, delta=2)
        self.assertAlmostEqual(max(luma), 235, delta=3)

    def test_takes_the_compositors_properties(self) -> None:
        self.launch("videotestsrc num-buffers=1 pattern=white ! pngenc ! filesink location=wall")
        (self.folder / "wall").rename(self.folder / "a wall.png")
        self.run_camera("mode=replace", "background=a wall.png")
        self.assertAlmostEqual(self.decode(self.folder / "camera.mkv").mean(FLAG), 235, delta=2)

    def test_names_a_missing_device(self) -> None:
        self.assertIn("name the webcam", self.expect(2, PIPELINES / "virtual-camera"))
        self.environment["CAMEO_DEMO_SINK"] = "fakesink"
        self.assertIn("absent", self.expect(255, PIPELINES / "virtual-camera", "absent", "unused"))


class KeyAndFill(RecipeTest):
    FRAMES = 3
    STRIDE = 1920 // 6 * 16

    def codes(self, frames: bytes, x: int, y: int) -> list[tuple[int, int, int]]:
        """Y, Cb and Cr in each frame, at a place in the portrait. v210 has six pixels a block."""
        place = self.STRIDE * (y * 1080 // 512) + (420 + x * 1080 // 512) // 6 * 16
        self.assertEqual(len(frames), self.FRAMES * 1080 * self.STRIDE)
        words = (struct.unpack_from("<I", frames, start + place)[0]
                 for start in range(0, len(frames), 1080 * self.STRIDE))
        return [(word >> 10 & 1023, word & 1023, word >> 20 & 1023) for word in words]

    def test_gives_a_shaped_fill_and_its_key_in_step(self) -> None:
        self.launch("filesrc location=../astronaut.png ! pngdec ! videoconvert ! videoscale "
                    "! video/x-raw,format=RGB,width=1080,height=1080 "
                    "! videobox left=-420 right=-420 ! videoconvert "
                    "! video/x-raw,format=v210,colorimetry=bt709 ! filesink location=camera")
        camera = (self.folder / "camera").read_bytes() * self.FRAMES
        (self.folder / "camera").write_bytes(camera)
        self.environment.update(
            CAMEO_DEMO_SOURCE="filesrc location=camera blocksize=5529600 ! rawvideoparse "
                              "format=v210 width=1920 height=1080 framerate=25/1 interlaced=true "
                              "top-field-first=true",
            CAMEO_DEMO_SINK="filesink location=fill", CAMEO_DEMO_KEY_SINK="filesink location=key",
            GST_DEBUG_DUMP_DOT_DIR=str(self.programs))
        self.expect(0, PIPELINES / "key-and-fill", "the report.jsonl")

        fill, key = ((self.folder / name).read_bytes() for name in ("fill", "key"))
        black, white = [(64, 512, 512)] * self.FRAMES, [(940, 512, 512)] * self.FRAMES
        for nose_or_chest in ((226, 129), (140, 280)):
            self.assertEqual(self.codes(key, *nose_or_chest), white)
            self.assertEqual(self.codes(fill, *nose_or_chest), self.codes(camera, *nose_or_chest))
        self.assertNotEqual(self.codes(camera, *WALL), black)
        self.assertEqual(self.codes(key, *WALL), black)
        self.assertEqual(self.codes(fill, *WALL), black)

        [summary] = self.report()
        self.assertEqual((summary["frames"], summary["findings"]), (self.FRAMES, 0))
        [graph] = self.programs.glob("*PLAYING_PAUSED.dot")
        self.assertRegex(graph.read_text(), r"queue\w+_src_\w+ -> check_\w+_video_0_")


class Pictures(RecipeTest):
    def test_the_script_makes_the_pictures_of_the_docs(self) -> None:
        self.expect(0, ROOT / "tools" / "make-pictures", ".")
        names = [each.name for each in (ROOT / "docs" / "pictures").glob("*.jpg")]
        self.assert_holds(self.folder, names)
        self.assertEqual(len({(self.folder / name).read_bytes() for name in names}), 7)
