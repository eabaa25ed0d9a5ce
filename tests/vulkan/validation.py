"""Cameo under the checks of a current validation layer that Debian's own lacks."""
import json
import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.vulkan.commands import DEVICES, Cases, Command, Failure, Machine

MESSAGE = re.compile(r"^Validation [A-Za-z ]+: \[ (\S+) \].*(?:\n.+)*", re.MULTILINE)
STATUS = "WARNING-CreateInstance-status-message"


@dataclass(frozen=True)
class Check:
    settings: dict[str, str]
    feature: str  # As the layer's status message names it.
    about_itself: tuple[str, ...] = ()  # Messages on the layer's own settings and speed.


CHECKS = {
    # Without the heuristic, the layer does not see what a dispatch reads and writes.
    "sync": Check({"VK_LAYER_VALIDATE_SYNC": "1",
                   "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "1"},
                  "SYNCHRONIZATION_VALIDATION"),
    # The layer advises against the core checks beside this one. They are part of the other.
    "bounds": Check({"VK_LAYER_GPUAV_ENABLE": "1", "VK_LAYER_GPUAV_SAFE_MODE": "1",
                     "VK_LAYER_VALIDATE_CORE": "0"},
                    "GPU_ASSISTED",
                    ("WARNING-Setting-Limit-Adjusted", "GPUAV-Compile-time-general-buffer")),
}

FRAMES = 4
# 354x290 fills no work group or tile evenly.
PIPELINE = f"""pngdec ! videoconvert ! videoscale
    ! video/x-raw,format=NV12,width=354,height=290,pixel-aspect-ratio=1/1
    ! imagefreeze num-buffers={FRAMES} ! video/x-raw,framerate=30/1
    ! cameoimport backend=vulkan ! cameosegment backend=vulkan
    ! cameopose backend=vulkan model=lite location=poses.jsonl
    ! cameocomposite backend=vulkan mode=blur choke=2 feather=2 ! cameocheck backend=vulkan
    ! filesink location=frames.yuv"""


class Validation:
    def __init__(self, machine: Machine, conda: Path) -> None:
        self.machine = machine
        self.libstdcxx = conda / "lib" / "libstdc++.so.6"
        # The manifest gives a bare name, which would find Debian's layer.
        source = conda / "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json"
        manifest = json.loads(source.read_text())
        layer = manifest["layer"]
        layer["library_path"] = str(conda / "lib" / layer["library_path"])
        self.folder = machine.scratch / "layers"
        self.folder.mkdir()
        (self.folder / source.name).write_text(json.dumps(manifest))
        print(f"The validation layer is {layer['api_version']}.")

    def cases(self) -> Cases:
        cases: Cases = {"sync/canary": self.missing_barrier, "bounds/canary": self.short_bindings}
        for name, check in CHECKS.items():
            for device in DEVICES:
                for precision in ("fp32", "fp16"):
                    cases[f"{name}/selftest-{precision}/{device}"] = partial(
                        self.selftest, check, device, precision)
                cases[f"{name}/pipeline/{device}"] = partial(self.pipeline, check, device)
        return cases

    def messages(self, check: Check, command: Command, variables: dict[str, str],
                 may_fail: bool = False) -> list[str]:
        output = self.machine.run(command, {
            "VK_LAYER_PATH": str(self.folder), "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
            "VK_LAYER_REPORT_FLAGS": "error,warn,perf,info", "VK_LAYER_CHECK_SHADERS_CACHING": "0",
            **check.settings, **variables}, [self.libstdcxx], may_fail)
        found = list(MESSAGE.finditer(output))
        if not any(each[1] == STATUS and check.feature in each[0] for each in found):
            raise Failure(f"the layer did not say that {check.feature} is on:\n{output[:2000]}")
        return [each[0] for each in found if each[1] not in (STATUS, *check.about_itself)]

    def expect_silence(self, check: Check, command: Command, device: str) -> None:
        if messages := self.messages(check, command, DEVICES[device]):
            raise Failure(f"{len(messages)} messages, starting with:\n" + "\n".join(messages[:3]))

    def selftest(self, check: Check, device: str, precision: str) -> None:
        command = self.machine.cameo("selftest", "--precision", precision, "landscape")
        self.expect_silence(check, command, device)

    def pipeline(self, check: Check, device: str) -> None:
        poses = self.machine.scratch / "poses.jsonl"
        poses.unlink(missing_ok=True)
        source = ["filesrc", f"location={os.environ['CAMEO_TEST_ASTRONAUT']}", "!"]
        self.expect_silence(check, ["gst-launch-1.0", "-q", *source, *PIPELINE.split()], device)
        # With nobody in the picture, the landmark model would not have run.
        people = [len(json.loads(line)["poses"]) for line in poses.read_text().splitlines()]
        if people != [1] * FRAMES:
            raise Failure(f"each of {FRAMES} frames has one person, but these were found: {people}")

    def expect_message(self, check: Check, fault: str, pattern: str) -> None:
        messages = self.messages(check, self.machine.cameo("selftest", "--no-models"),
                                 {fault: "1"}, may_fail=True)
        if not any(re.search(pattern, each, re.DOTALL) for each in messages):
            raise Failure(f"with {fault}, none of {len(messages)} messages matches {pattern}")

    def missing_barrier(self) -> None:
        self.expect_message(CHECKS["sync"], "CAMEO_TEST_DROP_BARRIER",
                            r"SYNC-HAZARD.*vkCmdDispatch\(\).*by another vkCmdDispatch")

    def short_bindings(self) -> None:
        self.expect_message(CHECKS["bounds"], "CAMEO_TEST_SHORT_BINDINGS",
                            r"VUID-vkCmdDispatch-storageBuffers-06936")
