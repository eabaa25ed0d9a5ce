"""The peers of the jobs on video: a tuned recipe on OpenCV, MediaPipe's own tasks, and ffmpeg."""
import io
import itertools
import resource
import subprocess
import zipfile
from collections.abc import Iterator
from typing import Any

import cv2
import flatbuffers
import mediapipe
import numpy as np
from mediapipe.tasks.metadata import metadata_schema_py_generated as described
from mediapipe.tasks.metadata import schema_py_generated as tflite
from mediapipe.tasks.python import BaseOptions, vision

from tests.bench.frames import FRAMES, path_of
from tests.bench.peers.runtimes import Array, Job, LiteRt, model_path
from tests.bench.targets import LANDSCAPE

FULL = (1920, 1080)
QUARTER = (480, 270)
SIGMA = 12  # In pixels of the full frame: cameocomposite's default.
DESK = "desk_1080p.NV12"


def nv12_frames(name: str) -> list[Array]:
    return list(np.fromfile(path_of(name), np.uint8).reshape(FRAMES, -1, FULL[0]))


def to_and_fro(frames: list[Any]) -> Iterator[Any]:
    return itertools.cycle(frames + frames[-2:0:-1])


def recipe() -> Job:
    """NV12 in and 4:2:0 out, tuned as an expert would: the blur runs at a quarter of the size."""
    cv2.setNumThreads(1)
    network = LiteRt(model_path(LANDSCAPE))
    _, rows, columns, _ = network.input["shape"]
    frames = to_and_fro(nv12_frames(DESK))

    def blur_one() -> Array:
        sharp = cv2.cvtColor(next(frames), cv2.COLOR_YUV2RGB_NV12)
        batch = cv2.resize(sharp, (columns, rows))[np.newaxis].astype(np.float32) / 255
        person = cv2.resize(network.run(batch)[0].reshape(rows, columns), FULL)
        soft = cv2.resize(cv2.GaussianBlur(cv2.resize(sharp, QUARTER), (0, 0), SIGMA / 4), FULL)
        blended = cv2.blendLinear(sharp, soft, person, 1 - person)
        return cv2.cvtColor(blended, cv2.COLOR_RGB2YUV_I420)

    return blur_one


def packed(table: Any, identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(table.Pack(builder), identifier)
    return bytes(builder.Output())


def with_metadata(name: str, mean: float, deviation: float) -> bytes:
    """MediaPipe's tasks need the input's range in the file, and the standard files have none."""
    model = tflite.ModelT.InitFromObj(tflite.Model.GetRootAs(model_path(name).read_bytes(), 0))
    scaling = described.NormalizationOptionsT()
    scaling.mean, scaling.std = [mean], [deviation]
    unit = described.ProcessUnitT()
    unit.optionsType, unit.options = described.ProcessUnitOptions.NormalizationOptions, scaling
    graph = described.SubGraphMetadataT()
    graph.inputTensorMetadata = [described.TensorMetadataT()]
    graph.inputTensorMetadata[0].processUnits = [unit]
    graph.outputTensorMetadata = [described.TensorMetadataT() for _ in model.subgraphs[0].outputs]
    metadata = described.ModelMetadataT()
    metadata.subgraphMetadata = [graph]
    entry = tflite.MetadataT()
    entry.name, entry.buffer = "TFLITE_METADATA", len(model.buffers)
    model.buffers.append(tflite.BufferT())
    model.buffers[-1].data = np.frombuffer(packed(metadata, b"M001"), np.uint8)
    model.metadata = [entry]
    return packed(model, b"TFL3")


def stream_of(name: str) -> Iterator[tuple[Any, int]]:
    """Gives pictures with their milliseconds. MediaPipe is spared the conversion to RGB."""
    pictures = [mediapipe.Image(mediapipe.ImageFormat.SRGB,
                                cv2.cvtColor(each, cv2.COLOR_YUV2RGB_NV12))
                for each in nv12_frames(name)]
    return zip(to_and_fro(pictures), itertools.count(0, 33))


def mediapipe_segmenter() -> Job:
    segmenter = vision.ImageSegmenter.create_from_options(vision.ImageSegmenterOptions(
        BaseOptions(model_asset_buffer=with_metadata(LANDSCAPE, 0, 255)), vision.RunningMode.VIDEO))
    stream = stream_of(DESK)
    return lambda: segmenter.segment_for_video(*next(stream))


def mediapipe_tracker(size: str) -> Job:
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as files:
        files.writestr("pose_detector.tflite", with_metadata("pose_detection", 127.5, 127.5))
        files.writestr("pose_landmarks_detector.tflite",
                       with_metadata(f"pose_landmark_{size}", 0, 255))
    tracker = vision.PoseLandmarker.create_from_options(vision.PoseLandmarkerOptions(
        BaseOptions(model_asset_buffer=bundle.getvalue()), vision.RunningMode.VIDEO))
    stream = stream_of("squats_1080p.NV12")

    def track() -> None:
        if not tracker.detect_for_video(*next(stream)).pose_landmarks:
            raise RuntimeError("MediaPipe lost the person")

    return track


def signalstats_milliseconds() -> float:
    """ffmpeg's time with the filter, less its time to read the frames and make them planar."""

    def seconds_with(filters: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-filter_threads", "1",
                        "-f", "rawvideo", "-pix_fmt", "nv12", "-s", "1920x1080",
                        "-i", path_of(DESK), "-vf", filters, "-f", "null", "-"], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    extra = seconds_with("format=yuv420p,signalstats=stat=brng") - seconds_with("format=yuv420p")
    return 1000 * extra / FRAMES
