"""Runs the cross-built test programs under QEMU, and reports on their cases.

tests/arm/run starts it, as: runner.py BUILD_FOLDER FILTER PROGRAM...
"""
import os
import sys
from pathlib import Path

from tests.meson_cases import run_meson_programs
from tests.outcomes import Outcome, Verdict, report

# Variants of tests/support/variants.cpp. The guest has no Vulkan driver, and the others have no
# code for Arm.
LEFT_OUT = ("lavapipe", "swiftshader", "discrete", "reference", "EMU128_*")
# The programs' own time limits are for native speed.
SLOWER = 10


def gtest_filter(wanted: str) -> str:
    left_out = ":".join(f"*/{variant}" for variant in LEFT_OUT)
    return f"{wanted}{':' if '-' in wanted else '-'}{left_out}"


def with_neon_checked(outcomes: list[Outcome]) -> list[Outcome]:
    """Without NEON in the build or in the emulator, every case that matters would be absent."""
    if any("/NEON" in outcome.name for outcome in outcomes):
        return outcomes
    return [*outcomes, Outcome("NEON", Verdict.FAILED, "no case ran on NEON")]


def main(build: Path, wanted: str, programs: list[str]) -> int:
    os.environ["GTEST_FILTER"] = gtest_filter(wanted)
    os.environ.pop("CAMEO_TEST_GPU", None)
    outcomes = run_meson_programs(build, [f"kernels-{name}" for name in programs],
                                  [f"--timeout-multiplier={SLOWER}"])
    if wanted != "*":
        outcomes = [each for each in outcomes if not each.reason.startswith("ran no case")]
    elif "layers" in programs:
        outcomes = with_neon_checked(outcomes)
    text, succeeded = report(outcomes, skips_fail=False)
    print(f"\n{text}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
