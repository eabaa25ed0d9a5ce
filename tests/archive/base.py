"""A base for tests that run cameo-archive on a real Dask, with the built cameo."""
import contextlib
import functools
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.scripts import ROOT, ScriptTest
from tests.tools import html_page

ARCHIVE = ROOT / "tools" / "cameo-archive"
# For before_cameo(). The first call that gets here stands still, until it is signalled.
HOLD = 'if mkdir "$0.once" 2>/dev/null; then echo $$ >"$0.held"; exec sleep 600; fi'
# Only so that a broken program cannot hang the tests.
PATIENCE = 180


@functools.cache
def python_with_dask() -> str | None:
    if named := os.environ.get("CAMEO_TEST_DASK_PYTHON"):
        return named
    probe = "import importlib.util as u; exit(not u.find_spec('distributed'))"
    return next((each for each in ("/usr/bin/python3", sys.executable) if os.path.exists(each)
                 and subprocess.call([each, "-c", probe]) == 0), None)


def status_of(process: int) -> list[str]:
    """Its state, its parent, its group and so on. A process that is gone counts as a zombie."""
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return ["Z", "0", "0"]


def worker_of(cameo: int) -> int:
    """`timeout` stands between them."""
    return int(status_of(int(status_of(cameo)[1]))[1])


class ArchiveTest(ScriptTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_built_plugin()
        self.python = python_with_dask() or self.skipTest("Dask is missing; run tools/setup")
        self.cameo = self.path_from("CAMEO_BUILD_DIR") / "tools" / "cameo"
        self.environment.update(PATH=f"{self.programs}:{os.environ['PATH']}", TMPDIR=str(self.home))
        self.before_cameo("")

    def before_cameo(self, script: str) -> None:
        self.fake_program("cameo", f'{script}\nexec {shlex.quote(str(self.cameo))} "$@"')

    def make(self, *names: str, source: str = "testsrc=s=64x48:d=0.3:r=10") -> None:
        """The first name's ending chooses the format of all."""
        made = self.home / f"made{Path(names[0]).suffix}"
        self.expect(0, "ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", source,
                    *(["-frames:v", "1"] if made.suffix == ".png" else ["-pix_fmt", "yuv420p"]),
                    made)
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(made.read_bytes())

    def archive(self, status: int, command: str, *words: str) -> str:
        return self.expect(status, self.python, ARCHIVE, command, "-o", "page.html",
                           *([] if "--scheduler" in words else ["-j", "2"]), *words)

    def start(self, log: str, *words: str | Path) -> "subprocess.Popen[bytes]":
        """Starts Python in a process group of its own, which ends with the test."""
        with open(self.home / log, "wb") as output:
            # A shell's background job would pass on that it ignores Ctrl-C.
            process = subprocess.Popen(["env", "--default-signal=INT", self.python, *words],
                                       cwd=self.folder, env=self.environment,
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                       start_new_session=True)

        def end() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

        self.addCleanup(end)
        return process

    def start_check(self, *words: str) -> "subprocess.Popen[bytes]":
        return self.start("log", ARCHIVE, "check", "-o", "page.html", *words)

    def log(self) -> str:
        return (self.home / "log").read_text()

    def wait_until(self, holds: Callable[[], object]) -> None:
        end = time.monotonic() + PATIENCE
        while not holds():
            self.assertLess(time.monotonic(), end, "it never happened")
            time.sleep(0.02)

    def held_cameo(self) -> int:
        held = self.programs / "cameo.held"
        self.wait_until(lambda: held.exists() and held.read_text())
        return int(held.read_text())

    def assert_ends(self, process: int) -> None:
        self.wait_until(lambda: status_of(process)[0] == "Z")

    def stored(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.folder / "page.jsonl").read_bytes().splitlines()]

    def page(self) -> html_page.Node:
        return html_page.parse((self.folder / "page.html").read_text())

    def rows(self) -> dict[str, tuple[str, str]]:
        """Each file's verdict and details, by its name below the folder. None may stand twice."""
        rows = self.page().all("table")[0].rows()
        named = {path.removeprefix(f"{self.folder}/"): (verdict, details)
                 for verdict, path, details in rows}
        self.assertEqual(len(named), len(rows))
        return named

    def verdicts(self) -> dict[str, str]:
        return {name: verdict for name, (verdict, _) in self.rows().items()}

    def take_calls(self) -> list[str]:
        """The inputs that cameo has got since the last time, sorted."""
        names = [call.split(f"{self.folder}/")[1].strip() for call in self.calls_of("cameo")]
        (self.programs / "cameo.calls").unlink(missing_ok=True)
        return sorted(names)
