"""Runs pipelines/demo, and looks at the pictures that come out."""
import os
import signal
import subprocess
import time
from pathlib import Path

from tests.pipelines.videos import VideoTest
from tests.scripts import ROOT

DEMO = ROOT / "pipelines" / "demo"


class DemoTest(VideoTest):
    def interrupt(self, started: str, *arguments: str | Path) -> None:
        """Presses Ctrl-C once the demo has written to a file that matches `started`."""
        log = self.home / "log"
        with log.open("w") as output:
            demo = subprocess.Popen([DEMO, *arguments], cwd=self.folder, env=self.environment,
                                    stdout=output, stderr=output, start_new_session=True)
        try:
            deadline = time.monotonic() + 300
            while not any(file.stat().st_size > 10_000 for file in self.folder.glob(started)):
                self.assertIsNone(demo.poll(), log.read_text())
                self.assertLess(time.monotonic(), deadline, log.read_text())
                time.sleep(0.02)
            os.killpg(demo.pid, signal.SIGINT)
            self.assertEqual(demo.wait(timeout=120), 0, log.read_text())
        finally:
            if demo.poll() is None:
                os.killpg(demo.pid, signal.SIGKILL)
                demo.wait()
            print(log.read_text())


class Files(DemoTest):
    def setUp(self) -> None:
        super().setUp()
        self.output = self.folder / "blurred.mp4"

    def test_blurs_behind_the_astronaut_by_default(self) -> None:
        self.expect(0, DEMO)
        self.assert_holds(self.folder, ["blurred.mp4"])
        video = self.assert_blurred(self.output)
        self.assertEqual((video.width, video.height, len(video.frames)), (512, 512, 90))
        self.assertRegex(video.caps, r"video/x-h264.*profile=\(string\)high,")

    def test_blurs_on_either_back_end(self) -> None:
        source = self.make_video()
        for backend in ("cpu", "vulkan"):
            self.expect(0, DEMO, source, "--backend", backend, "-o", f"{backend}.mp4")
            self.assertEqual(len(self.assert_blurred(self.folder / f"{backend}.mp4").frames), 5)

    def test_takes_any_file_name(self) -> None:
        name = """-it's a "b" ! c=d, \\e (ü)"""
        self.make_video().rename(self.folder / name)
        (self.folder / f"{name} out").mkdir()
        self.expect(0, DEMO, f"--output={name} out/{name}.mp4", "--", name)
        self.assert_blurred(self.folder / f"{name} out" / f"{name}.mp4")

    def test_makes_an_odd_size_even(self) -> None:
        self.expect(0, DEMO, self.make_video("videocrop right=1 bottom=3"))
        video = self.assert_blurred(self.output)
        self.assertEqual((video.width, video.height), (510, 508))

    def test_takes_a_single_pixel(self) -> None:
        self.expect(0, DEMO, self.make_video("videocrop right=511 bottom=511"))
        self.assertEqual(len(self.decode(self.output).frames), 5)

    def test_never_overwrites_its_input(self) -> None:
        self.output.write_bytes(b"precious")
        (self.folder / "link.mp4").symlink_to(self.output)
        for name in ("blurred.mp4", "link.mp4"):
            self.assertIn("is the input", self.expect(1, DEMO, name))
        self.assertEqual(self.output.read_bytes(), b"precious")

    def test_a_failed_pipeline_keeps_the_old_output(self) -> None:
        self.output.write_bytes(b"precious")
        self.environment["CAMEO_MODEL_DIR"] = str(self.home)
        (self.home / "selfie_segmentation.tflite").write_bytes(b"damaged")
        (self.home / "selfie_segmentation_landscape.tflite").write_bytes(b"damaged")
        self.assertRegex(self.expect(1, DEMO), r"(?s)\.tflite.*was not written")
        self.assert_holds(self.folder, ["blurred.mp4"])
        self.assertEqual(self.output.read_bytes(), b"precious")

    def test_refuses_what_is_not_video(self) -> None:
        (self.home / "text").write_text("These are words.\n" * 100)
        (self.home / "empty").touch()
        self.launch("audiotestsrc num-buffers=9 ! wavenc ! filesink location=../sound")
        for name in ("text", "empty", "sound"):
            self.assertIn(f"{name} holds no video", self.expect(1, DEMO, self.home / name))
        self.assert_holds(self.folder, [])

    def test_refuses_bad_paths_and_options(self) -> None:
        self.assertIn("absent.mkv does not exist", self.expect(1, DEMO, "absent.mkv"))
        self.assertIn("not a readable file", self.expect(1, DEMO, self.home))
        self.assertIn("cannot write into", self.expect(1, DEMO, "-o", "absent/out.mp4"))
        self.assertIn("not an ordinary file", self.expect(1, DEMO, "-o", self.home))
        for arguments in (["--sharpen"], ["-b", "cuda"], ["a", "b"], ["--camera", "a"], [""]):
            self.assertIn("Usage:", self.expect(2, DEMO, *arguments))
        self.assert_holds(self.folder, [])


class Camera(DemoTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["CAMEO_DEMO_SINK"] = "matroskamux ! filesink location=screen.mkv"

    def test_blurs_a_raw_camera_until_ctrl_c(self) -> None:
        self.environment["CAMEO_DEMO_SOURCE"] = (
            "multifilesrc location=../astronaut.png caps=image/png,framerate=30/1 ! pngdec "
            "! videoconvert ! video/x-raw,format=YUY2 ! identity sync=true")
        self.interrupt("screen.mkv", "--camera")
        self.assert_blurred(self.folder / "screen.mkv")

    def test_blurs_a_jpeg_camera(self) -> None:
        self.environment["CAMEO_DEMO_SOURCE"] = (
            f"{self.astronaut(5)} ! video/x-raw,format=Y42B ! jpegenc quality=98")
        self.expect(0, DEMO, "--camera")
        self.assert_blurred(self.folder / "screen.mkv")

    def test_reports_a_missing_camera(self) -> None:
        self.environment.pop("CAMEO_DEMO_SOURCE", None)
        self.assertIn("no camera at absent", self.expect(1, DEMO, "--camera=absent"))

    def test_reports_a_file_that_is_no_camera(self) -> None:
        self.environment.pop("CAMEO_DEMO_SOURCE", None)
        (self.folder / "plain").touch()
        self.assertIn("plain", self.expect(1, DEMO, "--camera=plain"))
