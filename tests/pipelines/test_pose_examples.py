"""Runs the examples of poses on a short video of the astronaut."""
import json
import re

from tests.scripts import ROOT, ScriptTest

PIPELINES = ROOT / "pipelines"
VIDEO = "an astronaut.mkv"
FRAMES = 3
SIDE = 512
NOSE = (226, 129)  # Where the models on TFLite find it.
# Runs the script with another element before its sink.
WITH_ELEMENT = """
import runpy, sys, gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst
element, parse = sys.argv.pop(), Gst.parse_launch
Gst.parse_launch = lambda text: parse(text.replace("! appsink", f"! {element} ! appsink"))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class PoseExamples(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_built_plugin()
        library = str(self.path_from("CAMEO_BUILD_DIR") / "lib")
        self.environment.update(GI_TYPELIB_PATH=library, LD_LIBRARY_PATH=library)
        (self.folder / "astronaut.png").symlink_to(self.path_from("CAMEO_TEST_ASTRONAUT"))
        self.make_video(SIDE)

    def launch(self, pipeline: str, *more: str) -> None:
        self.expect(0, "gst-launch-1.0", "-q", *pipeline.split(), *more)

    def make_video(self, side: int) -> None:
        self.launch(f"filesrc location=astronaut.png ! pngdec ! imagefreeze num-buffers={FRAMES} "
                    "! videoconvert ! videoscale "
                    f"! video/x-raw,format=I420,width={side},height={side},framerate=25/1 "
                    "! matroskamux ! filesink", f"location={VIDEO}")

    def count_colours(self, name: str) -> list[int]:
        """Returns how many pixels of each frame have the colour of a right limb."""
        self.launch("filesrc", f"location={name}", *(
            f"! decodebin ! videoconvert ! videoscale ! video/x-raw,format=RGB,width={SIDE},"
            f"height={SIDE} ! filesink location=frames.rgb").split())
        codes = (self.folder / "frames.rgb").read_bytes()
        size = 3 * SIDE * SIDE
        frames = (codes[start:start + size] for start in range(0, len(codes), size))
        return [sum(green > red + 80 and blue > red + 80
                    for red, green, blue in zip(frame[::3], frame[1::3], frame[2::3]))
                for frame in frames]

    def assert_nose(self, x: float, y: float) -> None:
        self.assertAlmostEqual(x * SIDE, NOSE[0], delta=5)
        self.assertAlmostEqual(y * SIDE, NOSE[1], delta=5)

    def test_skeleton_is_drawn_on_every_frame_of_a_video_with_odd_sides(self) -> None:
        self.make_video(SIDE - 1)
        self.expect(0, PIPELINES / "skeleton", VIDEO, "a skeleton.mp4")
        counts = self.count_colours("a skeleton.mp4")
        self.assertEqual(len(counts), FRAMES)
        self.assertGreater(min(counts), max(self.count_colours(VIDEO)) + 200)

    def test_landmarks_go_to_json(self) -> None:
        self.expect(0, PIPELINES / "landmarks-to-json", VIDEO, "the poses.jsonl")
        text = (self.folder / "the poses.jsonl").read_text()
        lines = [json.loads(line) for line in text.splitlines()]
        self.assertEqual([line["pts"] for line in lines], [0, 40_000_000, 80_000_000])
        for line in lines:
            self.assertEqual(len(line["poses"]), 1)
            self.assert_nose(*line["poses"][0]["landmarks"][0][:2])

    def test_python_reads_landmarks_through_introspection(self) -> None:
        output = self.expect(0, PIPELINES / "read_landmarks.py", VIDEO)
        noses = re.findall(r"person 0 \(score (\S+)\) has the nose at (\S+), (\S+)", output)
        self.assertEqual(len(noses), FRAMES)
        for score, x, y in noses:
            self.assertGreater(float(score), 0.9)
            self.assert_nose(float(x), float(y))

    def test_python_passes_over_frames_that_have_lost_their_poses(self) -> None:
        # A mixer drops them in every version of GStreamer, and videocrop before 1.28.
        self.environment["G_DEBUG"] = "fatal-criticals"
        output = self.expect(0, "/usr/bin/python3", "-c", WITH_ELEMENT,
                             PIPELINES / "read_landmarks.py", VIDEO,
                             "videocrop left=16 ! compositor")
        self.assertEqual(output, "")

    def test_a_missing_video_is_named(self) -> None:
        for name, *output in (("skeleton", "out.mp4"), ("landmarks-to-json", "out.jsonl"),
                              ("read_landmarks.py",)):
            status = 1 if name.endswith(".py") else 255
            printed = self.expect(status, PIPELINES / name, "absent.mp4", *output)
            self.assertIn("absent.mp4", printed)
