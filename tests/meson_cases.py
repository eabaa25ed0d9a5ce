"""Runs Meson's tests, and finds the outcome of every GoogleTest case inside them.

The cases are read from the programs' output. Unlike the XML report it survives a crash, and it
shows which case a validation message belongs to.
"""
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from tests.outcomes import Outcome, Verdict, validated

# This test makes a synchronisation error on purpose, to prove that the layer listens.
CANARY = "validation-canary"
NO_CASE = "ran no case"

CASE = re.compile(
    r"\[ RUN      \] (?P<name>\S+)\n(?P<output>.*?)"
    r"\[ +(?P<mark>OK|SKIPPED|FAILED) +\] (?P=name)[ ,\n]", re.DOTALL)
DISABLED = re.compile(r"^\[ DISABLED \] (\S+)", re.MULTILINE)
SKIP_LOCATION = re.compile(r"\A.*: Skipped\n", re.DOTALL)
VERDICTS = {"OK": Verdict.PASSED, "SKIPPED": Verdict.SKIPPED, "FAILED": Verdict.FAILED}


def tail(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-30:])


def canary_outcome(result: str, output: str) -> Outcome:
    if "SYNC-HAZARD" not in output:
        return Outcome(CANARY, Verdict.FAILED,
                       f"the validation layer missed a deliberate hazard\n{tail(output)}")
    if result != "OK":
        return Outcome(CANARY, Verdict.FAILED, f"{result}\n{tail(output)}")
    return Outcome(CANARY, Verdict.PASSED)


def gtest_outcomes(program: str, output: str) -> list[Outcome]:
    outcomes = [Outcome(f"{program}/{name}", Verdict.SKIPPED, "disabled")
                for name in DISABLED.findall(output)]
    for case in CASE.finditer(output):
        verdict = VERDICTS[case["mark"]]
        said = case["output"]
        reason = SKIP_LOCATION.sub("", said) if verdict is Verdict.SKIPPED else said
        outcome = Outcome(f"{program}/{case['name']}", verdict, tail(reason) or "no reason given")
        outcomes.append(validated(outcome, said))
    return outcomes


def program_outcomes(name: str, is_gtest: bool, result: str, output: str) -> list[Outcome]:
    """`result` is Meson's word for how the program ended."""
    if name == CANARY:
        return [canary_outcome(result, output)]
    if not is_gtest:
        verdict = {"OK": Verdict.PASSED, "SKIP": Verdict.SKIPPED}.get(result, Verdict.FAILED)
        return [validated(Outcome(name, verdict, f"{result}\n{tail(output)}"), output)]

    cases = gtest_outcomes(name, output)
    outside = CASE.sub("", output)
    finished = re.search(r"^\[==========\] .* ran\.", outside, re.MULTILINE)
    explained = result == "FAIL" and any(case.verdict is Verdict.FAILED for case in cases)
    if not finished or (result != "OK" and not explained):
        ending = "timed out" if result == "TIMEOUT" else "ended abnormally"
        return [*cases, Outcome(name, Verdict.FAILED, f"{ending}\n{tail(output)}")]
    if not cases:
        return [Outcome(name, Verdict.FAILED, f"{NO_CASE}\n{tail(output)}")]
    whole = validated(Outcome(name, Verdict.PASSED), outside)
    return [*cases, whole] if whole.verdict is Verdict.FAILED else cases


def without_empty_programs(outcomes: list[Outcome]) -> list[Outcome]:
    """For a run whose filter may leave a program nothing to do."""
    return [each for each in outcomes if not each.reason.startswith(NO_CASE)]


def declared_tests(build: Path) -> Any:
    return json.loads((build / "meson-info" / "intro-tests.json").read_bytes())


def run_meson_programs(build: Path, names: list[str], options: list[str],
                       log_name: str = "testlog") -> list[Outcome]:
    """Runs the named tests, or all if there is no name, with these options of `meson test`."""
    log = build / "meson-logs" / f"{log_name}.json"
    log.unlink(missing_ok=True)
    environment = {**os.environ, "GTEST_COLOR": "no", "GTEST_BRIEF": "0"}
    jobs = os.environ.get("CAMEO_JOBS")
    subprocess.run(["meson", "test", "-C", str(build), "--no-rebuild", "--logbase", log_name,
                    *options, *(["--num-processes", jobs] if jobs else []), *names],
                   env=environment, check=False)

    # The log puts the project and the suites, if there are any, before " / " and the name.
    records = [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []
    outcomes = []
    for test in declared_tests(build):
        name = test["name"]
        if names and name not in names:
            continue
        record = next((each for each in records if each["name"].split(" / ")[-1] == name), None)
        if record is None:
            outcomes.append(Outcome(name, Verdict.FAILED, "Meson recorded no result"))
            continue
        records.remove(record)
        output = (record.get("stdout") or "") + (record.get("stderr") or "")
        outcomes += program_outcomes(name, test["protocol"] == "gtest", record["result"], output)
    return outcomes


def run_filtered(build: Path, names: list[str], wanted: str, left_out: list[str]) -> list[Outcome]:
    """Runs the cases that match GoogleTest's patterns, in a build that may be much slower."""
    without = ":".join(left_out)
    os.environ["GTEST_FILTER"] = f"{wanted}{':' if '-' in wanted else '-'}{without}"
    outcomes = run_meson_programs(build, names, ["--timeout-multiplier=10"])
    return outcomes if wanted == "*" else without_empty_programs(outcomes)


def run_without(build: Path, suite: str, names: list[str], left_out: list[str]) -> list[Outcome]:
    """Runs the programs, without the cases that match GoogleTest's patterns."""
    os.environ["GTEST_FILTER"] = f"*-{':'.join(left_out)}"
    outcomes = run_meson_programs(build, names, [], f"testlog-{suite}")
    del os.environ["GTEST_FILTER"]
    return without_empty_programs(outcomes) if left_out else outcomes
