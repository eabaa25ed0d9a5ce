"""Runs a tier of tests in the environment that tests/run prepares, and reports on them."""
import argparse
import os
import subprocess
import sys
import unittest
from pathlib import Path

from tests import tiers
from tests.meson_cases import CANARY, declared_tests, run_without
from tests.outcomes import Outcome, Verdict, report
from tests.python_cases import cases_in, run_python_tests

ROOT = Path(__file__).parent.parent


def run_script(command: str) -> Outcome:
    """A script sets up its own drivers and layers, so it does not inherit those of this run."""
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("VK_", "GTEST_"))}
    status = subprocess.run(command.split(), cwd=ROOT, env=environment, check=False).returncode
    return Outcome(command, Verdict.FAILED if status else Verdict.PASSED, f"exit status {status}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("tier", choices=("QUICK", "DEFAULT", "FULL"))
    parser.add_argument("areas", nargs="*")
    chosen = parser.parse_args()
    tier: tiers.Tier = getattr(tiers, chosen.tier)

    def is_wanted(name: str) -> bool:
        return not chosen.areas or any(area in name for area in chosen.areas)

    outcomes = []
    suites: dict[str, list[str]] = {}
    for test in declared_tests(chosen.build):
        if is_wanted(test["name"]):
            suites.setdefault(test["suite"][0].split(":")[-1], []).append(test["name"])
    if not chosen.areas and CANARY not in suites.get("kernels", []):
        outcomes.append(Outcome(CANARY, Verdict.FAILED, "the build has no such test"))
    for suite, names in suites.items():
        outcomes += run_without(chosen.build, suite, names, tier.without.get(suite, []))

    found = unittest.defaultTestLoader.discover(str(ROOT / "tests"), top_level_dir=str(ROOT))
    for outcome in run_python_tests([case for case in cases_in(found) if is_wanted(case.id())
                                     and not case.id().startswith(tier.without_python)]):
        print(f"{outcome.verdict.value:8}{outcome.name}")
        outcomes.append(outcome)
    outcomes += [run_script(command) for command in tier.scripts if is_wanted(command)]

    if not outcomes:
        print(f"No test of this tier has {' or '.join(chosen.areas)} in its name. Name a part of "
              "a test program or of a Python module, such as composite, kernels or docs.")
    text, succeeded = report(outcomes, skips_fail=os.environ.get("CI") == "true")
    print(f"\n{text}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
