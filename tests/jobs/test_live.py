"""`cameo live`, with stand-ins for the camera and the window. tests/guest/ has a real driver."""
import os
import signal
import subprocess
import time

from tests.jobs.base import JobTest

CAMERA = "videotestsrc is-live=true pattern=white ! capsfilter caps=video/x-raw,width=64,height=48"
FRAME = 64 * 48


class Live(JobTest):
    def setUp(self):
        super().setUp()
        self.environment.update(
            CAMEO_DEMO_SOURCE=CAMERA,
            CAMEO_DEMO_SINK="videoconvert ! video/x-raw,format=I420,colorimetry=bt601 "
                            "! filesink buffer-mode=2 location=screen")

    def start(self, *arguments):
        log = (self.folder / "log").open("w")
        self.addCleanup(log.close)
        self.live = subprocess.Popen([self.cameo, "live", *arguments], cwd=self.folder, stderr=log,
                                     env=self.environment, stdin=subprocess.PIPE, bufsize=0)
        self.addCleanup(self.live.communicate)
        self.addCleanup(self.live.kill)

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for(self, holds):
        deadline = time.monotonic() + 120
        while not holds():
            self.assertIsNone(self.live.poll(), self.log())
            self.assertLess(time.monotonic(), deadline, self.log())
            time.sleep(0.02)

    def shows(self, luma):
        screen = self.folder / "screen"
        frames = screen.read_bytes() if screen.exists() else b""
        return len(frames) >= 1.5 * FRAME and abs(frames[-FRAME * 3 // 2 + FRAME // 2] - luma) < 3

    def stop(self):
        self.live.send_signal(signal.SIGINT)
        self.assertEqual(self.live.wait(timeout=120), 0, self.log())

    def test_takes_changes_while_it_runs_and_survives_wrong_ones(self):
        self.start("mode=color", "color=0xff000000")
        self.wait_for(lambda: self.shows(16))
        self.live.stdin.write(b"mode=sharp\nnonsense\n\nmodel=general\nshot=close\n"
                              b" color = 0xff808080 \r\n")
        self.wait_for(lambda: self.shows(126))
        for cause in ("one of blur", "no PROPERTY=VALUE", "cannot change while", "follow=group"):
            self.assertIn(cause, self.log())
        self.live.stdin.write(b"bypass=true\n")
        self.wait_for(lambda: self.shows(235))
        self.stop()

    def test_shows_black_while_the_camera_is_away_and_then_goes_on(self):
        # The camera is a file, which each frame is read from anew. It comes back at another size.
        def plug_in(colour, size):
            self.ffmpeg(f"-f lavfi -i color={colour}:s={size} -frames:v 1 new.png")
            os.rename(self.folder / "new.png", self.folder / "camera.png")

        self.environment["CAMEO_DEMO_SOURCE"] = (
            "multifilesrc location=camera.png caps=image/png,framerate=30/1 ! pngdec "
            "! identity sync=true")
        plug_in("white", "64x48")
        self.start("bypass=true")
        self.wait_for(lambda: self.shows(235))
        for colour, size, luma in (("0x808080", "128x96", 126), ("white", "64x48", 235)):
            (self.folder / "not a picture").write_text("unplugged" * 100)
            os.rename(self.folder / "not a picture", self.folder / "camera.png")
            self.wait_for(lambda: self.shows(16))
            plug_in(colour, size)
            self.wait_for(lambda: self.shows(luma))
        self.stop()
        self.assertEqual(self.log().count("the camera is back"), 2)
        self.assertEqual((self.folder / "screen").stat().st_size % (FRAME * 3 // 2), 0)

    def test_takes_the_smooth_mode_that_is_nearest_to_the_size(self):
        modes = ";".join(f"video/x-raw,format={form},width={width},height={height},framerate={rate}"
                         for form, width, height, rate in (
                             ("GRAY8", 1280, 720, "30/1"), ("YUY2", 1920, 1080, "5/1"),
                             ("YUY2", 1280, 720, "10/1"), ("YUY2", 960, 540, "{60/1,30/1,15/1}"),
                             ("YUY2", 320, 240, "30/1")))
        self.environment["CAMEO_DEMO_SOURCE"] = (
            f'videotestsrc num-buffers=2 ! capsfilter caps="{modes}"')
        self.assertIn("960x540 at 30", self.expect(0, self.cameo, "live"))
        self.assertIn("320x240 at 30", self.expect(0, self.cameo, "live", "--size", "352x288"))

    def test_gives_a_virtual_camera_limited_range_yuy2(self):
        self.ffmpeg("-f lavfi -i color=white:s=64x48 -frames:v 3 -pix_fmt yuvj422p camera.mjpeg")
        self.environment.update(
            CAMEO_DEMO_SOURCE="filesrc location=camera.mjpeg ! jpegparse",
            CAMEO_DEMO_SINK="filesink location=screen")
        self.expect(0, self.cameo, "live", "--output", "loopback")
        self.assert_near((self.folder / "screen").read_bytes(), bytes([235, 128]) * FRAME * 3, 1.5)

    def test_names_what_is_missing(self):
        self.assertIn("such as 1280x720", self.expect(2, self.cameo, "live", "--size", "big"))
        del self.environment["CAMEO_DEMO_SINK"]
        (self.folder / "plain").touch()
        self.assertIn("modprobe v4l2loopback", self.expect(1, self.cameo, "live", "-o", "plain"))
        self.environment["CAMEO_DEMO_SINK"] = "fakesink"
        del self.environment["CAMEO_DEMO_SOURCE"]
        self.assertIn("no camera at absent", self.expect(1, self.cameo, "live", "-c", "absent"))
        self.assertIn("plain", self.expect(1, self.cameo, "live", "-c", "plain"))
