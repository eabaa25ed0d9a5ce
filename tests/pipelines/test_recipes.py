"""Runs the examples of docs/recipes.md on the astronaut, and looks at what comes out."""
import json
import signal
import socket
import struct
import subprocess
import time

from tests.pipelines.videos import FACE, FLAG, VideoTest
from tests.scripts import ROOT

PIPELINES = ROOT / "pipelines"
LOOPBACK = "127.0.0.1"
WALL = (330, 50)  # A place in the portrait, beside the head.
RTP = "encoding-name=H264,media=video,clock-rate=90000"


class RecipeTest(VideoTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_built_plugin()
        for name in ("CAMEO_DEMO_SOURCE", "CAMEO_DEMO_SINK", "CAMEO_DEMO_KEY_SINK"):
            self.environment.pop(name, None)

    def report(self) -> list[dict[str, object]]:
        lines = (self.folder / "the report.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]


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


class HidePeopleRtp(RecipeTest):
    def start(self, *command: str) -> "subprocess.Popen[bytes]":
        with self.log.open("a") as output:
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment,
                                       stdout=output, stderr=output)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def wait_for_port(self, appliance: "subprocess.Popen[bytes]") -> None:
        deadline = time.monotonic() + 300
        while "Setting pipeline to PLAYING" not in self.log.read_text():
            self.assertIsNone(appliance.poll(), self.log.read_text())
            self.assertLess(time.monotonic(), deadline, self.log.read_text())
            time.sleep(0.05)

    def receive(self, viewer: socket.socket, frames: int) -> None:
        """Keeps the packets, each after its length, as rtpstreamdepay takes them."""
        with (self.folder / "packets").open("wb") as packets:
            while frames > 0:
                packet = viewer.recv(65536)
                packets.write(struct.pack(">H", len(packet)) + packet)
                frames -= packet[1] >> 7  # The marker bit ends a frame.

    def test_hides_the_face_and_keeps_the_scene_over_loopback(self) -> None:
        self.log = self.home / "log"
        self.environment["LC_ALL"] = "C"
        viewer = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        viewer.bind((LOOPBACK, 0))
        viewer.settimeout(300)
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind((LOOPBACK, 0))
            port = probe.getsockname()[1]

        appliance = self.start(str(PIPELINES / "hide-people-rtp"), f"{LOOPBACK}:{port}",
                               f"{LOOPBACK}:{viewer.getsockname()[1]}", "the report.jsonl")
        self.wait_for_port(appliance)
        # Every frame is a key frame that fits a socket's buffer, so a busy machine only loses time.
        camera = self.start("gst-launch-1.0", "-q", *(
            "filesrc location=../astronaut.png ! pngdec ! videoconvert ! imagefreeze "
            "! video/x-raw,format=I420,framerate=5/1 "
            "! x264enc tune=zerolatency speed-preset=ultrafast key-int-max=1 pass=quant "
            f"quantizer=30 ! rtph264pay config-interval=-1 ! udpsink host={LOOPBACK} port={port}"
        ).split())
        self.receive(viewer, frames=4)
        camera.kill()
        appliance.send_signal(signal.SIGINT)
        self.assertEqual(appliance.wait(timeout=300), 0, self.log.read_text())
        print(self.log.read_text())

        self.launch(f"filesrc location=packets ! application/x-rtp-stream,{RTP} ! rtpstreamdepay "
                    "! rtph264depay ! video/x-h264,stream-format=byte-stream "
                    "! filesink location=received.h264")
        before, after = self.decode(self.picture), self.decode(self.folder / "received.h264")
        self.assertEqual((after.width, after.height), (512, 512))
        self.assertGreater(len(after.frames), 0)
        scenes = []
        while after.frames:
            self.assertLess(after.texture(FACE), 0.25 * before.texture(FACE))
            scenes.append(after.texture(FLAG))
            after.frames.pop()
        self.assertGreater(max(scenes), 0.6 * before.texture(FLAG))
        self.assertIs(self.report()[-1]["final"], True)
        self.assertGreaterEqual(self.report()[-1]["frames"], 4)

    def test_wants_both_ports(self) -> None:
        for ends in ((LOOPBACK, f"{LOOPBACK}:"), ("5004", "5006")):
            printed = self.expect(2, PIPELINES / "hide-people-rtp", *ends, "report.jsonl")
            self.assertIn("has no port", printed)
        self.assert_holds(self.folder, [])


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
