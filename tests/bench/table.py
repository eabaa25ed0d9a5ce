"""Holds the benchmark's turns to the targets and the limits."""
from dataclasses import dataclass
from statistics import median, quantiles

from tests.bench.targets import Figure, Relation, Row, Run


@dataclass(frozen=True)
class Turn:
    cpu_ms: float
    clock_ms: float = 0
    peak_rss_mb: float = 0
    multiply_adds: float = 0
    instruction_set: str = ""
    frames_ms: tuple[float, ...] = ()  # The CPU time of each frame.

    def value(self, figure: Figure) -> float:
        return {Figure.CPU_TIME: self.cpu_ms, Figure.CLOCK_TIME: self.clock_ms,
                Figure.MEMORY: self.peak_rss_mb}[figure]


Turns = dict[Run, list[Turn]]


def best_ms(turns: list[Turn]) -> float:
    """A limit is the best that the machine did: a busy neighbour must not flatter the shares."""
    return min(turn.cpu_ms for turn in turns)


def multiply_adds_per_ms(peak: list[Turn]) -> float:
    return peak[0].multiply_adds / best_ms(peak)


def limit_ms(row: Row, turns: Turns) -> float | None:
    if not row.limit:
        return None
    work = turns[Run(row.limit.model)][0].multiply_adds / multiply_adds_per_ms(turns[row.peak()])
    copy = best_ms(turns[Run(row.limit.copy)]) if row.limit.copy else 0
    return (work + copy) * row.limit.streams / row.limit.cores


def compared(relation: Relation, ours: float, other: float) -> float:
    if relation is Relation.LARGER:
        return ours - other
    return other / ours if relation is Relation.FASTER else ours / other


def verdict(row: Row, result: float) -> list[str]:
    if row.target is None:
        return ["", ""]
    if row.relation is Relation.FASTER:
        return [f"{row.target:g} or more", "yes" if result >= row.target else "no"]
    return [f"{row.target:g} or less", "yes" if result <= row.target else "no"]


def spread(turns: list[Turn]) -> str:
    """The median frame and the 99th percentile, over all rounds."""
    frames = [ms for turn in turns for ms in turn.frames_ms]
    if len(frames) < 2:
        return ""
    return f"{median(frames):.2f}, {quantiles(frames, n=100, method='inclusive')[-1]:.2f}"


def cells(row: Row, turns: Turns) -> list[str]:
    def values(run: Run) -> list[float]:
        return [turn.value(row.figure) for turn in turns[run]]

    # A peer that cannot do the job has no turns.
    able = [run for run in row.against if turns[run]]
    if not able:
        return [f"{median(values(row.run)):.2f} {row.figure.value}", "no peer can"]
    against = min(able, key=lambda run: median(values(run)))
    ours, others = values(row.run), values(against)
    result = compared(row.relation, median(ours), median(others))
    rounds = [compared(row.relation, *pair) for pair in zip(ours, others)]
    limit = limit_ms(row, turns)
    memory = max(turn.peak_rss_mb for turn in turns[row.run])
    return [f"{median(ours):.2f} {row.figure.value}",
            f"{against.peer or against.job}: {median(others):.2f}",
            f"{result:.2f} {row.relation.value}",
            f"{min(rounds):.2f} to {max(rounds):.2f}",
            *verdict(row, result),
            *([f"{limit:.2f}", f"{limit / median(ours):.0%}"] if limit else ["", ""]),
            f"{memory:.0f}" if memory else "", spread(turns[row.run])]


def table(rows: dict[str, Row], turns: Turns) -> str:
    heads = ["Job", "Cameo", "Against", "Result", "Range over the rounds", "Target", "Holds",
             "Limit, ms", "Fraction of the limit", "Peak MB",
             "Median frame and 99th percentile, ms"]
    lines = [heads, ["---"] * len(heads)]
    lines += [[name, *cells(row, turns)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def limits(turns: Turns) -> list[str]:
    """The measurements that the limits are made of."""
    by_set = {each[0].instruction_set: each for run, each in turns.items() if run.job == "peak"}
    peaks = [f"Arithmetic peak on {name}: {multiply_adds_per_ms(each) / 1e6:.1f} GMAC/s"
             for name, each in by_set.items()]
    return peaks + [f"A copy of a {run.job.removeprefix('copy_')} frame: {best_ms(each):.2f} ms"
                    for run, each in turns.items() if run.job.startswith("copy_")]
