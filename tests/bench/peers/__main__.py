"""Times the peers. It stays alive between turns, because they are slow to load.

It reads lines of `PEER JOB SECONDS`, and answers each with JSON: the CPU milliseconds of every run,
or why that peer cannot do the job.
"""
import functools
import json
import os
import sys
import time

from tests.bench.peers import video
from tests.bench.peers.runtimes import RUNTIMES, Job, model_path


@functools.cache
def job_of(peer: str, name: str) -> Job:
    if peer == "recipe":
        return video.recipe()
    if peer == "MediaPipe":
        task, variant, *_ = name.split("_")
        return video.mediapipe_tracker(variant) if task == "pose" else video.mediapipe_segmenter()
    return RUNTIMES[peer](model_path(name))


def milliseconds(job: Job, seconds: float) -> list[float]:
    job()
    marks = [time.process_time()]
    while marks[-1] - marks[0] < seconds:
        job()
        marks.append(time.process_time())
    return [1000 * (end - begin) for begin, end in zip(marks, marks[1:])]


def main() -> None:
    # Some peers print to the standard output.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        peer, name, seconds = line.split()
        answer: list[float] | str
        try:
            answer = ([video.signalstats_milliseconds()] if peer == "ffmpeg"
                      else milliseconds(job_of(peer, name), float(seconds)))
        except (RuntimeError, ValueError) as error:
            answer = " ".join(str(error).split())[-200:]
        print(json.dumps(answer), file=answers, flush=True)


main()
