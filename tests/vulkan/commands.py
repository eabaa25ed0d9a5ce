"""Runs Cameo's programs on lavapipe, with interposer.cpp preloaded."""
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Cases = dict[str, Callable[[], None]]
Command = Sequence[str | Path]

# Cameo chooses other shaders and more transfers for a discrete card.
DEVICES: dict[str, dict[str, str]] = {"integrated": {}, "discrete": {"CAMEO_TEST_DISCRETE": "1"}}


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Machine:
    build: Path
    lavapipe: Path
    scratch: Path

    @property
    def helpers(self) -> Path:
        return self.build / "tests" / "vulkan"

    def cameo(self, *arguments: str) -> Command:
        return [self.build / "tools" / "cameo", *arguments, "--device", "llvmpipe"]

    def run(self, command: Command, variables: Mapping[str, str], preload: Sequence[Path] = (),
            may_fail: bool = False) -> str:
        """Returns all that the command printed."""
        libraries = [*preload, self.helpers / "libvulkan-interposer.so"]
        # LD_PRELOAD cannot name a path with a space, as the build folder's may be.
        for library in libraries:
            if not (self.scratch / library.name).is_symlink():
                (self.scratch / library.name).symlink_to(library.resolve(strict=True))
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith(("VK_", "RADV_", "ACO_"))}
        environment.update(VK_ICD_FILENAMES=str(self.lavapipe), CAMEO_CACHE_DIR="",
                           MESA_SHADER_CACHE_DISABLE="true", LC_ALL="C",
                           LD_PRELOAD=":".join(f"./{each.name}" for each in libraries))
        try:
            done = subprocess.run(command, cwd=self.scratch, env={**environment, **variables},
                                  timeout=900, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT, text=True, errors="replace",
                                  check=False)
        except subprocess.TimeoutExpired as error:
            raise Failure(f"{command[0]} did not end within {error.timeout:.0f} s") from error
        if done.returncode != 0 and not may_fail:
            raise Failure(f"{command[0]} ended with status {done.returncode}:\n"
                          f"{done.stdout[-4000:]}")
        return done.stdout
