"""Times new processes to their first frame, and prints a table of the medians.

tests/bench/run starts it, as: start_up.py PROGRAM ROUNDS
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BACKENDS = {"CPU": "backend=cpu", "lavapipe": "backend=vulkan device=llvmpipe",
            "SwiftShader": "backend=vulkan device=swiftshader"}


def write_frame(path: Path) -> None:
    subprocess.run(["gst-launch-1.0", "-q", "filesrc",
                    f"location={os.environ['CAMEO_TEST_ASTRONAUT']}",
                    *"! pngdec ! videocrop bottom=224 ! videoconvertscale".split(),
                    *"! video/x-raw,format=NV12,width=1920,height=1080 ! filesink".split(),
                    f"location={path}"], check=True)


def time_start(program: str, frame: Path, properties: str, caches: str) -> list[float]:
    """Returns the seconds from the launch to the first result, of that frame, and of later ones."""
    chain = " ! ".join(f"cameo{name} {properties}" for name in ("segment", "pose", "composite"))
    environment = {**os.environ, "CAMEO_CACHE_DIR": caches, "MESA_SHADER_CACHE_DIR": caches}
    launched = time.monotonic()
    output = subprocess.check_output([program, "--first-frames", frame, chain], env=environment)
    (sent, read), *later = [list(map(float, line.split())) for line in output.splitlines()]
    return [read - launched, read - sent, statistics.median(end - begin for begin, end in later)]


def main(program: str, rounds: int) -> None:
    print("| Back end | Cold start, ms | Warm start, ms | First frame, ms | Later frames, ms |\n"
          "|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        frame = Path(folder, "frame.nv12")
        write_frame(frame)
        for name, properties in BACKENDS.items():
            figures = []
            for _ in range(rounds):
                with tempfile.TemporaryDirectory() as caches:
                    cold = time_start(program, frame, properties, caches)
                    warm = time_start(program, frame, properties, caches)
                figures.append([cold[0], warm[0], *cold[1:]])
            medians = [f"{1000 * statistics.median(each):.0f}" for each in zip(*figures)]
            print("|", " | ".join([name, *medians]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
