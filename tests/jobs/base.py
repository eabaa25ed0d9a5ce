"""A base for tests that run the command on files, and judge the results with ffmpeg."""
import json
import shlex
import subprocess
from typing import Any

from tests.faults.base import FaultTest

# A second of a webcam, small, as an input of ffmpeg.
CLIP = "-t 1 -i data/clips/thanks.mkv"
SMALL = "scale=320:240:out_range=tv"


class JobTest(FaultTest):
    def apply(self, arguments: str, status: int = 0) -> str:
        return self.expect(status, self.cameo, "apply", *shlex.split(arguments))

    def output_of(self, command: str) -> bytes:
        return subprocess.run(shlex.split(command), cwd=self.folder, check=True, timeout=300,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout

    def probe(self, name: str, what: str = "streams", streams: str = "") -> Any:
        choice = f"-select_streams {streams}" if streams else ""
        return json.loads(self.output_of(
            f"ffprobe -v error -of json {choice} -show_{what} {shlex.quote('./' + name)}"))[what]

    def pixels(self, name: str, form: str = "gray", first: str = "null",
               options: str = "") -> bytes:
        """Of every frame, upright, after the filter `first`."""
        return self.output_of(f"ffmpeg -v error {options} -i {shlex.quote('./' + name)} -map 0:v:0 "
                              f"-vf '{first}' -fps_mode passthrough -pix_fmt {form} -f rawvideo -")

    def means(self, name: str, first: str = "null") -> list[int]:
        """The mean luma of each frame."""
        return list(self.pixels(name, first=f"{first},scale=1:1:flags=area"))

    def assert_near(self, actual: bytes, expected: bytes, mean: float) -> None:
        self.assertEqual(len(actual), len(expected))
        self.assertGreater(len(actual), 0)
        errors = [abs(a - b) for a, b in zip(actual[::7], expected[::7])]
        self.assertLess(sum(errors) / len(errors), mean)
