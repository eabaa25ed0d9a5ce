"""Says whether each of the named videos shows the astronaut before a blurred background."""
import sys
import unittest
from pathlib import Path

from tests.outcomes import report
from tests.pipelines.videos import VideoTest
from tests.python_cases import run_python_tests


class Blurred(VideoTest):
    def __init__(self, video: Path) -> None:
        super().__init__("check")
        self.video = video

    def id(self) -> str:
        return self.video.name

    def check(self) -> None:
        self.assert_blurred(self.video)


if __name__ == "__main__":
    cases: list[unittest.TestCase] = [Blurred(Path(name)) for name in sys.argv[1:]]
    text, succeeded = report(list(run_python_tests(cases)), skips_fail=True)
    print(text)
    sys.exit(0 if succeeded else 1)
