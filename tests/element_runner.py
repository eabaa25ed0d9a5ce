"""Runs the element tests of a further build folder, and reports on their cases."""
import argparse
import os
import sys
from pathlib import Path

from tests.meson_cases import declared_tests, run_filtered
from tests.outcomes import report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--filter", default="*", help="the cases to run")
    parser.add_argument("--without", action="append", default=[], help="cases to leave out")
    parser.add_argument("programs", nargs="*")
    chosen = parser.parse_intermixed_args()
    known = [test["name"] for test in declared_tests(chosen.build)
             if test["name"].startswith("elements-")]
    if not set(chosen.programs) <= set(known):
        parser.error(f"the programs are: {', '.join(known)}")
    outcomes = run_filtered(chosen.build, chosen.programs or known, chosen.filter, chosen.without)
    text, succeeded = report(outcomes, skips_fail=os.environ.get("CI") == "true")
    print(f"\n{text}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
