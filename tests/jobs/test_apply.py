"""`cameo apply` on files as people have them."""
import json
import os
import re
import signal
import struct
import subprocess
import time

from tests.jobs.base import CLIP, SMALL, JobTest

COLOUR = ("pix_fmt", "color_range", "color_space", "color_transfer", "color_primaries")
SUBTITLES = "1\n00:00:00,100 --> 00:00:00,400\nGrüße\n\n2\n00:00:00,500 --> 00:00:00,900\nBye\n"
CHAPTERS = ";FFMETADATA1\ntitle=A talk\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={start + 500}\ntitle=Part {start}\n"
    for start in (0, 500))
# Lossy coding at the qualities in use stays well within this many codes, on average.
CODING = 3


def exif(orientation, more=b""):
    tiff = b"II*\0\x08\0\0\0" + struct.pack("<HHHIII", 1, 0x112, 3, 1, orientation, 0) + more
    return b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff


class Keeps(JobTest):
    def same(self, keys, first="in.mov", second="out.mov"):
        before, after = (self.probe(name, streams="v")[0] for name in (first, second))
        self.assertEqual({key: after.get(key) for key in keys}, {key: before[key] for key in keys})

    def times(self, name, streams="v"):
        return [float(frame["best_effort_timestamp_time"])
                for frame in self.probe(name, "frames", streams)]

    def assert_same_times(self, first, second):
        self.assertEqual(len(self.times(first)), len(self.times(second)))
        for before, after in zip(self.times(first), self.times(second)):
            self.assertAlmostEqual(before, after, delta=0.001)

    def test_a_phones_video_upright_with_both_sound_tracks_bit_for_bit(self):
        printed = self.apply("data/faults/phone.mp4 out.mp4")
        self.assertNotIn("not kept", printed)
        self.assertRegex(printed, r"\d+%, \d+:\d\d left")
        self.assertEqual([(each["width"], each["height"], each.get("side_data_list"))
                          for each in self.probe("out.mp4", streams="v")], [(360, 480, None)])
        sound = "ffmpeg -v error -i {} -map 0:a -c copy -f framemd5 -"
        self.assertEqual(self.output_of(sound.format("out.mp4")),
                         self.output_of(sound.format("data/faults/phone.mp4")))
        self.ffmpeg("-i data/faults/phone.mp4 -an -c:v libx264 -qp 0 upright.mp4")
        self.apply("upright.mp4 expected.mp4")
        self.assert_near(self.pixels("out.mp4"), self.pixels("expected.mp4"), 0.5)
        self.assertNotEqual(self.pixels("out.mp4"), self.pixels("upright.mp4"))

    def test_every_rotation_of_a_video(self):
        self.ffmpeg(f"{CLIP} -vf {SMALL} -frames:v 2 plain.mp4")
        for degrees in (90, 180, 270):
            self.ffmpeg(f"-i plain.mp4 -c copy -metadata:s:v rotate={degrees} in.mp4")
            self.apply("in.mp4 out.mkv bypass=true")
            self.assert_near(self.pixels("out.mkv"), self.pixels("in.mp4"), CODING)

    def test_a_variable_rate(self):
        self.ffmpeg(f"{CLIP} -vf '{SMALL},select=lt(mod(n*n\\,7)\\,3)' -fps_mode vfr in.mov")
        for name in ("out.mp4", "out.mkv", "out.webm"):
            self.apply(f"in.mov {name}")
            self.assert_same_times("in.mov", name)

    def test_hlg_in_ten_bits(self):
        self.ffmpeg(f"{CLIP} -vf {SMALL} -frames:v 5 -c:v libx265 -pix_fmt yuv420p10le "
                    "-color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc in.mov")
        for name in ("out.mov", "out.mkv", "out.webm"):
            self.assertNotIn("not kept", self.apply(f"in.mov {name} mode=color color=0xffffffff"))
            self.same(COLOUR, second=name)
            # White is 75% of HLG's range, by ITU-R BT.2408.
            corner = self.pixels(name, "yuv420p10le", "crop=2:2:8:8")
            self.assertAlmostEqual(struct.unpack_from("<H", corner)[0], 64 + 0.75 * 876, delta=4)
        self.assertIn("cannot hold HDR", self.apply("in.mov out.jpg", 1))

    def test_the_figures_of_hdr10(self):
        display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
        self.ffmpeg(f"{CLIP} -vf {SMALL} -frames:v 2 -c:v libx265 -pix_fmt yuv420p10le -color_trc "
                    f"smpte2084 -x265-params master-display={display}:max-cll=900,300 in.mov")
        self.apply("in.mov out.ts")
        before, after = ([data for data in self.probe(name, "frames")[0]["side_data_list"]
                          if "metadata" in data["side_data_type"]] for name in ("in.mov", "out.ts"))
        self.assertEqual((len(after), after), (2, before))

    def test_interlace_and_the_shape_of_pixels(self):
        for order, top in (("tff", 1), ("bff", 0)):
            for codec in ("libx264", "prores_ks"):
                self.ffmpeg(f"{CLIP} -vf {SMALL},interlace=scan={order},setsar=4/3 -frames:v 4 "
                            f"-flags +ildct+ilme -c:v {codec} in.mov")
                self.apply("in.mov out.mov")
                self.same(("codec_name", "pix_fmt", "sample_aspect_ratio"))
                self.assertEqual({(frame["interlaced_frame"], frame["top_field_first"])
                                  for frame in self.probe("out.mov", "frames")}, {(1, top)})

    def test_the_codes_of_every_lossless_format(self):
        for form in ("yuv420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv422p10le", "yuva420p"):
            for levels in ("tv", "pc"):
                self.ffmpeg(f"{CLIP} -vf scale=65:49:out_range={levels} -color_range {levels} "
                            f"-frames:v 2 -c:v ffv1 -pix_fmt {form} in.mkv")
                self.apply("in.mkv out.mkv bypass=true zoom=false")
                self.same(("pix_fmt", "color_range"), "in.mkv", "out.mkv")
                self.assertEqual(self.pixels("out.mkv", form), self.pixels("in.mkv", form), form)

    def test_the_colours_of_a_full_range_webcam_in_every_container(self):
        self.ffmpeg(f"{CLIP} -frames:v 1 -c copy in.mkv")
        for ending in ("MP4", "mov", "mkv", "webm", "ts", "avi", "png", "jpg"):
            self.apply(f"in.mkv out.{ending} bypass=true zoom=false")
            self.assert_near(self.pixels(f"out.{ending}", "rgb24"), self.pixels("in.mkv", "rgb24"),
                             CODING)

    def make_programme_with_everything(self):
        (self.folder / "words.srt").write_text(SUBTITLES)
        (self.folder / "chapters").write_text(CHAPTERS)
        self.ffmpeg(f"{CLIP} -f lavfi -i sine=440:d=1 -f lavfi -i sine=880:d=1 -i words.srt "
                    f"-i chapters -map 0 -map 1 -map 2 -map 3 -map_metadata 4 -vf {SMALL} "
                    "-c:a:0 pcm_s16le -c:a:1 ac3 -ac:a:1 6 -metadata:s:a:1 language=fra "
                    "-metadata:s:s:0 language=deu -disposition:a:0 0 -disposition:a:1 default "
                    "in.mkv")

    def test_subtitles_chapters_languages_and_the_title(self):
        self.make_programme_with_everything()
        for name, codecs in (("out.mkv", "pcm_s16le ac3 ass"), ("out.mp4", "aac ac3 mov_text"),
                             ("out.webm", "opus opus webvtt")):
            printed = self.apply(f"in.mkv {name}")
            self.assertEqual("not kept: the coding of track 2" in printed, name != "out.mkv")
            tracks = self.probe(name)[1:4]
            self.assertEqual([each["codec_name"] for each in tracks], codecs.split())
            self.assertEqual([each["tags"]["language"] for each in tracks[1:]], ["fra", "deu"])
            self.assertEqual([each["disposition"]["default"] for each in tracks[:2]], [0, 1])
            self.assertEqual(tracks[1]["channels"], 6)
            self.assertEqual([each["tags"]["title"] for each in self.probe(name, "chapters")],
                             ["Part 0", "Part 500"])
            self.assertEqual(self.probe(name, "format")["tags"]["title"], "A talk")
            words = self.output_of(f"ffmpeg -v error -i {name} -f srt -").decode()
            self.assertRegex(words, r"(?s)00,1\d\d --> 00:00:00,4\d\d.*Grüße.*00,5\d\d.*Bye")
            tone = self.output_of(f"ffmpeg -v error -i {name} -map 0:a:0 -ar 8000 -f s8 -")
            self.assertAlmostEqual(len(re.findall(rb"[\x80-\xff][\x00-\x7f]", tone)), 440, delta=30)

    def test_names_first_what_it_cannot_keep(self):
        self.make_programme_with_everything()
        self.ffmpeg("-i in.mkv -map 0 -map 0:v -c copy two.mkv")
        printed = self.apply("two.mkv out.ts").partition("compositing")[0]
        for loss in ("chapters", "track 4 (subtitle", "track 5 (video, h264), since it would show"):
            self.assertIn(loss, printed)
        self.assertEqual(len(self.probe("out.ts", streams="v")), 1)

    def test_lip_sync_whatever_the_container_and_its_start(self):
        self.ffmpeg("-i data/faults/sound-100ms-late.mkv -c:a aac whole.mp4")
        self.ffmpeg("-ss 1.3 -i whole.mp4 -c copy cut.mp4")
        self.ffmpeg("-i whole.mp4 -c copy in.ts")
        for source, name in (("cut.mp4", "cut.mkv"), ("in.ts", "out.mp4"), ("in.ts", "out.webm")):
            self.apply(f"{source} {name} bypass=true zoom=false")
            self.assertEqual(len(self.times(name)), len(self.times(source)))
            (finding,) = self.findings("av-offset", name)
            self.assertAlmostEqual(finding["offset-ms"], 100, delta=10, msg=name)

    def test_two_recordings_that_were_joined_at_different_sizes(self):
        for name, size in (("a.ts", "320:240"), ("b.ts", "160:120")):
            self.ffmpeg(f"{CLIP} -f lavfi -i sine=d=1 -vf scale={size} -c:v libx264 {name}")
        (self.folder / "in.ts").write_bytes(b"".join((self.folder / name).read_bytes()
                                                     for name in ("a.ts", "b.ts")))
        self.apply("in.ts out.mp4")
        self.assertEqual(len(self.times("out.mp4")), 60)
        for track in self.probe("out.mp4"):
            self.assertAlmostEqual(float(track["duration"]), 2, delta=0.15)

    def test_a_photos_rotation_and_nothing_else_of_its_exif_data(self):
        self.ffmpeg(f"{CLIP} -frames:v 1 -vf scale=321:241 -q:v 1 plain.jpg")
        plain = (self.folder / "plain.jpg").read_bytes()
        for value in (2, 3, 5, 6, 7, 8):
            (self.folder / "in.jpg").write_bytes(plain[:2] + exif(value, b"thumbnail") + plain[2:])
            self.assertIn("not kept: the EXIF", self.apply("in.jpg out.jpg bypass=true zoom=false"))
            self.assertNotIn(b"thumbnail", (self.folder / "out.jpg").read_bytes())
            self.same(("width", "height"), "in.jpg", "out.jpg")
            self.assertEqual(
                self.probe("out.jpg", "frames")[0].get("tags", {}).get("Orientation", "1").strip(),
                str(value))
            self.apply("in.jpg out.png bypass=true zoom=false")
            for name in ("out.jpg", "out.png"):
                self.assert_near(self.pixels(name), self.pixels("in.jpg"), CODING)

    def test_finds_the_person_in_a_sideways_photo(self):
        self.ffmpeg("-i data/stills/portrait.jpg -vf scale=410:512 -q:v 1 upright.jpg")
        self.ffmpeg("-i upright.jpg -vf transpose=cclock -q:v 1 stored.jpg")
        stored = (self.folder / "stored.jpg").read_bytes()
        (self.folder / "in.jpg").write_bytes(stored[:2] + exif(6) + stored[2:])
        self.apply("in.jpg out.jpg mode=mask")
        truth = self.pixels("data/stills/portrait_segmentation.png", "gray",
                            "format=rgb24,extractplanes=b,scale=410:512")
        self.assert_near(self.pixels("out.jpg"), truth, 0.03 * 255)

    def test_reads_avif(self):
        self.ffmpeg(f"{CLIP} -vf {SMALL} -frames:v 1 -cpu-used 8 -crf 10 in.avif")
        self.apply("in.avif out.png bypass=true")
        self.assert_near(self.pixels("out.png"), self.pixels("in.avif"), CODING)


class Transparency(JobTest):
    def test_is_real_and_survives_another_run(self):
        self.ffmpeg(f"{CLIP} -vf {SMALL} -frames:v 3 -pix_fmt yuv420p in.mp4")
        for name in ("out.mov", "out.webm", "out.mkv", "out.png"):
            self.apply(f"in.mp4 {name} mode=alpha")
            self.apply(f"{name} again.png bypass=true")
            # FFmpeg's own VP9 decoder leaves out the alpha.
            for each, options in ((name, "-c:v libvpx-vp9" * (name == "out.webm")),
                                  ("again.png", "")):
                alpha = self.pixels(each, "rgba", options=options)[3::4]
                self.assertLess(alpha[10 * 320 + 10], 3, each)
                self.assertGreater(alpha[200 * 320 + 160], 252, each)
        self.assertIn("not kept: any transparency", self.apply("out.mov flat.mp4"))

    def test_is_refused_where_there_is_none(self):
        for name in ("out.mp4", "out.jpg", "out.ts"):
            self.assertIn("write .mov, .webm", self.apply(f"data/clips/book.mkv {name} mode=alpha",
                                                          2))
        self.assert_holds(self.folder, ["data"])


class LookBack(JobTest):
    def hidden_without_looking_back(self, properties):
        self.expect(0, "gst-launch-1.0", "-q", *(
            f"filesrc location=in.mkv ! decodebin ! cameosegment ! cameocomposite {properties} "
            "! y4menc ! filesink location=live.y4m").split())

    def film_somebody_who_comes_from_afar(self):
        # She appears after two seconds, too small for any detector, and grows for three.
        self.ffmpeg(f"-f lavfi -i color=0x968c7d:s=640x360:r=10:d=6 -loop 1 -r 10 -i "
                    f"'{self.path_from('CAMEO_TEST_ASTRONAUT')}' -filter_complex \"[1]scale=w="
                    "'14+min(pow(max(t-2,0),3)*6,200)':h=ow:eval=frame[her];[0][her]overlay=x=420-w"
                    "*0.44:y=120-h*0.25:enable='gte(t,2)':shortest=1\" -c:v ffv1 in.mkv")

    def test_covers_somebody_who_comes_from_afar_before_they_are_found(self):
        self.film_somebody_who_comes_from_afar()
        face, wall = "crop=2:2:419:119", "crop=200:360:0:0"
        for target in ("invert=true", "target=faces"):
            properties = f"mode=color color=0xff000000 {target}"
            self.hidden_without_looking_back(properties)
            self.assertGreater(max(self.means("live.y4m", face)[20:]), 50)
            self.assertIn("[2/2]", self.apply(f"in.mkv out.mkv {properties}"))
            self.assertEqual(max(self.means("out.mkv", face)[20:]), 0, target)
            self.assertGreater(self.means("out.mkv", face)[0], 100)
            self.assertEqual(self.means("out.mkv", wall), self.means("in.mkv", wall))

    def test_covers_them_across_a_flash_and_without_zoom(self):
        self.film_somebody_who_comes_from_afar()
        self.ffmpeg("-i in.mkv -vf \"eq=brightness=0.15:enable='eq(n,35)'\" -c:v ffv1 flash.mkv")
        for given in ("flash.mkv out.mkv", "in.mkv out.mkv zoom=false"):
            self.apply(f"{given} mode=color color=0xff000000 invert=true")
            self.assertEqual(max(self.means("out.mkv", "crop=2:2:419:119")[20:]), 0, given)

    def test_hides_every_face_that_a_pan_brings_into_view(self):
        self.ffmpeg("-loop 1 -r 30 -i data/stills/three_people.jpg -vf \"scale=-2:360,setsar=1,pad="
                    "iw+640:360:640:0:0x968c7d,crop=640:360:'min(n*12,iw-640)':0,format=yuv420p\" "
                    "-frames:v 50 -c:v ffv1 in.mkv")
        self.apply("in.mkv out.mkv mode=color color=0xff000000 target=faces")
        # Model-labelled: the middle of each face, once the pan has ended in frame 37.
        for face in ("282:60", "362:190", "568:66"):
            self.assertEqual(max(self.means("out.mkv", f"crop=2:2:{face}")[37:]), 0, face)

    def test_leaves_an_empty_room_alone_until_just_before_somebody_enters(self):
        self.ffmpeg("-t 9 -i data/clips/one-by-one-person-detection.mp4 -c:v ffv1 in.mkv")
        self.apply("in.mkv out.mkv mode=color color=0xff000000 invert=true")
        # Model-labelled: the first of a person shows in frame 60.
        first = "trim=end_frame=45"
        self.assertEqual(self.means("out.mkv", first), self.means("in.mkv", first))
        self.assertLess(self.means("out.mkv")[-1], self.means("in.mkv")[-1] - 5)


class Safety(JobTest):
    def setUp(self):
        super().setUp()
        self.ffmpeg(f"{CLIP} -vf {SMALL} -frames:v 3 ../in.mp4")

    def test_takes_any_name(self):
        for name in ("-in", "--a b", """it's "x" ! y=z, %03d ü""", "http:x", "\udcff"):
            (self.folder / f"{name}.mp4").write_bytes((self.home / "in.mp4").read_bytes())
            for result in (f"{name} out.mov", f"{name}.png"):
                self.expect(0, self.cameo, "apply", f"{name}.mp4", result)
                self.assertGreater((self.folder / result).stat().st_size, 1000)
            self.expect(0, self.cameo, "apply", "--", f"{name}.png", f"{name}.jpg", "mode=replace",
                        f"background={name}.mp4")

    def test_writes_json(self):
        done = json.loads(self.output_of(f"'{self.cameo}' apply --json ../in.mp4 out.png"))
        self.assertEqual((done["version"], done["output"], done["frames"], done["not-kept"]),
                         (1, "out.png", 1, ["any frame after the first"]))

    def test_never_overwrites_an_input(self):
        before = (self.home / "in.mp4").read_bytes()
        (self.folder / "soft.mp4").symlink_to("../in.mp4")
        os.link(self.home / "in.mp4", self.folder / "hard.mp4")
        for arguments in ("../in.mp4 ../in.mp4", "../in.mp4 soft.mp4", "../in.mp4 hard.mp4",
                          "data/clips/book.mkv soft.mp4 mode=replace background=../in.mp4"):
            self.assertIn("is the input", self.apply(arguments, 1))
        self.assertEqual((self.home / "in.mp4").read_bytes(), before)

    def test_keeps_an_older_output_and_leaves_nothing_after_a_failure(self):
        (self.folder / "out.mp4").write_text("precious")
        (self.home / "words.txt").write_text("These are words.\n" * 100)
        (self.home / "empty.mp4").touch()
        self.ffmpeg("-f lavfi -i sine=d=1 ../sound.wav")
        for arguments, cause in (("../words.txt out.mp4", "holds no video"),
                                 ("../empty.mp4 out.mp4", "holds no video"),
                                 ("../sound.wav out.mp4", "holds no video"),
                                 ("absent.mp4 out.mp4", "does not exist"),
                                 ("../in.mp4 absent/out.mp4", "cannot write into"),
                                 ("../in.mp4 out.mp4 model=../words.txt", "words.txt"),
                                 ("../in.mp4 out.mp4 mode=replace background=../words.txt",
                                  "background")):
            self.assertIn(cause, self.apply(arguments, 1))
        self.assertIn("File too large", self.expect(
            1, "sh", "-c", 'trap "" XFSZ; ulimit -f 8; exec "$0" apply data/clips/book.mkv out.mp4',
            self.cameo))
        self.assert_holds(self.folder, ["data", "out.mp4"])
        self.assertEqual((self.folder / "out.mp4").read_text(), "precious")

    def test_refuses_wrong_arguments(self):
        for arguments, cause in (("", "name the input"), ("out.doc", ".mp4"), ("out", ".mp4"),
                                 ("out.mp4 blur", "no PROPERTY=VALUE"),
                                 ("out.mp4 colour=1", "choke, color,"),
                                 ("out.mp4 mode=sharp", "one of blur, color"),
                                 ("out.mp4 blur-sigma=900", "from 0 to 200"),
                                 ("out.mp4 blur-sigma=nan", "from 0 to 200"),
                                 ("out.mp4 invert=maybe", "true or false"),
                                 ("out.mp4 mode=replace", "needs background")):
            self.assertIn(cause, self.apply(f"../in.mp4 {arguments}", 2))
        self.assert_holds(self.folder, ["data"])

    def test_an_interrupted_run_leaves_no_output(self):
        for number, left in ((signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, 1)):
            with subprocess.Popen(
                    [self.cameo, "apply", "data/clips/one-by-one-person-detection.mp4", "out.mkv"],
                    cwd=self.folder, env=self.environment, stderr=subprocess.DEVNULL) as run:
                while run.poll() is None and not list(self.folder.glob(".cameo-*")):
                    time.sleep(0.01)
                run.send_signal(number)
            self.assertNotEqual(run.returncode, 0)
            self.assertFalse((self.folder / "out.mkv").exists())
            self.assertEqual(len(list(self.folder.glob(".cameo-*"))), left)

    def test_says_when_the_input_is_cut_short(self):
        whole = (self.data / "clips/book.mkv").read_bytes()
        (self.folder / "half.mkv").write_bytes(whole[:len(whole) // 2])
        self.assertRegex(self.apply("half.mkv out.mp4"), r"ends after [12]\.\d s, but says .* 3.7")

    def test_frames_the_people_when_asked_to(self):
        self.apply("data/stills/pose.jpg whole.png mode=mask")
        self.apply("data/stills/pose.jpg near.png mode=mask follow=main shot=close")
        self.assertGreater(self.means("near.png")[0], 1.5 * self.means("whole.png")[0])
