"""Runs the element tests of a further build folder or of a profile, and reports on them."""
import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from tests.meson_cases import declared_tests, run_filtered, without_empty_programs
from tests.outcomes import Outcome, report
from tests.tiers import NOT_IN_PROFILES, NOT_ON_V3DV


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--filter", default="*", help="the cases to run")
    parser.add_argument("--without", action="append", default=[], help="cases to leave out")
    parser.add_argument("--profile", action="append", default=[],
                        help="hardware for the driver to pose as, in a run of its own")
    parser.add_argument("programs", nargs="*")
    chosen = parser.parse_intermixed_args()
    known = [test["name"] for test in declared_tests(chosen.build)
             if test["name"].startswith("elements-")]
    if not set(chosen.programs) <= set(known):
        parser.error(f"the programs are: {', '.join(known)}")
    outcomes: list[Outcome] = []
    for profile in chosen.profile or [""]:
        without = chosen.without
        if profile:
            without = [*without, *NOT_IN_PROFILES, *(NOT_ON_V3DV if profile == "v3dv" else [])]
            library = chosen.build.resolve() / "tests/profiles/libprofile.so"
            os.environ.update(CAMEO_TEST_PROFILE=profile, LD_PRELOAD=str(library))
        found = run_filtered(chosen.build, chosen.programs or known, chosen.filter, without)
        outcomes += [replace(each, name=f"{profile} {each.name}".strip())
                     for each in (without_empty_programs(found) if profile else found)]
    text, succeeded = report(outcomes, skips_fail=os.environ.get("CI") == "true")
    print(f"\n{text}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
