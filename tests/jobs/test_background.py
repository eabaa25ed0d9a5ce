"""A video or an animated picture as the compositor's `background`."""
from tests.jobs.base import JobTest

# Frame N is a flat gray of this luma, in full range.
COUNTER = "-f lavfi -i \"color=s=64x48:r={},format=gray,geq=20+N*20\""


class Loop(JobTest):
    def numbers(self, background, frames, rate=30, source=""):
        """Which of the background's frames each frame shows."""
        self.printed = self.expect(
            0, "gst-launch-1.0", "videotestsrc", f"num-buffers={frames}", *source.split(), "!",
            f"video/x-raw,format=RGB,width=64,height=48,framerate={rate}/1", "!", "cameocomposite",
            "mode=replace", f"background={background}", "stall-timeout=60000", "qos=false", "!",
            "filesink", "location=frames")
        reds = (self.folder / "frames").read_bytes()[::64 * 48 * 3]
        return [round(red / 20) - 1 for red in reds]

    def test_shows_every_frame_once_in_every_lap(self):
        # Matroska rounds its times, and this MP4 has its index last and sound that is longer.
        for name, more in (("a.mkv", ""), ("a.webm", ""), ("a.ts", ""),
                           ("a.mp4", "-f lavfi -i sine=d=1")):
            self.ffmpeg(f"-t 0.22 {COUNTER.format(30)} {more} -pix_fmt yuv420p {name}")
            laps = 60 if name == "a.mkv" else 4
            self.assertEqual(self.numbers(name, 7 * laps), list(range(7)) * laps, name)

    def test_loops_evenly_when_the_sound_starts_before_the_picture(self):
        self.ffmpeg(f"-t 0.4 {COUNTER.format(25)} -f lavfi -i sine=d=0.4 -pix_fmt yuv420p -c:a aac "
                    "a.mkv")
        self.assertEqual(self.numbers("a.mkv", 40, 25), list(range(10)) * 4)

    def test_plays_at_its_own_rate(self):
        self.ffmpeg(f"{COUNTER.format(60)} -frames:v 10 -pix_fmt yuv420p fast.mkv")
        self.assertEqual(self.numbers("fast.mkv", 15), [0, 2, 4, 6, 8] * 3)
        for name in ("slow.gif", "slow.webp"):
            self.ffmpeg(f"{COUNTER.format(10)} -frames:v 3 {name}")
            self.assertEqual(self.numbers(name, 18, 20), [0, 0, 1, 1, 2, 2] * 3, name)

    def test_builds_a_gifs_frames_from_their_parts_as_ffmpeg_does(self):
        box = "color=c=blue@{}:s=64x48:r=10,format=rgba[a];color=red:s=9x9:r=10[b];[a][b]overlay=" \
              "x=n*7:y=n*5:format=auto,trim=end_frame=5,split[c][d];[c]palettegen[p];" \
              "[d][p]paletteuse"
        for opacity in (1, 0):
            self.ffmpeg(f"-filter_complex '{box.format(opacity)}' parts.gif")
            self.numbers("parts.gif", 10, 10)
            self.assertEqual((self.folder / "frames").read_bytes(), 2 * self.pixels(
                "parts.gif", "rgb24", "format=gbrap,premultiply=inplace=1"), opacity)

    def test_plays_behind_a_live_stream(self):
        self.ffmpeg(f"{COUNTER.format(10)} -frames:v 4 -pix_fmt yuv420p a.mp4")
        numbers = self.numbers("a.mp4", 40, 10, "is-live=true")
        steps = [(after - before) % 4 for before, after in zip(numbers, numbers[1:])]
        self.assertLessEqual(set(steps), {0, 1})
        self.assertGreater(sum(steps), 4)

    def test_is_upright(self):
        self.ffmpeg("-f lavfi -i color=white:s=48x32:d=0.2,pad=48:64:0:0 -pix_fmt yuv420p a.mp4")
        self.ffmpeg("-i a.mp4 -c copy -metadata:s:v rotate=90 turned.mp4")
        self.numbers("turned.mp4", 9)
        self.assert_near((self.folder / "frames").read_bytes()[-64 * 48 * 3:],
                         self.pixels("turned.mp4", "rgb24", "trim=end_frame=1"), 3)

    def test_says_that_an_animated_png_or_raw_motion_jpeg_stands_still(self):
        for name, container, kind in (("a.png", "apng", "an animated PNG"),
                                      ("a.MJPG", "mjpeg", "raw Motion JPEG")):
            self.ffmpeg(f"{COUNTER.format(30)} -frames:v 3 -f {container} {name}")
            self.assertEqual(self.numbers(name, 4), [0] * 4)
            self.assertIn(kind, self.printed)
            self.assertIn("Convert it to GIF or WebM", self.printed)
