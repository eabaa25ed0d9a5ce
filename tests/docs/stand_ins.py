"""Runs the manual's commands, with stand-ins for their files, hardware and network."""
import gzip
import re
import shlex
from pathlib import Path

from tests.docs.snippets import Snippet
from tests.scripts import ROOT, ScriptTest

STILL = "filesrc location=../astronaut.png ! pngdec ! videoconvertscale"
FRAMES = "imagefreeze num-buffers=3"
CAMERA = f"{STILL} ! video/x-raw,format=YUY2 ! {FRAMES} ! video/x-raw,framerate=25/1"
JPEG = f"{CAMERA} ! videoconvert ! jpegenc"
RTP = f"{CAMERA} ! videoconvert ! video/x-raw,format=I420 ! x264enc tune=zerolatency ! rtph264pay"
SDI = (f"{STILL} ! video/x-raw,format=v210,width=1920,height=1080,colorimetry=bt709 ! {FRAMES} "
       "! video/x-raw,framerate=25/1 ! capssetter caps=video/x-raw,interlace-mode=interleaved")
SOURCES = {"v4l2src": CAMERA, "decklinkvideosrc": SDI, "udpsrc": RTP,
           "decklinkaudiosrc": "audiotestsrc num-buffers=3 samplesperbuffer=1764"}
# What each takes. A file gets it, to show that something has arrived.
SINKS = {"autovideosink": "video/x-raw", "v4l2sink": "video/x-raw", "fakesink": "ANY",
         "decklinkvideosink": "video/x-raw", "udpsink": "application/x-rtp"}
# Any other end might reach a device or the network, so it fails the test.
HARMLESS_ENDS = ("filesrc", "filesink", "multifilesink", "videotestsrc", "audiotestsrc")
RECIPE_SOURCES = {"virtual-camera": JPEG, "hide-people-rtp": RTP, "key-and-fill": SDI}
# Arguments that are added to a slow command.
SHORTER = {r"cameo bench\b": "--runs 1 landscape", r"cameo selftest\b": "--device cpu landscape",
           r"pipelines/flash-and-beep \S+$": "8"}

ELEMENT = r"(?<!\S)([a-z]\w+)((?: [\w-]+=\S+)*)(?!\S)"
FILE = re.compile(r"(?<![^\s=])(?!\.\./)[\w*][\w*/.-]*(?:\.[a-z][a-z0-9]+|/)(?!\S)")
# What comes before the name of a file that is written.
BEFORE_OUTPUT = re.compile(
    r"( -o| --output| >|flash-and-beep|(skeleton|landmarks-to-json) \S+|ffmpeg .* (?!-i)\S+"
    r"|key-and-fill|hide-people-rtp \S+ \S+) $"
    r"|(filesink|cameo[a-z]+)( \S+=\S+)* (location|fingerprints)=$")
VIDEO_OPTIONS = {".mp4": "", ".mkv": "", ".mov": "", ".ts": "", ".webm": "-deadline realtime",
                 ".mxf": "-q:v 2"}
COMPLAINT = r"WARNING|CRITICAL|ERROR|[Ww]arning:"


def completed(fragment: str) -> str:
    """Gives a fragment of a pipeline the ends and the named elements that it lacks."""
    text = fragment.removeprefix("... ! ").removesuffix(" ! ...")
    if not re.match(r"\w+src\b", text):
        text = f"v4l2src ! videoconvert ! {text}"
    if not re.match(r"\w+(sink\b|\.)", text.split(" ! ")[-1]):
        text += " ! autovideosink"
    for name, pad in re.findall(r" ! (\w+)\.(\w+)(?!\S)", text):
        if f"name={name}" not in text:
            element = "cameocheck" if "_" in pad else "cameosegment ! cameocomposite"
            text += f" v4l2src ! {element} name={name} ! autovideosink"
    return f"gst-launch-1.0 {text}"


class CommandTest(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_built_plugin()
        self.picture = self.home / "astronaut.png"
        self.picture.symlink_to(self.path_from("CAMEO_TEST_ASTRONAUT"))
        (self.folder / "pipelines").symlink_to(ROOT / "pipelines")
        build = self.path_from("CAMEO_BUILD_DIR")
        self.environment.update(
            G_DEBUG="fatal-warnings", LC_ALL="C", GST_INSPECT_NO_COLORS="1",
            PATH=f"{build / 'tools'}:{self.environment['PATH']}",
            GI_TYPELIB_PATH=str(build / "lib"), LD_LIBRARY_PATH=str(build / "lib"))
        self.sinks: list[Path] = []

    def shell(self, line: str, status: int = 0) -> str:
        return self.expect(status, "timeout", "60", "bash", "-o", "pipefail", "-c", line)

    def crop_keeps_results(self) -> bool:
        return int(self.shell("pkg-config --modversion gstreamer-1.0").split(".")[1]) >= 28

    def make_video(self, path: Path, filters: str = "null") -> None:
        """Half a second of a pan over the astronaut, with a tone. It is fit for broadcast."""
        self.shell("ffmpeg -y -v error -loop 1 -i ../astronaut.png -f lavfi -i sine=r=48000 "
                   "-t 0.48 -vf 'crop=320:240:2*n:0,eq=contrast=0.7:saturation=0.7,format=yuv420p,"
                   f"{filters}' -fps_mode passthrough {VIDEO_OPTIONS[path.suffix]} "
                   + shlex.quote(str(path)))

    def model_like(self, name: str, line: str) -> Path:
        models = self.path_from("CAMEO_MODEL_DIR")
        if (models / name).exists():
            return models / name
        others = self.path_from("CAMEO_TEST_DATA") / "models"
        if (others / name).exists():
            return others / name
        if re.search("output=image|cameosegment", line):
            return models / "selfie_segmentation.tflite"
        return others / ("ssd_mobilenet.tflite" if name.endswith(".tflite") else "nanodet.onnx")

    def provide(self, name: str, line: str = "") -> None:
        """Makes an input by its ending, unless an earlier command has written it."""
        path = self.folder / (name + "a.mp4" if name.endswith("/") else name.replace("*", "1"))
        if path.exists():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        quoted = shlex.quote(str(path))
        if path.suffix in VIDEO_OPTIONS:
            self.make_video(path)
        elif path.suffix in (".jpg", ".jpeg", ".png", ".webp"):
            self.shell(f"ffmpeg -v error -i ../astronaut.png {quoted}")
        elif path.suffix in (".tflite", ".onnx"):
            path.symlink_to(self.model_like(path.name, line))
        elif path.suffix == ".jsonl":
            self.shell(f"gst-launch-1.0 {CAMERA} ! cameocheck location={quoted} ! fakesink")
        elif path.suffix == ".gz":
            self.provide(name.removesuffix(".gz"))
            path.write_bytes(gzip.compress(path.with_suffix("").read_bytes()))
        else:
            self.fail(f"There is no stand-in for a file like {name}")

    def provide_matting_model(self) -> None:
        """MODNet is not fetched with the others, so a segmenter takes its name."""
        models = self.home / "models"
        models.mkdir(exist_ok=True)
        real = {each.name: each for each in self.path_from("CAMEO_MODEL_DIR").iterdir()}
        for name, model in (real | {"modnet.onnx": real["selfie_segmentation.tflite"]}).items():
            (models / name).unlink(missing_ok=True)
            (models / name).symlink_to(model)
        self.environment["CAMEO_MODEL_DIR"] = str(models)

    def assert_has_properties(self, element: str, settings: str) -> None:
        if names := re.findall(r" ([\w-]+)=", settings):
            text = self.expect(0, "gst-inspect-1.0", element)
            self.assertLessEqual(set(names), set(re.findall(r"(?m)^  ([\w-]+) *:", text)), element)

    def new_sink(self, takes: str = "ANY") -> str:
        self.sinks.append(self.home / f"sink-{len(self.sinks)}")
        return f"capsfilter caps={takes} ! filesink location=../{self.sinks[-1].name}"

    def replace_end(self, found: re.Match[str]) -> str:
        element = found[1]
        if not element.endswith(("src", "sink")) or element in HARMLESS_ENDS:
            return found[0]
        self.assertIn(element, SOURCES | SINKS, "This end has no stand-in")
        self.assert_has_properties(element, found[2])
        if element in SINKS:
            return self.new_sink(SINKS[element])
        return JPEG if found.string.startswith(" ! image/jpeg", found.end()) else SOURCES[element]

    def replace_ends_of_program(self, line: str) -> None:
        program = line.split()[0].removeprefix("pipelines/")
        if program in RECIPE_SOURCES or re.match(r"cameo live\b", line):
            self.environment.update(CAMEO_DEMO_SOURCE=RECIPE_SOURCES.get(program, CAMERA),
                                    CAMEO_DEMO_SINK=self.new_sink())
        if program == "key-and-fill":
            self.environment["CAMEO_DEMO_KEY_SINK"] = self.new_sink()

    def provide_inputs(self, line: str) -> list[Path]:
        """Returns the other files, which the line is to write."""
        outputs = []
        arguments = [each.start() for each in FILE.finditer(line) if line[each.start() - 1] == " "]
        applied = arguments[1:][-1:] if line.startswith("cameo apply ") else []
        for found in FILE.finditer(line):
            before = line[:found.start()]
            if BEFORE_OUTPUT.search(before) or found.start() in applied:
                outputs.append(self.folder / found[0])
            elif before and not ("gst-launch" in before and before.endswith(" ")):  # Not a pad
                self.provide(found[0], line)
        if re.search(r"[= ]matte\b", line):
            self.provide_matting_model()
        return outputs

    def run_command(self, snippet: Snippet) -> None:
        """A comment may say `writes FILE`, or quote the error that `cameo check` is to find."""
        line, comment = snippet.text, snippet.comment
        self.assertNotRegex(line, r"://|[ =]/(?!dev/video)", "It must stay in its own folder")
        outputs = self.provide_inputs(line)
        outputs += [self.folder / name for name in re.findall(r"writes (\S+\.\w+)", comment)]
        if line.startswith("gst-launch-1.0 "):
            line = re.sub(ELEMENT, self.replace_end, line)
        self.replace_ends_of_program(line)
        line += "".join(f" {more}" for slow, more in SHORTER.items() if re.match(slow, line))

        finds_error = line.startswith("cameo check ") and re.fullmatch(r"[A-Z].*\.", comment)
        printed = self.shell(line, 3 if finds_error else 0)
        if re.search("cameosegment.* videocrop .*cameocomposite", line):
            printed, warnings = re.subn("WARNING.* A frame has no mask", "", printed)
            self.assertEqual(warnings, 0 if self.crop_keeps_results() else 1)
        self.assertNotRegex(printed, COMPLAINT)
        if finds_error:
            self.assertIn(comment, printed)
        for path in outputs + self.sinks:
            pattern = f"{path.name}/*" if path.is_dir() else re.sub(r"%\d*d", "*", path.name)
            self.assertTrue(any(each.stat().st_size for each in path.parent.glob(pattern)),
                            f"{line}\nhas put nothing into {path.name}")
