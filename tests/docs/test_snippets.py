"""Runs every code block of the manual. Each is a case, named by its page and line.

snippets.py says what kinds there are, and lists what cannot run here.
"""
import json
import os
import re
import unittest
from dataclasses import dataclass, replace

from tests.docs import hosts
from tests.docs.snippets import EXCUSES, Kind, Snippet, all_blocks, blocks_in
from tests.docs.stand_ins import CAMERA, ELEMENT, STILL, CommandTest, completed
from tests.scripts import ROOT

BLOCKS = all_blocks()
NUMBER = r"\d+(?:\.\d+)?"
SEGMENT = "cameosegment zoom=false model=general"
EVERY_RESULT = (f"cameodetect backend=cpu ! {SEGMENT} backend=cpu ! cameopose backend=cpu "
                "! cameoinfer backend=cpu model=selfie_segmentation.tflite")


@dataclass(frozen=True)
class Result:
    """What a program prints for the astronaut, with `more` after it. Numbers may be off by 0.03."""
    printed: str
    more: str = ""
    survives_a_crop: bool = False


# In a mask of 256x256, her face is at 112, 60 and the flag at 25, 50.
RESULTS = {
    ("Masks", "c"): Result("256x256 1.00 0.00", r"""
g_print("%ux%u %.2f %.2f\n", width, height, rows[60 * width + 112], rows[50 * width + 25]);"""),
    ("Masks", "python"): Result("256x256 1.00 0.00 0.54", """
    print(f"{len(rows[-1])}x{len(rows)} {rows[60][112]:.2f} {rows[50][25]:.2f}",
          f"{sum(values) / len(values):.2f}")"""),
    ("Objects", "c"): Result("person 0 is centred at 0.37, 0.51\nface 0 is centred at 0.44, 0.23"),
    ("Poses", "c"): Result("A nose is at 0.44, 0.25"),
    ("Tensors", "c"): Result("4 256 65536 1.00 0.00", r"""
g_print("%zu %d %zu %.2f %.2f\n", rank, shape[1], count, values[60 * 256 + 112],
        values[50 * 256 + 25]);""", survives_a_crop=True),
    ("On the GPU", "c"): Result("256x256 1024", r"""
g_print("%ux%u %u\n", plane.width, plane.height, plane.stride);
submit_and_free(view, commands);"""),
}


def shape(value):
    """A JSON value's names and types. A list is known by its first item."""
    if isinstance(value, dict):
        return {name: shape(each) for name, each in value.items()}
    if isinstance(value, list):
        return [shape(each) for each in value[:1]]
    return "number" if type(value) in (int, float) else type(value).__name__


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", re.sub(r"-D\w+", "-D", text)))


class Blocks(CommandTest):
    maxDiff = None

    def check(self, block):
        for snippet in block.snippets:
            match snippet.kind:
                case Kind.C | Kind.PYTHON:
                    self.run_program(snippet, RESULTS.get((block.heading, snippet.language)))
                case Kind.PIPELINE if not snippet.text.startswith("gst-launch-1.0 "):
                    self.run_command(replace(snippet, text=completed(snippet.text)))
                case Kind.PIPELINE | Kind.COMMAND:
                    self.run_command(snippet)
                case Kind.SYNOPSIS:
                    self.check_synopsis(snippet.text)
                case Kind.JSON:
                    self.check_sample(snippet.text)
                case Kind.NOT_RUN:
                    self.check_excused(snippet)
                case _:
                    self.fail(f"tests/docs/snippets.py knows no snippet like this:\n{snippet.text}")

    def build(self, language, text):
        """Returns the command that runs it."""
        if language == "python":
            return "/usr/bin/python3", "-c", hosts.python_program(text)
        (self.folder / "snippet.c").write_text(hosts.c_program(text))
        flags = self.expect(0, "pkg-config", "--cflags", "--libs", "gstreamer-video-1.0", "vulkan")
        self.expect(0, "cc", "-std=c99", "-Wall", "-Werror", "-Wno-unused-variable", "snippet.c",
                    f"-I{ROOT / 'lib'}", f"-L{self.path_from('CAMEO_BUILD_DIR') / 'lib'}",
                    "-lgstcameo-1.0", *flags.split())
        return ("./a.out",)

    def run_program(self, snippet, result):
        program = self.build(snippet.language, snippet.text + (result.more if result else ""))
        self.provide("selfie_segmentation.tflite")

        def printed_after(chain):
            output = self.expect(0, *program, f"{STILL} ! video/x-raw,format=RGB ! {chain} "
                                 "! fakesink name=sink signal-handoffs=true")
            self.assertEqual(output.count("frame\n"), 1, output)
            return output.partition("frame\n")[2].strip()

        on_gpu = "_vulkan_" in snippet.text
        chain = f"{SEGMENT} backend=vulkan" if on_gpu else EVERY_RESULT
        whole, cropped = printed_after(chain), printed_after(f"{chain} ! videocrop left=16")
        absent = [printed_after("identity")] + ([printed_after(EVERY_RESULT)] if on_gpu else [])
        if result:
            self.assertEqual(re.sub(NUMBER, "N", whole), re.sub(NUMBER, "N", result.printed))
            for got, wanted in zip(re.findall(NUMBER, whole), re.findall(NUMBER, result.printed)):
                self.assertAlmostEqual(float(got), float(wanted), delta=0.03, msg=whole)
            self.assertEqual(set(absent), {""})
            self.assertEqual(bool(cropped), result.survives_a_crop or self.crop_keeps_results())

    def check_synopsis(self, text):
        command = re.match(r"cameo( [a-z]+)?", text)[0]
        usage = self.shell(f"{command} --help")
        self.assertIn(f"Usage: {command} ", usage)
        self.assertLessEqual(options_in(text), options_in(usage) | {"--help"})

    def check_sample(self, text):
        """It has the fields of a line that the elements write."""
        text = re.sub(r"(?<=[\[,])[a-z]+(?=[,\]])", "0", text.replace(",...]", "]"))
        sample = json.loads(text)
        self.provide("selfie_segmentation.tflite")
        if "kind" in sample:
            self.make_video(self.folder / "gap.mkv", r"select=not(between(n\,5\,7))")
            self.shell("gst-launch-1.0 filesrc location=gap.mkv ! decodebin name=d ! video/x-raw "
                       "! queue ! cameocheck name=cameocheck0 location=1.jsonl fingerprints=2.jsonl"
                       " ! fakesink d. ! audio/x-raw ! queue ! cameocheck0.audio_0")
        else:
            self.shell(f"gst-launch-1.0 {CAMERA} ! cameodetect location=1.jsonl "
                       "! cameopose location=2.jsonl ! cameoinfer location=3.jsonl "
                       "model=selfie_segmentation.tflite max-values=65536 ! fakesink")
        lines = [json.loads(line) for path in self.folder.glob("*.jsonl")
                 for line in path.read_text().splitlines()]
        self.assertIn(shape(sample), [
            shape(line) for line in lines
            if all(line.get(name) == sample.get(name) for name in ("version", "kind", "stream"))])

    def check_excused(self, snippet):
        """What it names exists: the other test, a script, options and properties."""
        text, tested_by = snippet.text.removeprefix("sudo "), ROOT / snippet.excuse.tested_by
        self.assertTrue(tested_by.exists(), tested_by)
        program = text.split()[0]
        if program == "cameo-archive":
            self.assertLessEqual(options_in(text),
                                 options_in((ROOT / "tools/cameo-archive").read_text()))
        elif "/" in program:
            self.assertTrue(os.access(ROOT / program, os.X_OK), program)
            # A script's --help prints the comment at its top.
            usage = re.match(r"(#.*\n)+", (ROOT / program).read_text())[0]
            self.assertLessEqual(options_in(text), options_in(usage))
        elif program == "meson":
            for option in re.findall(r" -D([\w-]+)=", text):
                self.assertIn(f"option('{option}'", (ROOT / "meson_options.txt").read_text())
        elif program == "gst-launch-1.0":
            for element, settings in re.findall(ELEMENT, text):
                if element.startswith("cameo"):
                    self.assert_has_properties(element, settings)
                elif re.match(snippet.excuse.pattern, element):
                    self.assertIn(element, tested_by.read_text())


def has_a_check(snippet):
    return snippet.kind is not Kind.NOT_RUN or snippet.excuse.tested_by or "/" in snippet.text


for each in BLOCKS:
    if any(map(has_a_check, each.snippets)):
        setattr(Blocks, "test_" + re.sub(r"\W", "_", f"{each.page[:-3]}_line_{each.line}"),
                lambda self, block=each: self.check(block))


class Finding(unittest.TestCase):
    def test_finds_indented_and_fenced_blocks_and_joins_continued_lines(self):
        page = ("# One\n    cameo devices  # all\n    ... ! a \\\n      ! b\n\n- A list\n  goes on."
                "\n\n      nested\n\n## Two\n\n```c\nint a;\n\n    int b;\n# no heading\n```\n\n"
                "~~~\nlast\n~~~")
        self.assertEqual(
            [(block.line, block.heading, block.snippets) for block in blocks_in("a.md", page)],
            [(2, "One", (Snippet("", "cameo devices", "all"), Snippet("", "... ! a ! b"))),
             (9, "One", (Snippet("", "nested"),)),
             (14, "Two", (Snippet("c", "int a;\n\n    int b;\n# no heading"),)),
             (21, "Two", (Snippet("", "last"),))])

    def test_what_is_new_is_of_no_kind(self):
        for snippet in (Snippet("rust", "fn main() {}"), Snippet("", "make install"),
                        Snippet("", "pipelines/another in.mkv")):
            self.assertIs(snippet.kind, Kind.UNKNOWN)

    def test_every_excuse_and_every_result_has_its_snippet(self):
        snippets = [(block.heading, snippet) for block in BLOCKS for snippet in block.snippets]
        self.assertGreater(len(snippets), 90)
        self.assertEqual(set(EXCUSES) - {snippet.excuse for _, snippet in snippets}, set())
        self.assertEqual(RESULTS.keys() - {(heading, each.language) for heading, each in snippets},
                         set())
