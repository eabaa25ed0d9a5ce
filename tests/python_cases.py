"""Runs unittest cases and finds the outcome of each."""
import contextlib
import io
import unittest
from collections.abc import Iterator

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


def run_python_tests(suite: unittest.TestSuite) -> Iterator[Outcome]:
    for each in suite:
        if isinstance(each, unittest.TestSuite):
            yield from run_python_tests(each)
        else:
            yield run_case(each)
