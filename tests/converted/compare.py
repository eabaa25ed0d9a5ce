"""Converts the models, runs them through gst-launch-1.0, and compares the outputs with TFLite's.

Usage: python -m tests.converted.compare FOLDER [MODEL...]. Converted files are kept in FOLDER.
"""
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tensorflow as tf

from tests.converted import models
from tests.converted.twin import Twin

Array = Any

BACKENDS = {"cpu": ["backend=cpu"], "lavapipe": ["backend=vulkan", "device=llvmpipe"],
            "swiftshader": ["backend=vulkan", "device=swiftshader"]}
CODES = {"mobilenet_v2": "uint8", "mobilenet_v3": "int8", "unet": "int8", "image_to_image": "uint8"}
# Of the output's largest value.
FLOAT_TOLERANCE = 5e-4
# The share of whole numbers, such as classes, that may lie on the other side of a near tie.
TIES = 1e-3
# Against TFLite's integer arithmetic: the root mean square, in steps of the output's codes.
CODE_TOLERANCE = 4
COMPARED = 3


def load_pictures(height: int, width: int) -> Array:
    """The first few are compared, and all of them calibrate."""
    people = sorted(Path(os.environ["CAMEO_TEST_DATA"]).glob("people/*.jpg"))[:11]
    pictures = [cv2.imread(str(path)) for path in [os.environ["CAMEO_TEST_ASTRONAUT"], *people]]
    return np.stack([cv2.resize(each, (width, height), interpolation=cv2.INTER_AREA)[..., ::-1]
                     for each in pictures])


def run_tflite(content: bytes, inputs: Array) -> tuple[list[Array], float]:
    """Returns the real values of each output for all inputs, and the size of a code's step."""
    interpreter = tf.lite.Interpreter(
        model_content=content, experimental_op_resolver_type=(
            tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES))
    interpreter.allocate_tensors()
    (taken,) = interpreter.get_input_details()
    given = interpreter.get_output_details()
    frames = []
    for each in inputs:
        interpreter.set_tensor(taken["index"], each[None].astype(taken["dtype"]))
        interpreter.invoke()
        frames.append([(interpreter.get_tensor(output["index"]).astype(np.float64)
                        - output["quantization"][1]) * (output["quantization"][0] or 1)
                       for output in given])
    return [np.stack(each) for each in zip(*frames)], given[0]["quantization"][0]


def run_cameo(model: Path, pictures: Array, options: list[str]) -> list[Array]:
    frames, lines = model.with_suffix(".rgb"), model.with_suffix(".jsonl")
    frames.write_bytes(np.pad(pictures, [(0, 0)] * 3 + [(0, 1)]).tobytes())
    subprocess.run(
        ["gst-launch-1.0", "-q", "filesrc", f"location={frames}", "!", "rawvideoparse",
         "format=rgbx", f"height={pictures.shape[1]}", f"width={pictures.shape[2]}", "!",
         "cameoinfer", f"model={model}", f"location={lines}", "max-values=1000000", *options, "!",
         "fakesink"], check=True)
    results = [[np.reshape(tensor["values"], tensor["shape"])
                for tensor in json.loads(line)["tensors"]]
               for line in lines.read_text().splitlines()]
    return [np.stack(each) for each in zip(*results)]


def float_error(actual: list[Array], expected: list[Array]) -> float:
    errors = []
    for mine, theirs in zip(actual, expected, strict=True):
        if mine.shape != theirs.shape:
            return float("inf")
        if np.abs(theirs[0] - theirs[1]).max() < 100 * FLOAT_TOLERANCE * np.abs(theirs).max():
            raise AssertionError("The model's output hardly depends on its input")
        error = np.abs(mine - theirs) / np.abs(theirs).max()
        whole = np.array_equal(theirs, np.round(theirs))
        errors.append(np.quantile(error, 1 - TIES) if whole else error.max())
    return float(np.max(errors))


def check(path: Path, pictures: Array, codes: str | None) -> list[bool]:
    content = path.read_bytes()
    if codes:
        stored = pictures.astype(np.int32) + np.iinfo(codes).min
        exact, step = run_tflite(content, stored)
        scale, zero = tf.lite.Interpreter(model_content=content).get_input_details()[0][
            "quantization"]
        expected, _ = run_tflite(Twin(content).rewrite(), scale * (stored - zero))
    else:
        expected, _ = run_tflite(content, pictures / 127.5 - 1)
    verdicts = []
    for backend, options in BACKENDS.items():
        actual = run_cameo(path, pictures, options + ([] if codes else ["range=-1,1"]))
        error = float_error(actual, expected)
        passed, figures = error <= FLOAT_TOLERANCE, f"{error:.1e} from TFLite in float"
        if codes:
            steps = (actual[0] - exact[0]) / step
            typical = float(np.sqrt(np.mean(steps**2)))
            passed = passed and typical <= CODE_TOLERANCE
            figures += f"; {typical:.2f} codes from its integers, {np.abs(steps).max():.1f} at most"
        print(f"{'passed' if passed else 'FAILED':8}{path.stem:24}{backend:13}{figures}")
        verdicts.append(passed)
    return verdicts


def main(folder: Path, names: list[str]) -> int:
    if unknown := set(names) - set(models.MODELS):
        sys.exit(f"There is no model {unknown.pop()}. Name some of: {' '.join(models.MODELS)}")
    folder.mkdir(parents=True, exist_ok=True)
    recipe = Path(models.__file__).stat().st_mtime
    verdicts = []
    for name in names or models.MODELS:
        model = models.build(name)
        pictures = load_pictures(*model.input_shape[1:3])
        inputs = (pictures / 127.5 - 1).astype(np.float32)
        if model.input_shape[0] is None:
            models.settle(model, inputs)
        for codes in [None, CODES[name]] if name in CODES else [None]:
            path = folder / f"{name}_{codes or 'float'}.tflite"
            if not path.exists() or path.stat().st_mtime < recipe:
                path.write_bytes(models.convert(model, inputs, codes))
            verdicts += check(path, pictures[:COMPARED], codes)
    print(f"{sum(verdicts)} passed, {len(verdicts) - sum(verdicts)} failed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
