"""The rows of the benchmark's table: what each compares, its target, and its limit."""
import enum
from dataclasses import dataclass

LANDSCAPE = "selfie_segmentation_landscape"


@dataclass(frozen=True)
class Run:
    """A job of cameo-bench, or of a peer."""
    job: str
    instruction_set: str = ""  # The best that it may use.
    peer: str = ""


class Figure(enum.Enum):
    CPU_TIME = "ms"
    CLOCK_TIME = "ms on the clock"
    MEMORY = "MB"


class Relation(enum.Enum):
    """The first has a least value for its target, and the others a greatest."""
    FASTER = "times as fast"
    COSTLIER = "times the cost"
    LARGER = "MB more"


@dataclass(frozen=True)
class Limit:
    """A model's multiply-adds at the arithmetic peak, and perhaps a copy of a frame."""
    model: str
    copy: str = ""
    cores: int = 1
    streams: int = 1


@dataclass(frozen=True)
class Row:
    run: Run
    against: tuple[Run, ...]  # The fastest of them counts.
    target: float | None = None
    limit: Limit | None = None
    relation: Relation = Relation.FASTER
    figure: Figure = Figure.CPU_TIME

    def peak(self) -> Run:
        return Run("peak", self.run.instruction_set)

    def runs(self) -> list[Run]:
        needed = [*self.against, self.run]
        if self.limit:
            needed.append(self.peak())
            needed += [Run(job) for job in (self.limit.model, self.limit.copy) if job]
        return needed


def peers(job: str, *names: str) -> tuple[Run, ...]:
    return tuple(Run(job, peer=name) for name in names)


def against_the_fastest(name: str) -> Row:
    readers = ("OnnxRuntime", "ncnn") if name.endswith(".onnx") else ("LiteRT",)
    return Row(Run(name), peers(name, "OpenVINO", *readers), 1.2, Limit(name))


def standard(name: str, target: float) -> dict[str, Row]:
    held = Run(name, "avx2", "LiteRT")
    return {name: Row(Run(name), peers(name, "LiteRT"), target, Limit(name)),
            f"{name}_avx2": Row(Run(name, "avx2"), (held,), target, Limit(name)),
            f"{name}_fastest": against_the_fastest(name)}


def quantised(name: str) -> dict[str, Row]:
    return {name: Row(Run(name), peers(name, "LiteRT"), limit=Limit(name))}


def tracking(size: str) -> dict[str, Row]:
    job = f"pose_{size}_1080p"
    return {job: Row(Run(job), peers(job, "MediaPipe"), 2, Limit(f"pose_landmark_{size}"))}


def costlier(job: str, target: float, limit: Limit | None = None,
             than: str = "blur_1080p") -> dict[str, Row]:
    return {job: Row(Run(job), (Run(than),), target, limit, Relation.COSTLIER)}


BLUR = Run("blur_1080p")
RECIPE = peers(BLUR.job, "recipe")
BLUR_LIMIT = Limit(LANDSCAPE, "copy_1080p")

ROWS = {
    "blur_1080p": Row(BLUR, RECIPE, 12, BLUR_LIMIT),
    "blur_1080p_avx2": Row(Run(BLUR.job, "avx2"), RECIPE, 10, BLUR_LIMIT),
    "plain_blur_1080p": Row(Run("plain_blur_1080p"), RECIPE, limit=BLUR_LIMIT),
    **costlier("blur_1080p_v210", 2, BLUR_LIMIT),
    **costlier("blur_1080p_p010", 2, BLUR_LIMIT),
    **costlier("blur_2160p", 3.5, Limit(LANDSCAPE, "copy_2160p")),
    **costlier("blur_1080p_4_people", 5),
    **costlier("blur_1080p_8_streams", 8.5, Limit(LANDSCAPE, "copy_1080p", streams=8),
               than="blur_1080p_1_stream"),
    "blur_1080p_2_threads": Row(Run("blur_1080p_2_threads"), (BLUR,), 1.7,
                                Limit(LANDSCAPE, "copy_1080p", cores=2), figure=Figure.CLOCK_TIME),
    "blur_1080p_memory": Row(BLUR, (Run("identity_1080p"),), 80, relation=Relation.LARGER,
                             figure=Figure.MEMORY),
    "segment_1080p": Row(Run("segment_1080p"), peers("segment_1080p", "MediaPipe"),
                         limit=Limit(LANDSCAPE)),
    **tracking("lite"),
    **tracking("full"),
    "check_1080p": Row(Run("check_1080p"), peers("check_1080p", "ffmpeg")),
    **standard("selfie_segmentation", 2),
    **standard(LANDSCAPE, 2),
    **standard("pose_landmark_lite", 2),
    **standard("pose_landmark_full", 2),
    **standard("pose_landmark_heavy", 1.5),
    **standard("pose_detection", 1.5),
    **standard("object_detection", 1.5),
    **standard("face_detection_full_range_sparse", 1.5),
    **{name: against_the_fastest(name)
       for name in ("deeplab.tflite", "nanodet.onnx", "yolox_nano.onnx", "yolox_nano.tflite",
                    "yunet.onnx")},
    **quantised("movenet.tflite"),
    **quantised("ssd_mobilenet.tflite"),
}
