"""Counts the instructions of one inference under QEMU, from its log of the blocks that run.

tests/arm/count starts it, as: count.py COMMAND... -- MODEL...
"""
import collections
import re
import subprocess
import sys
from collections.abc import Iterable

LOOP = b"time_frames"  # The function that repeats the inference.
LEAST_BLOCKS = 10_000  # Fewer are its calls of the clock.
MOST_SHOWN = 10


def counts_in(log: Iterable[bytes]) -> collections.Counter[bytes]:
    """Returns the instructions of the loop's last inference, by function."""
    lengths: dict[int, int] = {}
    runs: collections.Counter[bytes] = collections.Counter()
    call: collections.Counter[bytes] = collections.Counter()
    block = None
    for line in log:
        if line.startswith(b"Trace"):
            block = None
            if LOOP not in line:
                call[line] += 1
            elif call:
                runs = call if call.total() >= LEAST_BLOCKS else runs
                call = collections.Counter()
        elif line.startswith(b"0x"):
            if block is None:
                block = int(line.split(b":")[0], 16)
                lengths[block] = 0
            lengths[block] += 1
    counts: collections.Counter[bytes] = collections.Counter()
    for line, times in runs.items():
        place, _, function = line.partition(b"]")
        counts[function.strip()] += times * lengths[int(place.split(b"/")[1], 16)]
    return counts


def readable(symbol: bytes) -> str:
    name = subprocess.check_output(["c++filt", "--no-params"], input=symbol).decode()
    return re.sub(r"(\w+|\(anonymous namespace\))::", "", name)[:70] or "the C library"


def count(emulator: list[str], program: str, model: str) -> None:
    with subprocess.Popen([*emulator, "-d", "in_asm,exec,nochain", program,
                           f"--benchmark_filter=^{model}/", "--benchmark_min_time=0",
                           "--benchmark_format=json"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout and run.stderr
        counts = counts_in(run.stderr)
        found = re.search(rb'"multiply_adds": ([^,\s]+)', run.stdout.read())
    if not found:
        sys.exit(f"The benchmark has no model {model}. tests/bench/targets.py names them.")
    total = counts.total()
    print(f"{model}: {total / 1e6:.2f} million instructions, "
          f"{4 * total / float(found[1]):.2f} for each vector of multiply-adds", flush=True)
    for function, own in counts.most_common(MOST_SHOWN):
        print(f"  {own / total:4.0%}  {readable(function)}")


if __name__ == "__main__":
    end = sys.argv.index("--")
    for each in sys.argv[end + 1:]:
        count(sys.argv[1:end - 1], sys.argv[end - 1], each)
