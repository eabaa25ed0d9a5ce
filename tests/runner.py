"""Runs every test in the environment that tests/run prepares, and reports on them."""
import os
import sys
import unittest
from pathlib import Path

from tests.meson_cases import run_meson_tests
from tests.outcomes import report
from tests.python_cases import run_python_tests


def main(build: Path) -> int:
    outcomes = run_meson_tests(build)
    tests = Path(__file__).parent
    suite = unittest.defaultTestLoader.discover(str(tests), top_level_dir=str(tests.parent))
    for outcome in run_python_tests(suite):
        print(f"{outcome.verdict.value:8}{outcome.name}")
        outcomes.append(outcome)
    text, succeeded = report(outcomes, skips_fail=os.environ.get("CI") == "true")
    print(f"\n{text}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
