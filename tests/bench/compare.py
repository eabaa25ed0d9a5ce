"""Times Cameo and the peer in turns, and prints a table of their medians.

tests/bench/run starts it, as: compare.py PROGRAM PEER_PYTHON ROUNDS [JOB...]
"""
import json
import os
import platform
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SECONDS_PER_TURN = 0.5


@dataclass
class Timings:
    cameo_ms: list[float] = field(default_factory=list)
    peer_ms: list[float] = field(default_factory=list)
    peak_rss_mb: float = 0


def output_of(*command: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed")
    return done.stdout


def time_cameo(program: str, job: str) -> Any:
    """Each turn is a new process, so that its peak memory is that job's alone."""
    report = output_of(program, f"--benchmark_filter=^{job}/", "--benchmark_format=json",
                       f"--benchmark_min_time={SECONDS_PER_TURN}")
    return json.loads(report)["benchmarks"][0]


def time_peer(peer: "subprocess.Popen[str]", job: str) -> float:
    assert peer.stdin and peer.stdout
    print(job, SECONDS_PER_TURN, file=peer.stdin, flush=True)
    answer = peer.stdout.readline()
    if not answer:
        sys.exit("The peer failed. Its environment needs TensorFlow, OpenCV and ffmpeg.")
    return float(answer)


def cpu_name() -> str:
    found = re.search(r"^[Mm]odel(?: name)?\s*: (\D.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return found[1] if found else platform.machine()


def table(timings: dict[str, Timings]) -> str:
    lines = ["| Job | Cameo, ms | Peer, ms | Times as fast | Range over the rounds | Peak MB |",
             "|---|---|---|---|---|---|"]
    for job, each in timings.items():
        cameo, peer = statistics.median(each.cameo_ms), statistics.median(each.peer_ms)
        ratios = [theirs / ours for ours, theirs in zip(each.cameo_ms, each.peer_ms)]
        memory = f"{each.peak_rss_mb:.0f}" if each.peak_rss_mb else ""
        lines.append(f"| {job} | {cameo:.2f} | {peer:.2f} | {peer / cameo:.2f} "
                     f"| {min(ratios):.2f} to {max(ratios):.2f} | {memory} |")
    return "\n".join(lines)


def main(program: str, peer_python: str, rounds: int, jobs: list[str]) -> None:
    known = [line.split("/")[0] for line in output_of(program, "--benchmark_list_tests").split()]
    if not set(jobs) <= set(known):
        sys.exit(f"The jobs are: {', '.join(known)}")
    timings = {job: Timings() for job in jobs or known}
    machine = cpu_name()
    environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONWARNINGS": "ignore",
                   "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen([peer_python, str(Path(__file__).with_name("peer.py"))], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as peer:
        for number in range(1, rounds + 1):
            print(f"round {number} of {rounds}", file=sys.stderr)
            for job, each in timings.items():
                each.peer_ms.append(time_peer(peer, job))
                result = time_cameo(program, job)
                each.cameo_ms.append(result["cpu_time"])
                each.peak_rss_mb = max(each.peak_rss_mb, result.get("peak_rss_mb", 0))
                if "label" in result:
                    machine = f"{cpu_name()} ({result['label']})"
    print(f"{machine}: CPU time a frame on one thread, median of {rounds} rounds\n")
    print(table(timings))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
