"""The runner must not let a failure through."""
import unittest

from tests.meson_cases import CANARY, program_outcomes
from tests.outcomes import Outcome, Verdict, report
from tests.python_cases import cases_in, run_python_tests

PASSED, SKIPPED, FAILED = Verdict.PASSED, Verdict.SKIPPED, Verdict.FAILED
HAZARD = "Validation Error: [ SYNC-HAZARD-READ-AFTER-WRITE ]\n"
END = "[==========] 2 tests from 1 test suite ran. (0 ms total)\n"


def case(name: str, mark: str = "OK", output: str = "") -> str:
    return f"[ RUN      ] {name}\n{output}[ {mark:>8} ] {name} (0 ms)\n"


def verdicts(result: str, output: str, name: str = "p", is_gtest: bool = True) -> list[Verdict]:
    return [each.verdict for each in program_outcomes(name, is_gtest, result, output)]


class Programs(unittest.TestCase):
    def test_counts_each_case_once(self) -> None:
        output = case("A.b/1") + case("A.b/10", " FAILED ") + END + "[  FAILED  ] A.b/10\n"
        self.assertEqual(verdicts("FAIL", output), [PASSED, FAILED])

    def test_keeps_the_reason_of_a_skip(self) -> None:
        output = case("A.b", "SKIPPED", "a.cpp:3: Skipped\nno data\n") + END
        self.assertEqual(program_outcomes("p", True, "OK", output),
                         [Outcome("p/A.b", SKIPPED, "no data")])

    def test_a_disabled_case_is_a_skip(self) -> None:
        output = "[ DISABLED ] A.DISABLED_a\n" + case("A.b") + END
        self.assertEqual(verdicts("OK", output), [SKIPPED, PASSED])

    def test_an_unfinished_program_fails(self) -> None:
        for result in ("FAIL", "TIMEOUT", "OK"):
            self.assertEqual(verdicts(result, case("A.a") + "[ RUN      ] A.b\n"), [PASSED, FAILED])

    def test_a_crash_at_exit_fails(self) -> None:
        self.assertEqual(verdicts("FAIL", case("A.a") + END), [PASSED, FAILED])

    def test_a_program_without_cases_fails(self) -> None:
        self.assertEqual(verdicts("OK", END), [FAILED])

    def test_a_validation_message_fails_its_case(self) -> None:
        for message in ("VUID-vkCmdDispatch-None\n", "SYNC-HAZARD-X\n", "Validation Warning\n"):
            output = case("A.a", output=message) + case("A.b") + END
            self.assertEqual(verdicts("OK", output), [FAILED, PASSED])

    def test_a_validation_message_elsewhere_fails_the_program(self) -> None:
        self.assertEqual(verdicts("OK", case("A.a") + END + HAZARD), [PASSED, FAILED])
        self.assertEqual(verdicts("OK", HAZARD, is_gtest=False), [FAILED])

    def test_the_canary_must_sing_and_live(self) -> None:
        self.assertEqual(verdicts("OK", HAZARD, CANARY), [PASSED])
        self.assertEqual(verdicts("OK", case("A.a") + END, CANARY), [FAILED])
        self.assertEqual(verdicts("FAIL", HAZARD, CANARY), [FAILED])


class PythonCases(unittest.TestCase):
    def test_finds_every_kind_of_outcome(self) -> None:
        bodies = (lambda: None, lambda: self.skipTest("no data"), self.fail, lambda: print(HAZARD))
        suite = unittest.TestSuite([unittest.TestSuite(map(unittest.FunctionTestCase, bodies))])
        self.assertEqual([each.verdict for each in run_python_tests(list(cases_in(suite)))],
                         [PASSED, SKIPPED, FAILED, FAILED])


class Report(unittest.TestCase):
    OUTCOMES = [Outcome("a", PASSED), Outcome("b", SKIPPED, "no data")]

    def test_lists_skips(self) -> None:
        self.assertEqual(report(self.OUTCOMES, skips_fail=False),
                         ("SKIPPED b: no data\n1 passed, 0 failed, 1 skipped", True))

    def test_a_skip_fails_in_ci(self) -> None:
        self.assertEqual(report(self.OUTCOMES, skips_fail=True),
                         ("FAILED b: skipped with CI=true: no data\n1 passed, 1 failed", False))

    def test_an_empty_run_fails(self) -> None:
        self.assertEqual(report([], skips_fail=False), ("0 passed, 0 failed", False))
