"""Times Cameo and the peer in turns, and prints a table of their medians.

tests/bench/run starts it, as: compare.py PROGRAM PEER_PYTHON ROUNDS [JOB...]
"""
import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from tests.bench.table import Turn, Turns, limits, table
from tests.bench.targets import ROWS, Row, Run

SECONDS_PER_TURN = 0.5


def time_cameo(program: str, run: Run) -> Turn:
    """Each turn is a new process, so that its peak memory is that job's alone."""
    held = {"CAMEO_CPU": run.instruction_set} if run.instruction_set else {}
    done = subprocess.run([program, f"--benchmark_filter=^{run.job}/", "--benchmark_format=json",
                           f"--benchmark_min_time={SECONDS_PER_TURN}"],
                          stdout=subprocess.PIPE, env={**os.environ, **held}, check=False)
    if done.returncode != 0:
        sys.exit(f"{program} failed on {run.job}")
    result = json.loads(done.stdout)["benchmarks"][0]
    return Turn(result["cpu_time"], result["real_time"], result.get("peak_rss_mb", 0),
                result.get("multiply_adds", 0), result.get("label", ""))


def time_peer(peer: "subprocess.Popen[str]", job: str) -> Turn:
    assert peer.stdin and peer.stdout
    print(job, SECONDS_PER_TURN, file=peer.stdin, flush=True)
    answer = peer.stdout.readline()
    if not answer:
        sys.exit("The peer failed. Its environment needs TensorFlow, OpenCV and ffmpeg.")
    return Turn(float(answer))


def cpu_name() -> str:
    found = re.search(r"^[Mm]odel(?: name)?\s*: (\D.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return found[1] if found else platform.machine()


def chosen_rows(jobs: list[str]) -> dict[str, Row]:
    """By default, all but those for an instruction set that this CPU lacks."""
    if not set(jobs) <= set(ROWS):
        sys.exit(f"The jobs are: {', '.join(ROWS)}")
    flags = ["", *Path("/proc/cpuinfo").read_text().split()]
    return {job: row for job, row in ROWS.items()
            if job in jobs or (not jobs and row.run.instruction_set in flags)}


def main(program: str, peer_python: str, rounds: int, jobs: list[str]) -> None:
    rows = chosen_rows(jobs)
    turns: Turns = {run: [] for row in rows.values() for run in row.runs()}
    environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONWARNINGS": "ignore",
                   "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen([peer_python, str(Path(__file__).with_name("peer.py"))], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as peer:
        for number in range(1, rounds + 1):
            print(f"round {number} of {rounds}", file=sys.stderr)
            for run, each in turns.items():
                each.append(time_peer(peer, run.job) if run.by_peer else time_cameo(program, run))
    print(f"{cpu_name()}, {len(os.sched_getaffinity(0))} cores: CPU time a frame, "
          f"median of {rounds} rounds", *limits(turns), "", table(rows, turns), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
