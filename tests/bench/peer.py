"""The peer: the same jobs on TensorFlow Lite with XNNPACK, OpenCV and ffmpeg, with one thread.

Reads lines of `JOB SECONDS`, and answers each with the job's mean CPU milliseconds. It stays
alive between them because TensorFlow is slow to load.
"""
import functools
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tensorflow as tf

Array = Any
Job = Callable[[], object]

FULL = (1920, 1080)
QUARTER = (480, 270)
SIGMA = 12  # In pixels of the full frame: cameocomposite's default.
FRAMES = 4


class Network:
    def __init__(self, name: str) -> None:
        path = Path(os.environ["CAMEO_MODEL_DIR"], f"{name}.tflite")
        self._interpreter = tf.lite.Interpreter(model_path=str(path), num_threads=1)
        self._interpreter.allocate_tensors()
        (details,) = self._interpreter.get_input_details()
        self._input = details["index"]
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]
        self.shape = tuple(int(extent) for extent in details["shape"])

    def run(self, batch: Array) -> list[Array]:
        self._interpreter.set_tensor(self._input, batch)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


def model_job(name: str) -> Job:
    network = Network(name)
    batch = np.random.default_rng(1).random(network.shape, dtype=np.float32)
    return lambda: network.run(batch)


def nv12_frame(picture: Array, index: int) -> Array:
    """The same part of the picture as in elements.cpp."""
    part = picture[8 * index:8 * index + 288]
    frame = cv2.cvtColor(cv2.resize(part, FULL), cv2.COLOR_BGR2YUV_I420)
    chroma = frame[FULL[1]:]
    chroma[:] = chroma.reshape(2, -1).T.reshape(chroma.shape)
    return frame


@functools.cache
def nv12_frames() -> list[Array]:
    picture = cv2.imread(os.environ["CAMEO_TEST_ASTRONAUT"])
    return [nv12_frame(picture, index) for index in range(FRAMES)]


def blur_job() -> Job:
    """NV12 in and 4:2:0 out, tuned as an expert would: the blur runs at a quarter of the size."""
    network = Network("selfie_segmentation_landscape")
    _, rows, columns, _ = network.shape
    frames = itertools.cycle(nv12_frames())

    def blur_one() -> Array:
        sharp = cv2.cvtColor(next(frames), cv2.COLOR_YUV2RGB_NV12)
        batch = cv2.resize(sharp, (columns, rows))[np.newaxis].astype(np.float32) / 255
        person = cv2.resize(network.run(batch)[0].reshape(rows, columns), FULL)
        soft = cv2.resize(cv2.GaussianBlur(cv2.resize(sharp, QUARTER), (0, 0), SIGMA / 4), FULL)
        blended = cv2.blendLinear(sharp, soft, person, 1 - person)
        return cv2.cvtColor(blended, cv2.COLOR_RGB2YUV_I420)

    return blur_one


@functools.cache
def job_named(name: str) -> Job:
    return blur_job() if name.endswith("blur_1080p") else model_job(name)


def mean_milliseconds(job: Job, seconds: float) -> float:
    job()
    start = time.process_time()
    runs = 0
    while runs == 0 or time.process_time() - start < seconds:
        job()
        runs += 1
    return 1000 * (time.process_time() - start) / runs


def signalstats_milliseconds() -> float:
    """ffmpeg's time with the filter, less its time to read the frames and make them planar."""
    loops = 4

    def seconds_with(filters: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([str(Path(sys.executable).with_name("ffmpeg")), "-nostdin", "-v", "error",
                        "-filter_threads", "1", "-stream_loop", str(loops - 1), "-f", "rawvideo",
                        "-pix_fmt", "nv12", "-s", "1920x1080", "-i", clip.name, "-vf", filters,
                        "-f", "null", "-"], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    with tempfile.NamedTemporaryFile() as clip:
        clip.write(b"".join(frame.tobytes() for frame in nv12_frames()))
        clip.flush()
        extra = (seconds_with("format=yuv420p,signalstats=stat=brng")
                 - seconds_with("format=yuv420p"))
    return 1000 * extra / (loops * FRAMES)


def main() -> None:
    cv2.setNumThreads(1)
    for line in sys.stdin:
        name, seconds = line.split()
        print(signalstats_milliseconds() if name == "check_1080p"
              else mean_milliseconds(job_named(name), float(seconds)), flush=True)


if __name__ == "__main__":
    main()
