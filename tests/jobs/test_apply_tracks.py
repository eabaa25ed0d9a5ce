"""`cameo apply` on unusual tracks, clocks, tags and pictures."""
import os
import re
import struct
import subprocess
import zlib

from tests.jobs.base import JobTest

UNCHANGED = "bypass=true zoom=false"


def picture(seconds, rate=5):
    return f"-f lavfi -i testsrc2=s=64x48:r={rate}:d={seconds}"


def programme(seconds, rate=5):
    return f"{picture(seconds, rate)} -f lavfi -i sine=d={seconds}"


class TrackTest(JobTest):
    def keep(self, files):
        return self.apply(f"{files} {UNCHANGED}")

    def times(self, name, streams):
        return sorted(float(each["pts_time"]) for each in self.probe(name, "packets", streams))

    def join(self, name, *parts):
        (self.folder / name).write_bytes(b"".join((self.folder / part).read_bytes()
                                                  for part in parts))


class Clocks(TrackTest):
    def test_a_long_pause_in_one_track_of_a_transport_stream(self):
        still = "-vf 'select=lt(t\\,1)+gt(t\\,14)' -fps_mode vfr"
        for options in ("-af 'aselect=lt(t\\,2)+gt(t\\,14)'", still, f"{still} -an"):
            self.ffmpeg(f"{programme(16)} {options} -c:v libx264 in.ts")
            self.keep("in.ts out.mkv")
            start = float(self.probe("in.ts", "format")["start_time"])
            for streams in "va":
                for before, after in zip(self.times("in.ts", streams),
                                         self.times("out.mkv", streams), strict=True):
                    self.assertAlmostEqual(after, before - start, delta=0.002, msg=options)

    def test_joined_recordings_stay_in_step_whichever_way_the_clock_jumps(self):
        self.ffmpeg(f"{programme(12)} -c:v libx264 -output_ts_offset 100 a.ts")
        for offset in (0, 100, 200):
            self.ffmpeg(f"{programme(4)} -c:v libx264 -output_ts_offset {offset} b.ts")
            self.join("in.ts", "a.ts", "b.ts")
            self.keep("in.ts out.mkv")
            video, sound = (self.times("out.mkv", streams) for streams in "va")
            self.assertEqual(len(set(video)), 80)
            self.assertAlmostEqual(video[-1], 15.8, delta=0.5)
            self.assertAlmostEqual(sound[-1] - video[-1], self.times("b.ts", "a")[-1]
                                   - self.times("b.ts", "v")[-1], delta=0.002)

    def test_sound_that_an_edit_list_has_trimmed_stays_away(self):
        self.ffmpeg(f"{programme(3)} whole.mp4")
        self.ffmpeg("-ss 1.6 -i whole.mp4 -c copy in.mp4")
        sound = "ffmpeg -v error -i {} -ar 8000 -f u8 -"
        for name in ("out.mkv", "out.ts", "out.avi", "out.mov"):
            self.keep(f"in.mp4 {name}")
            self.assertAlmostEqual(len(self.output_of(sound.format(name))),
                                   len(self.output_of(sound.format("in.mp4"))), delta=400, msg=name)

    def test_a_track_that_starts_late_in_avi(self):
        self.ffmpeg(f"{picture(2)} -itsoffset 1 -f lavfi -i sine=d=1 -c:a mp2 sound.mkv")
        self.keep("sound.mkv out.avi")
        log = self.ffmpeg("-i out.avi -af silencedetect=d=0.5 -f null -")
        self.assertAlmostEqual(float(re.search(r"silence_end: (\S+)", log)[1]), 1, delta=0.04)
        self.ffmpeg(f"-itsoffset 1 {picture(1)} -f lavfi -i sine=d=2 -c:a pcm_s16le video.mkv")
        self.keep("video.mkv out.avi")
        self.assertAlmostEqual(float(self.probe("out.avi", "packets", "v")[-1]["dts_time"]),
                               self.times("video.mkv", "v")[-1], delta=0.01)

    def test_warns_of_a_pause_that_avi_cannot_hold(self):
        for gap in (False, True):
            self.ffmpeg(f"{programme(3)} -af 'aselect=lt(t\\,1)+gt(t\\,{2 * gap})' -c:a mp2 in.mkv")
            self.assertEqual("has a pause" in self.keep("in.mkv out.avi"), gap)


class Tracks(TrackTest):
    def write_cues(self, *cues):
        (self.folder / "in.srt").write_text("".join(
            f"1\n00:00:{start:02},000 --> 00:00:{end:02},000\n{words}\n\n"
            for start, end, words in cues))

    def test_copies_fonts_and_no_other_attachment(self):
        self.ffmpeg(f"{picture(1)} -frames:v 1 cover.webp")
        (self.folder / "font.otf").write_bytes(b"OTTO" + bytes(100))
        self.ffmpeg(f"{picture(1)} -attach cover.webp -attach font.otf -metadata:s:t:0 "
                    "mimetype=image/webp -metadata:s:t:1 mimetype=application/octet-stream in.mkv")
        self.assertIn("not kept: track 2 (attachment)",
                      self.apply("in.mkv out.mkv mode=pixelate invert=true"))
        self.assertEqual([each["tags"]["filename"] for each in self.probe("out.mkv", streams="t")],
                         ["font.otf"])

    def test_a_phones_tags(self):
        tags = {"com.apple.quicktime.location.ISO6709": "+48.85+002.29/", "title": "Paris"}
        self.ffmpeg(f"{picture(1)} -movflags use_metadata_tags "
                    + "".join(f"-metadata {key}={value} " for key, value in tags.items())
                    + "in.mov")
        for name in ("out.mov", "out.mp4"):
            self.keep(f"in.mov {name}")
            self.assertLessEqual(tags.items(), self.probe(name, "format")["tags"].items())
        self.ffmpeg(f"{picture(1)} -metadata title=Paris in.mov")
        self.keep("in.mov out.mov")
        self.assertIn(b"\xa9nam", (self.folder / "out.mov").read_bytes())

    def test_converts_only_the_sound_that_mov_cannot_hold(self):
        for codec, result in (("wmav2", "aac"), ("adpcm_ima_wav", "aac"), ("libvorbis", "aac"),
                              ("alac", "alac"), ("pcm_s24le", "pcm_s24le"), ("mp3", "mp3"),
                              ("ac3", "ac3"), ("eac3", "eac3"), ("aac", "aac")):
            self.ffmpeg(f"{programme(1)} -c:a {codec} in.mkv")
            self.assertEqual("not kept" in self.keep("in.mkv out.mov"), codec != result)
            self.assertEqual(self.probe("out.mov", streams="a")[0]["codec_name"], result)
            self.ffmpeg("-xerror -i out.mov -f null -")

    def test_m2ts_has_long_packets_and_sound_that_belongs_there(self):
        self.ffmpeg(f"{programme(1)} -ac 8 in.mp4")
        self.assertIn("ac3 in 6 channels", self.keep("in.mp4 out.m2ts"))
        self.assertEqual(set((self.folder / "out.m2ts").read_bytes()[4::192]), {0x47})
        self.assertEqual(self.probe("out.m2ts", streams="a")[0]["channels"], 6)

    def test_overlapping_subtitles_in_timed_text_and_in_a_copy_of_that(self):
        self.write_cues((1, 4, "long"), (2, 3, "short"), (5, 6, "last"))
        self.ffmpeg(f"{picture(7)} -i in.srt in.mkv")
        for source, name in (("in.mkv", "out.mp4"), ("out.mp4", "copy.mp4")):
            self.keep(f"{source} {name}")
            cues = self.output_of(f"ffmpeg -v error -i {name} -f srt -").decode().replace("\r", "")
            self.assertEqual(re.findall(r"(?s)(\d),000 --> 00:00:0(\d),000\n(.*?)\n\n", cues),
                             [("1", "2", "long"), ("2", "3", "long\nshort"), ("3", "4", "long"),
                              ("5", "6", "last")])

    def test_tells_a_cut_file_from_one_whose_subtitles_outlast_the_picture(self):
        self.write_cues((0, 1, "first"), (7, 9, "last"))
        for name in ("in.mp4", "in.mkv"):
            self.ffmpeg(f"{picture(6)} -i in.srt -g 5 -c:s {'mov_text' if '4' in name else 'srt'} "
                        + name)
            self.assertNotIn("warning", self.keep(f"{name} out.mkv"))
        whole = (self.folder / "in.mkv").read_bytes()
        (self.folder / "half.mkv").write_bytes(whole[:len(whole) // 2])
        self.assertIn("The input ends after", self.keep("half.mkv out.mkv"))

    def test_warns_of_interlace_that_starts_later(self):
        self.ffmpeg(f"{picture(1)} -c:v libx264 a.ts")
        self.ffmpeg(f"{picture(1)} -c:v libx264 -flags +ildct+ilme b.ts")
        self.join("in.ts", "a.ts", "b.ts")
        self.assertIn("interlaced only in parts", self.keep("in.ts out.mp4"))
        self.assertNotIn("warning", self.keep("b.ts out.mp4"))

    def test_finishes_when_nobody_reads_its_messages(self):
        self.ffmpeg(f"{picture(1)} in.mp4")
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        subprocess.run([self.cameo, "apply", "in.mp4", "out.mp4", "bypass=true"], cwd=self.folder,
                       env=self.environment, stderr=writer, check=True, timeout=300)
        self.assert_holds(self.folder, ["data", "in.mp4", "out.mp4"])


class Pictures(TrackTest):
    def write_tiff(self, orientation, pages=1):
        """Each page has in.jpg as its only strip."""
        jpeg = (self.folder / "in.jpg").read_bytes()
        jpeg += bytes(len(jpeg) % 2)
        tags = {256: 64, 257: 48, 258: 8, 259: 7, 262: 6, 273: 8, 274: orientation, 277: 3,
                279: len(jpeg)}
        entries = struct.pack("<H", len(tags)) + b"".join(
            struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
        tiff = b"II*\0" + struct.pack("<I", 8 + len(jpeg)) + jpeg
        for left in reversed(range(pages)):
            tiff += entries + struct.pack("<I", len(tiff) + len(entries) + 4 if left else 0)
        (self.folder / "in.tif").write_bytes(tiff)

    def test_a_tiff_file_with_jpeg_inside(self):
        self.ffmpeg(f"{picture(1)} -frames:v 1 -pix_fmt yuvj420p -q:v 1 in.jpg")
        for orientation, turn in ((1, "null"), (3, "hflip,vflip"), (5, "transpose=cclock_flip"),
                                  (6, "transpose=clock"), (8, "transpose=cclock")):
            self.write_tiff(orientation)
            self.assertNotIn("page", self.keep("in.tif out.png"))
            self.assertEqual(self.probe("out.png")[0]["pix_fmt"], "rgb24")
            self.assert_near(self.pixels("out.png"), self.pixels("in.jpg", first=turn), 3)
        self.write_tiff(1, pages=2)
        self.assertIn("not kept: any page after the first", self.keep("in.tif out.png"))

    def test_names_what_a_png_file_loses(self):
        self.ffmpeg(f"{picture(1)} -frames:v 1 -pix_fmt gray plain.png")
        plain = (self.folder / "plain.png").read_bytes()
        self.assertNotIn("not kept", self.keep("plain.png out.png"))
        profile = b"gray\0\0" + zlib.compress(bytes(16) + b"GRAY" + bytes(108))
        for chunk, loss in ((b"gAMA" + struct.pack(">I", 100_000), "gamma of 1.0"),
                            (b"gAMA" + struct.pack(">I", 45_455), None),
                            (b"tEXtCopyright\0Me", "text"), (b"iCCP" + profile, "ICC profile"),
                            (b"pHYs" + struct.pack(">IIB", 11_811, 11_811, 1), "resolution")):
            (self.folder / "in.png").write_bytes(
                plain[:33] + struct.pack(">I", len(chunk) - 4) + chunk
                + struct.pack(">I", zlib.crc32(chunk)) + plain[33:])
            printed = self.keep("in.png out.png")
            self.assertIn(f"not kept: the {loss}" if loss else "wrote", printed)
            self.assertEqual(printed.count("not kept"), 1 if loss else 0)
            self.assertNotIn(b"iCCP", (self.folder / "out.png").read_bytes())
