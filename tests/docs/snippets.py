"""Finds the code blocks of the manual, and says what kind each snippet in them is."""
import enum
import re
import textwrap
from dataclasses import dataclass

from tests.scripts import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *(?P<fence>```+|~~~+) *(?P<language>\S*).*\n"
                   r"(?P<fenced>(?:.*\n)*?) *(?P=fence)$"
                   r"|^(?:#+ (?P<heading>.*)|)\n(?P<indented>(?:(?: {4}|\t).*\n)*)", re.MULTILINE)
# Scripts whose ends the tests can replace, or which use only files.
RECIPES = ("virtual-camera", "hide-people-rtp", "key-and-fill", "flash-and-beep", "skeleton",
           "landmarks-to-json", "read_landmarks.py")


class Kind(enum.Enum):
    C = enum.auto()
    PYTHON = enum.auto()
    PIPELINE = enum.auto()  # A line of gst-launch-1.0, or a fragment of one
    COMMAND = enum.auto()
    SYNOPSIS = enum.auto()  # Of the command `cameo`
    JSON = enum.auto()
    NOT_RUN = enum.auto()
    UNKNOWN = enum.auto()


@dataclass(frozen=True)
class Excuse:
    """Why the snippets that match are not run here, and the file that runs their like."""
    pattern: str
    reason: str
    tested_by: str = ""


EXCUSES = (
    Excuse(r".*[►→]", "a diagram"),
    Excuse(r"FAILED ", "what a wrong kernel prints", "tests/tools/diagnosis_test.cpp"),
    Excuse(r".*unixfd(sink|src)", "GStreamer 1.24", "tests/elements/newer/unixfd_test.cpp"),
    Excuse(r".*tensordec", "GStreamer 1.28", "tests/elements/newer/tensors_test.cpp"),
    Excuse(r"sudo modprobe ", "it changes the running kernel"),
    Excuse(r"tools/make-debs|sudo apt-get |(sudo )?meson ", "it builds or installs",
           "tests/install/run"),
    Excuse(r"tools/cross-build", "it builds", "tests/arm/run"),
    Excuse(r"tools/setup", "it installs", "tests/tools/test_setup.py"),
    Excuse(r"tools/fetch-models", "it downloads", "tests/tools/test_fetch_models.py"),
    Excuse(r"(sudo )?tests/(\S+/)?(run|count)\b|tools/lint", "it is a test or a benchmark itself"),
    Excuse(r"pipelines/demo", "it installs and builds", "tests/pipelines/test_demo.py"),
    Excuse(r"pipelines/key-and-fill-rtp", "it needs a peer", "tests/pipelines/test_rtp_recipes.py"),
    Excuse(r"cameo-archive |dask ", "it starts a cluster", "tests/archive/test_archive.py"),
)


@dataclass(frozen=True)
class Snippet:
    """A program, or one command with its continuation lines joined."""
    language: str
    text: str
    comment: str = ""

    @property
    def excuse(self) -> Excuse | None:
        return next((each for each in EXCUSES if re.match(each.pattern, self.text)), None)

    @property
    def kind(self) -> Kind:
        if self.language:
            return {"c": Kind.C, "python": Kind.PYTHON}.get(self.language, Kind.UNKNOWN)
        if self.excuse:
            return Kind.NOT_RUN
        patterns = {
            Kind.JSON: r"\{",
            Kind.SYNOPSIS: r"cameo .*(\[| \| -|\.\.\.| [A-Z]{3,}( |$))",
            Kind.COMMAND: rf"(zcat \S+ \| )?(cameo|ffmpeg|pipelines/({'|'.join(RECIPES)})) ",
            Kind.PIPELINE: r"gst-launch-1\.0 |cameo[a-z]+( |$)|(\.\.\.|\w+)( \S+=\S+)* ! ",
        }
        return next((kind for kind, pattern in patterns.items() if re.match(pattern, self.text)),
                    Kind.UNKNOWN)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    heading: str
    snippets: tuple[Snippet, ...]


def split(language: str, text: str) -> tuple[Snippet, ...]:
    text = textwrap.dedent(text).strip("\n")
    if language not in ("", "sh", "bash", "json") or re.search("[►→]", text):
        return (Snippet(language, text),)
    lines = re.sub(r" *(\\\n *|\n +)", " ", text).splitlines()
    parts = (line.partition(" # ") for line in lines if line and not line.startswith("#"))
    return tuple(Snippet("", command.strip(), comment) for command, _, comment in parts)


def blocks_in(page: str, text: str) -> list[Block]:
    blocks, heading = [], ""
    for found in BLOCK.finditer(text + "\n"):
        heading = found["heading"] or heading
        group = "fenced" if found["fence"] else "indented"
        if found[group].strip():
            blocks.append(Block(page, text.count("\n", 0, found.start(group)) + 1, heading,
                                split(found["language"] or "", found[group])))
    return blocks


def all_blocks() -> list[Block]:
    return [block for page in PAGES for block in blocks_in(page.name, page.read_text())]
