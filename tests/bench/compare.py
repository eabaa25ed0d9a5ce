"""Times Cameo and the peers in turns, and prints a table of their medians.

tests/bench/run starts it, as: compare.py PROGRAM PEERS_FOLDER ROUNDS [JOB...]
"""
import contextlib
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench.held import copy_litert_for_avx2
from tests.bench.table import Turn, Turns, limits, table
from tests.bench.targets import ROWS, Row, Run

SECONDS_PER_TURN = 0.3


def time_cameo(program: str, run: Run) -> Turn:
    """Each turn is a new process, so that its peak memory is that job's alone."""
    held = {"CAMEO_CPU": run.instruction_set} if run.instruction_set else {}
    with tempfile.NamedTemporaryFile("r") as frames:
        done = subprocess.run(
            [program, f"--benchmark_filter=^{run.job}/", "--benchmark_format=json",
             f"--benchmark_min_time={SECONDS_PER_TURN}"], stdout=subprocess.PIPE, check=False,
            env={**os.environ, **held, "CAMEO_BENCH_TIMES": frames.name})
        times = tuple(map(float, frames.read().split()))
    if done.returncode != 0:
        sys.exit(f"{program} failed on {run.job}")
    result = json.loads(done.stdout)["benchmarks"][0]
    return Turn(result["cpu_time"], result["real_time"], result.get("peak_rss_mb", 0),
                result.get("multiply_adds", 0), result.get("label", ""), times)


def time_peer(peers: "subprocess.Popen[str]", run: Run) -> list[Turn]:
    """Returns no turn if that peer cannot do the job."""
    assert peers.stdin and peers.stdout
    print(run.peer, run.job, SECONDS_PER_TURN, file=peers.stdin, flush=True)
    line = peers.stdout.readline()
    if not line:
        sys.exit(f"{run.peer} failed on {run.job}")
    answer = json.loads(line)
    if isinstance(answer, str):
        print(f"{run.peer} cannot run {run.job}: {answer}", file=sys.stderr)
        return []
    return [Turn(sum(answer) / len(answer), frames_ms=tuple(answer))]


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


def start_peers(*folders: str) -> "subprocess.Popen[str]":
    environment = {**os.environ, "GLOG_minloglevel": "2", "TF_CPP_MIN_LOG_LEVEL": "3",
                   "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1",
                   "PYTHONPATH": ":".join([*folders, os.environ["PYTHONPATH"]])}
    # MediaPipe and OpenVINO report their use to their makers, so they get no network.
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "tests.bench.peers"]
    return subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            env=environment)


def main(program: str, peers_folder: str, rounds: int, jobs: list[str]) -> None:
    rows = chosen_rows(jobs)
    turns: Turns = {run: [] for row in rows.values() for run in row.runs()}
    with contextlib.ExitStack() as stack:
        peers = {"": stack.enter_context(start_peers(peers_folder))}
        if any(run.peer and run.instruction_set for run in turns):
            held = stack.enter_context(tempfile.TemporaryDirectory())
            copy_litert_for_avx2(Path(peers_folder), Path(held))
            peers["avx2"] = stack.enter_context(start_peers(held, peers_folder))
        for number in range(1, rounds + 1):
            print(f"round {number} of {rounds}", file=sys.stderr)
            for run, each in turns.items():
                if not run.peer:
                    each.append(time_cameo(program, run))
                elif number == 1 or each:
                    each += time_peer(peers[run.instruction_set], run)
    print(f"{cpu_name()}, {len(os.sched_getaffinity(0))} cores: CPU time a frame, "
          f"median of {rounds} rounds", *limits(turns), "", table(rows, turns), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
