"""Runs the cases of tests/vulkan/run in the environment that it prepares, and reports on them."""
import argparse
import tempfile
import time
from pathlib import Path

from tests.outcomes import Outcome, Verdict, report
from tests.vulkan.commands import Failure, Machine
from tests.vulkan.radv import Radv
from tests.vulkan.validation import Validation


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("conda", type=Path, help="the environment that has the layer")
    parser.add_argument("lavapipe", type=Path, help="its manifest")
    parser.add_argument("areas", nargs="*")
    chosen = parser.parse_args()

    outcomes = []
    with tempfile.TemporaryDirectory(prefix="cameo-vulkan-") as folder:
        machine = Machine(chosen.build, chosen.lavapipe, Path(folder))
        cases = Validation(machine, chosen.conda).cases() | Radv(machine).cases()
        for name, case in cases.items():
            if chosen.areas and not any(area in name for area in chosen.areas):
                continue
            start = time.monotonic()
            try:
                case()
                outcomes.append(Outcome(name, Verdict.PASSED))
            except Failure as failure:
                outcomes.append(Outcome(name, Verdict.FAILED, str(failure)))
            print(f"{outcomes[-1].verdict.value:8}{name}, {time.monotonic() - start:.0f} s")
    if not outcomes:
        print(f"No case has {' or '.join(chosen.areas)} in its name. They are: {', '.join(cases)}")
    text, succeeded = report(outcomes, skips_fail=True)
    print(f"\n{text}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    raise SystemExit(main())
