"""Lip sync by flash and beep, and by reference."""
import json
import re

from tests.faults.base import H264, LOSSLESS, FaultTest, starts_of
from tests.scripts import ROOT

OFFSETS = (-500, -230, -45, 70, 133, 500)
HALF_SIZE = f"-vf scale=-2:ih/2 {H264} -c:a aac -b:a 64k"


def shifted(milliseconds):
    """A filter that makes the sound late."""
    return (f"adelay={milliseconds}:all=1" if milliseconds >= 0 else
            f"atrim=start={-milliseconds / 1000},asetpts=PTS-STARTPTS")


class SyncTest(FaultTest):
    def assert_offset(self, findings, milliseconds, accuracy, method):
        self.assertEqual([each["method"] for each in findings], [method], findings)
        self.assertAlmostEqual(findings[0]["offset-ms"], milliseconds, delta=accuracy)
        self.assertEqual(findings[0]["severity"],
                         "notice" if -40 <= milliseconds <= 60 else "error")

    def report(self, pipeline, kind):
        self.expect(0, "gst-launch-1.0", *pipeline.split())
        lines = (self.folder / "report.jsonl").read_text().splitlines()
        return starts_of([json.loads(line) for line in lines], kind)


class FlashAndBeep(SyncTest):
    def make_signal(self):
        self.ffmpeg("-f lavfi -i \"color=black:640x360:25,drawbox=c=white:t=fill:"
                    "enable='eq(mod(n,50),25)'\" -f lavfi -i \"aevalsrc='0.3*sin(2000*PI*t)*"
                    f"between(mod(t,2),1,1.04)':s=48000\" -t 10 {LOSSLESS} signal.mkv")

    def test_is_measured_through_h264_and_aac_at_half_size(self):
        self.make_signal()
        for offset in (*OFFSETS, 20):
            with self.subTest(offset):
                self.ffmpeg(f"-i signal.mkv -af {shifted(offset)},volume=0.3 {HALF_SIZE} out.mp4")
                self.assert_offset(self.findings("av-offset", "out.mp4"), offset, 5, "flash")

    def test_in_sync_has_no_finding(self):
        self.make_signal()
        self.ffmpeg(f"-i signal.mkv {HALF_SIZE} out.mp4")
        self.assertEqual(self.findings("av-offset", "out.mp4"), [])

    def test_the_recipe_makes_a_signal_that_is_in_sync(self):
        self.expect(0, ROOT / "pipelines/flash-and-beep", "signal.mkv", "8")
        log = self.ffmpeg("-i signal.mkv -vf blackdetect=d=0.1 -af silencedetect=d=0.2 -f null -")
        for name in ("black_end", "silence_end"):
            starts = [round(float(time), 3) for time in re.findall(rf"{name}: ?(\S+)", log)]
            self.assertEqual(starts[:3], [2, 4, 6])
        self.assertEqual(self.check("signal.mkv")[1][0]["findings"], [])
        self.ffmpeg(f"-i signal.mkv -af {shifted(700)} {HALF_SIZE} out.mp4")
        self.assert_offset(self.findings("av-offset", "out.mp4"), 700, 5, "flash")
        self.assertIn("exists", self.expect(1, ROOT / "pipelines/flash-and-beep", "signal.mkv"))

    def test_speech_is_no_beep(self):
        self.make_signal()
        self.make_programme("talk.mkv", "clips/book.mkv", 10)
        self.ffmpeg("-i signal.mkv -i talk.mkv -map 0:v -map 1:a -c copy out.mkv")
        self.assertEqual(self.findings("av-offset", "out.mkv"), [])


class Reference(SyncTest):
    def make_source(self, seconds=12):
        self.make_programme("source.mkv", "clips/book.mkv", seconds, "setpts=N/30/TB")

    def offsets(self, arguments, reference="source.mkv"):
        self.ffmpeg(f"-i source.mkv {arguments} out.mp4")
        return self.findings("av-offset", "--reference", reference, "out.mp4")

    def test_speech_is_measured_through_h264_and_aac_at_half_size(self):
        self.make_source()
        for offset in OFFSETS:
            with self.subTest(offset):
                self.assert_offset(self.offsets(f"-af {shifted(offset)},volume=0.25 {HALF_SIZE}"),
                                   offset, 20, "reference")
        self.assertEqual(self.offsets(HALF_SIZE), [])

    def test_tones_over_a_room(self):
        self.ffmpeg("-ss 12 -i data/clips/one-by-one-person-detection.mp4 -f lavfi -i \"aevalsrc="
                    "'0.3*sin(880*PI*t)*gt(sin(7*t)+sin(t*t),0.3)':s=44100\" -t 14 "
                    f"{LOSSLESS} source.mkv")
        for offset in (-500, 90):
            self.assert_offset(self.offsets(f"-af {shifted(offset)} {HALF_SIZE}"), offset, 20,
                               "reference")

    def test_survives_a_late_start_and_another_rate(self):
        self.make_programme("source.mkv", "clips/pose_squats.mp4", 13)
        self.assert_offset(self.offsets(f"-ss 4 -af {shifted(200)} {HALF_SIZE}"), 200, 20,
                           "reference")
        self.make_source()
        self.assert_offset(self.offsets(f"-af {shifted(200)} -vf fps=25 {H264} -c:a aac"), 200, 20,
                           "reference")

    def test_a_long_small_file_is_in_sync_with_itself(self):
        self.make_programme("part.mkv", "clips/book.mkv", 20, "setpts=N/30/TB")
        self.ffmpeg(f"-i part.mkv -vf fps=10,scale=64:36 {H264} -ar 8000 -c:a aac part.mp4")
        self.ffmpeg("-stream_loop 34 -i part.mp4 -c copy long.mp4")
        self.assertEqual(self.findings("av-offset", "--reference", "long.mp4", "long.mp4"), [])

    def test_tells_a_step_from_a_drift(self):
        self.make_source(24)
        (step,) = self.offsets("-filter_complex '[0:a]asplit[a][b];[a]atrim=end=10[c];[b]atrim="
                               "start=10,asetpts=PTS-STARTPTS,adelay=200:all=1[d];[c][d]concat="
                               f"v=0:a=1' {HALF_SIZE}")
        self.assertEqual(step["change"], "step")
        self.assertAlmostEqual(step["offset-ms"], 200, delta=20)
        # At 47,808 samples a second the sound falls behind by 4,016 ppm.
        drift = self.offsets(f"-af asetrate=47808,aresample=48000 {HALF_SIZE}")[-1]
        self.assertEqual((drift["change"], drift["severity"]), ("drift", "error"))
        self.assertAlmostEqual(drift["ppm"], 4016, delta=400)

    def test_gives_no_number_where_nothing_matches(self):
        self.make_source()
        for arguments in ("-f lavfi -i sine=440 -map 0:v -map 1:a -t 12",
                          "-vf loop=-1:1:1,setpts=N/30/TB -t 12", "-vf reverse"):
            with self.subTest(arguments):
                (finding,) = self.offsets(f"{arguments} {H264} -c:a aac")
                self.assertEqual(finding["severity"], "notice")
                self.assertNotIn("offset-ms", finding)

    def test_comes_from_an_earlier_checker_or_from_pads_and_survives_a_blur(self):
        self.make_source(8)
        self.ffmpeg(f"-i source.mkv -af {shifted(150)} {LOSSLESS} late.mkv")

        def checked(name, properties, steps="identity"):
            return (f"filesrc location={name} ! decodebin name=in ! videoconvert ! {steps} "
                    f"! cameocheck name=check location=report.jsonl {properties} ! fakesink "
                    "in. ! audioconvert ! check.audio_0")

        self.assertEqual(self.report(checked("source.mkv", "fingerprints=prints"), "av-offset"), [])
        blurred = checked("late.mkv", "reference=prints", "cameosegment ! cameocomposite mode=blur")
        self.assert_offset(self.report(blurred, "av-offset"), 150, 20, "reference")
        self.assert_offset(self.findings("av-offset", "--reference", "prints", "late.mkv"), 150, 20,
                           "reference")
        # With a second decodebin, GStreamer now and then loses the end of the stream.
        by_pads = (f"{checked('late.mkv', '')} filesrc location=source.mkv "
                   "! matroskademux name=other ! avdec_h264 ! check.reference_video "
                   "other. ! flacparse ! flacdec ! check.reference_audio")
        self.assert_offset(self.report(by_pads, "av-offset"), 150, 20, "reference")

    def test_names_a_reference_that_it_cannot_use(self):
        (self.folder / "damaged").write_text(
            '{"version":1,"kind":"fingerprints","stream":"video"}\n')
        for name, words in (("absent", "cannot be read"), ("damaged", "is damaged"),
                            ("data/clips/book.mkv", "holds no fingerprints")):
            # With other sources, the error may come before gst-launch-1.0 waits for one.
            output = self.expect(
                1 if name == "damaged" else 255, "gst-launch-1.0",
                *f"videotestsrc is-live=true num-buffers=3 ! cameocheck reference={name} name=check"
                 " ! fakesink audiotestsrc is-live=true num-buffers=3 ! check.audio_0".split())
            self.assertIn(words, output)

    def test_a_key_that_was_late_from_the_start_is_seen(self):
        self.expect(0, "gst-launch-1.0", *(
            "filesrc location=data/clips/book.mkv ! decodebin ! videoconvert ! cameosegment "
            "! cameocomposite mode=mask ! videoconvert ! x264enc speed-preset=veryfast "
            "! matroskamux ! filesink location=key.mkv").split())
        for frames in (0, 3):
            self.ffmpeg(f"-i key.mkv -vf tpad=start={frames}:start_mode=clone,setpts=N/30/TB -r 30 "
                        f"{H264} late.mp4")
            self.ffmpeg(f"-i data/clips/book.mkv -vf setpts=N/30/TB -r 30 {H264} fill.mp4")
            found = self.report(
                "filesrc location=fill.mp4 ! qtdemux ! avdec_h264 ! cameocheck name=check "
                "location=report.jsonl ! fakesink filesrc location=late.mp4 ! qtdemux ! avdec_h264 "
                "! check.video_0", "stream-offset")
            self.assertEqual([each["frames"] for each in found], [frames] if frames else [])
