"""What became of each test case, and the report on all of them."""
import enum
import re
from collections import Counter
from dataclasses import dataclass

VALIDATION_MESSAGE = re.compile(r"VUID-|SYNC-HAZARD|Validation (Error|Warning|Performance Warning)")


class Verdict(enum.Enum):
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: Verdict
    reason: str = ""


def validated(outcome: Outcome, output: str) -> Outcome:
    """Fails a case in whose output the Vulkan validation layer spoke."""
    messages = [line for line in output.splitlines() if VALIDATION_MESSAGE.search(line)]
    if not messages or outcome.verdict is Verdict.FAILED:
        return outcome
    return Outcome(outcome.name, Verdict.FAILED, f"Vulkan validation: {messages[0]}")


def report(outcomes: list[Outcome], skips_fail: bool) -> tuple[str, bool]:
    """Returns the text, which ends with the counts, and whether the run succeeded."""
    if skips_fail:
        outcomes = [
            Outcome(each.name, Verdict.FAILED, f"skipped with CI=true: {each.reason}")
            if each.verdict is Verdict.SKIPPED else each
            for each in outcomes
        ]
    lines = [
        f"{verdict.name} {each.name}: " + each.reason.strip().replace("\n", "\n    ")
        for verdict in (Verdict.SKIPPED, Verdict.FAILED)
        for each in outcomes if each.verdict is verdict
    ]
    count = Counter(each.verdict for each in outcomes)
    summary = f"{count[Verdict.PASSED]} passed, {count[Verdict.FAILED]} failed"
    if count[Verdict.SKIPPED]:
        summary += f", {count[Verdict.SKIPPED]} skipped"
    return "\n".join([*lines, summary]), count[Verdict.PASSED] > 0 and not count[Verdict.FAILED]
