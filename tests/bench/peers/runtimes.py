"""One inference on each of the other runtimes, in float32 and on one thread."""
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ncnn
import numpy as np
import onnxruntime
import openvino
from ai_edge_litert.interpreter import Interpreter

Array = Any
Job = Callable[[], object]

OPEN_SIDE = 256  # Cameo's own choice for an input of any size.


def model_path(name: str) -> Path:
    """A name with an ending is one of the outside models."""
    if "." in name:
        return Path(os.environ["CAMEO_TEST_DATA"], "models", name)
    return Path(os.environ["CAMEO_MODEL_DIR"], f"{name}.tflite")


def random_input(shape: Any, dtype: Any = np.float32) -> Array:
    values = np.random.default_rng(1).random(tuple(shape))
    return (values * (255 if dtype == np.uint8 else 1)).astype(dtype)


class LiteRt:
    """TensorFlow Lite's successor, with XNNPACK."""

    def __init__(self, path: Path) -> None:
        self._interpreter = Interpreter(model_path=str(path), num_threads=1)
        self._interpreter.allocate_tensors()
        (self.input,) = self._interpreter.get_input_details()
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]

    def run(self, batch: Array) -> list[Array]:
        self._interpreter.set_tensor(self.input["index"], batch)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


def on_litert(path: Path) -> Job:
    network = LiteRt(path)
    batch = random_input(network.input["shape"], network.input["dtype"])
    return lambda: network.run(batch)


def onnx_session(path: Path) -> tuple[Any, list[int]]:
    """Returns the session and the shape of its input."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    shape = session.get_inputs()[0].shape
    return session, [extent if isinstance(extent, int) else usual
                     for extent, usual in zip(shape, (1, 3, OPEN_SIDE, OPEN_SIDE))]


def on_onnxruntime(path: Path) -> Job:
    session, shape = onnx_session(path)
    inputs = {session.get_inputs()[0].name: random_input(shape)}
    return lambda: session.run(None, inputs)


def on_openvino(path: Path) -> Job:
    core = openvino.Core()
    model = core.read_model(path)
    if path.suffix == ".onnx":
        model.reshape(onnx_session(path)[1])
    # It would take bfloat16 where the CPU has that.
    compiled = core.compile_model(model, "CPU", {
        "INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False})
    request = compiled.create_infer_request()
    batch = random_input(compiled.input().shape, compiled.input().element_type.to_dtype())
    return lambda: request.infer(batch)


def on_ncnn(path: Path) -> Job:
    """ncnn has a format of its own, which its converter makes from ONNX."""
    shape = onnx_session(path)[1]
    net = ncnn.Net()
    net.opt.num_threads = 1
    for kind in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{kind}", False)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").symlink_to(path)
        subprocess.run([Path(ncnn.__file__).parents[2] / "pnnx/pnnx/pnnx", "model.onnx",
                        "fp16=0", f"inputshape={shape}".replace(" ", "")],
                       cwd=folder, check=True, capture_output=True)
        converted = f"{folder}/model.ncnn"
        if net.load_param(f"{converted}.param") or net.load_model(f"{converted}.bin"):
            raise RuntimeError("its converter leaves an operator that it lacks")
    picture = random_input(shape[1:])

    def infer() -> None:
        with net.create_extractor() as extractor:
            extractor.input(net.input_names()[0], ncnn.Mat(picture))
            if any(extractor.extract(name)[0] != 0 for name in net.output_names()):
                raise RuntimeError("ncnn gives no result")

    return infer


RUNTIMES = {"LiteRT": on_litert, "OnnxRuntime": on_onnxruntime, "OpenVINO": on_openvino,
            "ncnn": on_ncnn}
