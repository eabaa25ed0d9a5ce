"""Runs the cross-built test programs under QEMU, and reports on their cases.

tests/arm/run starts it, as: runner.py BUILD_FOLDER FILTER PROGRAM...
"""
import os
import sys
import unittest
from pathlib import Path

from tests.arm.plugin import OnArm
from tests.meson_cases import run_filtered
from tests.outcomes import Outcome, Verdict, report
from tests.python_cases import cases_in, run_python_tests

# Variants of tests/support/variants.cpp. The guest has no Vulkan driver, and the others have no
# code for Arm.
LEFT_OUT = [f"*/{variant}"
            for variant in ("lavapipe", "swiftshader", "discrete", "reference", "EMU128_*")]


def main(build: Path, wanted: str, programs: list[str]) -> int:
    os.environ.pop("CAMEO_TEST_GPU", None)
    kernels = [f"kernels-{name}" for name in programs if name != "plugin"]
    outcomes = run_filtered(build, kernels, wanted, LEFT_OUT) if kernels else []
    # Without NEON in the build or in the emulator, every case that matters would be absent.
    if wanted == "*" and "layers" in programs and all("/NEON" not in o.name for o in outcomes):
        outcomes.append(Outcome("NEON", Verdict.FAILED, "no case ran on NEON"))
    if "plugin" in programs:
        suite = unittest.defaultTestLoader.loadTestsFromTestCase(OnArm)
        outcomes += run_python_tests(list(cases_in(suite)))
    text, succeeded = report(outcomes, skips_fail=False)
    print(f"\n{text}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
