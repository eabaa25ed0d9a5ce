"""Compiles Cameo's shaders with RADV for real AMD chips, which need not be there."""
import re
import struct
from collections import defaultdict
from functools import cached_property, partial
from pathlib import Path

from tests.scripts import ROOT
from tests.vulkan.commands import DEVICES, Cases, Failure, Machine

# Ryzen's integrated Vega (GFX9), and the Radeon RX 6800 (RDNA 2).
CHIPS = ("raven", "navi21")
OVERFLOWS = ("Spilled SGPRs", "Spilled VGPRs", "Scratch size")
WAVES = "Subgroups per SIMD"
CONSTANTS = struct.Struct("12I")  # They start the file of a variant.


def overflows(statistics: dict[str, int]) -> str:
    return ", ".join(f"{name} {statistics[name]}" for name in OVERFLOWS if statistics[name])


class Radv:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def cases(self) -> Cases:
        cases: Cases = {"radv/every-shader": self.every_shader}
        for chip in CHIPS:
            cases[f"radv/canary/{chip}"] = partial(self.canary, chip)
            cases[f"radv/no-spills/{chip}"] = partial(self.no_spills, chip)
        return cases

    @cached_property
    def shaders(self) -> dict[str, bytes]:
        """The SPIR-V of each shader of the tree, or nothing for one that the build leaves out."""
        shaders = {}
        for source in sorted(ROOT.glob("kernels/**/*.comp")):
            family = source.parent.parent.relative_to(ROOT)
            header = self.machine.build / family / f"{source.stem}.spv.h"
            code = header.read_text().partition("kCode[]")[2] if header.exists() else ""
            words = [int(word, 16) for word in re.findall(r"0x\w+", code)]
            shaders[f"{family.name}/{source.stem}"] = struct.pack(f"{len(words)}I", *words)
        return shaders

    @cached_property
    def variants(self) -> dict[Path, str]:
        """Each pipeline that the self-test and the standard models make, and its shader."""
        folder = self.machine.scratch / "variants"
        folder.mkdir(exist_ok=True)
        for device in DEVICES.values():
            recording = {**device, "CAMEO_TEST_VARIANTS": str(folder)}
            for precision in ("fp32", "fp16"):
                self.machine.run(self.machine.cameo("selftest", "--no-models", "-p", precision),
                                 recording)
                output = self.machine.run(self.machine.cameo("bench", "--runs=1", "-p", precision),
                                          {**recording, "CAMEO_TEST_NO_DISPATCHES": "1"})
                if missing := re.search(r"These models were not found.*", output):
                    raise Failure(missing[0])
        names = {code: name for name, code in self.shaders.items()}
        return {file: names.get(file.read_bytes()[CONSTANTS.size:], "an unknown shader")
                for file in sorted(folder.iterdir())}

    def compile(self, chip: str, files: list[Path]) -> dict[Path, dict[str, int]]:
        lavapipe = self.machine.lavapipe
        output = self.machine.run(
            [self.machine.helpers / "shader-statistics", *files],
            {"VK_ICD_FILENAMES": str(lavapipe.with_name(lavapipe.name.replace("lvp", "radeon"))),
             "RADV_FORCE_FAMILY": chip})
        statistics: dict[Path, dict[str, int]] = defaultdict(dict)
        for file, name, value in re.findall(r"^(.+)\t(.+)\t(\d+)$", output, re.MULTILINE):
            statistics[Path(file)][name] = int(value)
        for each in files:
            if absent := {*OVERFLOWS, "VGPRs", "SGPRs", WAVES} - statistics[each].keys():
                raise Failure(f"RADV does not give {', '.join(sorted(absent))}")
        return statistics

    def every_shader(self) -> None:
        if not self.shaders:
            raise Failure("the tree has no shaders")
        if odd := self.shaders.keys() ^ set(self.variants.values()):
            raise Failure(f"either not compiled or not in the tree: {', '.join(sorted(odd))}")
        print(f"{len(self.shaders)} shaders have {len(self.variants)} variants.")

    def canary(self, chip: str) -> None:
        file = self.machine.scratch / "spills"
        self.machine.run(["glslc", "--target-env=vulkan1.1", "-O", "-o", file,
                          Path(__file__).with_name("spills.comp")], {})
        file.write_bytes(bytes(CONSTANTS.size) + file.read_bytes())
        if not overflows(self.compile(chip, [file])[file]):
            raise Failure("no spill was found in spills.comp")

    def no_spills(self, chip: str) -> None:
        if not self.variants:
            raise Failure("no pipeline was recorded")
        statistics = self.compile(chip, list(self.variants))
        for title, name, worst in (("most VGPRs", "VGPRs", max), ("most SGPRs", "SGPRs", max),
                                   ("fewest waves a SIMD", WAVES, min)):
            value = worst(each[name] for each in statistics.values())
            where = sorted({self.variants[file] for file, each in statistics.items()
                            if each[name] == value})
            print(f"{chip}, {title}: {value}, in "
                  + (", ".join(where) if len(where) <= 4 else f"{len(where)} shaders"))
        if faults := [f"{self.variants[file]} with the constants "
                      f"{CONSTANTS.unpack_from(file.read_bytes())}: {overflows(each)}"
                      for file, each in statistics.items() if overflows(each)]:
            raise Failure("\n".join(faults))
