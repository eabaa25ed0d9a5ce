"""Runs unittest cases and finds the outcome of each."""
import contextlib
import io
import multiprocessing
import os
import unittest
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from tests.outcomes import Outcome, Verdict, validated


def run_case(case: unittest.TestCase) -> Outcome:
    """Runs the case in a suite of its own, so that a failed fixture counts against it."""
    result = unittest.TestResult()
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        unittest.TestSuite([case]).run(result)
    if not result.wasSuccessful():
        traces = "".join(trace for _, trace in result.errors + result.failures)
        return Outcome(case.id(), Verdict.FAILED, traces or "passed unexpectedly")
    if result.skipped:
        outcome = Outcome(case.id(), Verdict.SKIPPED, result.skipped[0][1])
    else:
        outcome = Outcome(case.id(), Verdict.PASSED)
    return validated(outcome, output.getvalue())


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for each in suite:
        if isinstance(each, unittest.TestSuite):
            yield from cases_in(each)
        else:
            yield each


# A case cannot be sent to another process, so each worker gets them all when it is forked.
inherited: list[list[unittest.TestCase]] = []


def inherit(modules: list[list[unittest.TestCase]]) -> None:
    inherited[:] = modules


def run_module(index: int) -> list[Outcome]:
    return [run_case(case) for case in inherited[index]]


def run_python_tests(cases: list[unittest.TestCase]) -> Iterator[Outcome]:
    """Modules run side by side. The cases of one module run in turn, and may share files."""
    modules: dict[str, list[unittest.TestCase]] = {}
    for case in cases:
        modules.setdefault(type(case).__module__, []).append(case)
    jobs = int(os.environ.get("CAMEO_JOBS") or len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), inherit,
                             (list(modules.values()),)) as workers:
        for outcomes in workers.map(run_module, range(len(modules))):
            yield from outcomes
