"""A base for tests that run the project's scripts as a user does."""
import os
import subprocess
import tempfile
import unittest
from collections.abc import Collection
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class ScriptTest(unittest.TestCase):
    """Commands run in `folder`, which starts empty, with `environment`."""

    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory(prefix="cameo test ")
        self.addCleanup(temporary.cleanup)
        self.home = Path(temporary.name).resolve()
        self.folder = self.home / "work"
        self.programs = self.home / "bin"
        self.folder.mkdir()
        self.programs.mkdir()
        self.environment = dict(os.environ)

    def path_from(self, variable: str) -> Path:
        if not os.environ.get(variable):
            self.skipTest(f"{variable} is not set; tests/run sets it")
        return Path(os.environ[variable]).resolve()

    def use_built_plugin(self) -> None:
        build = self.path_from("CAMEO_BUILD_DIR")
        self.environment.update(GST_PLUGIN_PATH=str(build / "plugin"),
                                GST_REGISTRY=str(build / "registry.bin"),
                                CAMEO_MODEL_DIR=str(self.path_from("CAMEO_MODEL_DIR")))

    def hide_programs(self, hidden: Collection[str]) -> None:
        """Makes PATH one folder, with every program but these."""
        found: dict[str, Path] = {}
        for folder in map(Path, os.get_exec_path()):
            for program in folder.glob("*"):
                found.setdefault(program.name, program.absolute())
        for name in found.keys() - set(hidden):
            (self.programs / name).symlink_to(found[name])
        self.environment["PATH"] = str(self.programs)

    def fake_program(self, name: str, script: str = "") -> None:
        """Follows hide_programs(). The program's calls are kept for calls_of()."""
        program = self.programs / name
        program.unlink(missing_ok=True)
        program.write_text(f'#!/bin/sh\necho "$*" >>"$0.calls"\n{script}\n')
        program.chmod(0o755)

    def calls_of(self, name: str) -> list[str]:
        calls = self.programs / f"{name}.calls"
        return calls.read_text().splitlines() if calls.exists() else []

    def expect(self, status: int, *command: str | Path) -> str:
        """Runs the command and returns all that it printed."""
        done = subprocess.run(command, cwd=self.folder, env=self.environment, timeout=600,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace", check=False)
        print(done.stdout)  # The runner looks for validation messages in it.
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def assert_holds(self, folder: Path, names: Collection[str]) -> None:
        self.assertCountEqual([each.name for each in folder.glob("*")], names)
