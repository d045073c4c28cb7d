"""Compares the contestants on one workload, and takes the means of a group."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import geometric_mean

from .harness import BenchError, Contestant, Harness, Library, Peer, Sample
from .workloads import Workload


@dataclass(frozen=True)
class Score:
    cost: float
    rss_kib: int
    speedup: float
    rss_ratio: float
    all_costs: list[float]


@dataclass(frozen=True)
class Row:
    workload: Workload
    scores: dict[str, Score]
    errors: dict[str, str]


@dataclass(frozen=True)
class Mean:
    speedup: float
    rss_ratio: float
    workloads: int


@dataclass(frozen=True)
class Group:
    name: str
    rows: list[Row]

    def mean(self, contestant: str) -> Mean | None:
        scores = [row.scores[contestant] for row in self.rows if contestant in row.scores]
        if not scores:
            return None
        return Mean(
            speedup=geometric_mean(s.speedup for s in scores),
            rss_ratio=geometric_mean(s.rss_ratio for s in scores),
            workloads=len(scores),
        )


def take_sample(harness: Harness, contestant: Contestant, workload: Workload) -> Sample:
    if isinstance(contestant, Peer):
        return harness.on_peer(contestant, str(workload.file))
    if workload.command:
        return harness.on_library(contestant, list(workload.command))
    arguments = ["file", str(workload.file)] if workload.file else ["run", workload.name]
    return harness.on_library(contestant, [harness.host, *arguments])


def score(samples: list[Sample], baseline: list[Sample]) -> Score:
    cost = min(s.cost for s in samples)
    rss_kib = min(s.rss_kib for s in samples)
    return Score(
        cost=cost,
        rss_kib=rss_kib,
        speedup=min(s.cost for s in baseline) / cost,
        rss_ratio=rss_kib / min(s.rss_kib for s in baseline),
        all_costs=[s.cost for s in samples],
    )


def compare(
    harness: Harness, baseline: Library, rivals: list[Contestant], workload: Workload, runs: int
) -> Row:
    """Runs the contestants in turn, `runs` times over, with the order rotating."""
    entered = [r for r in rivals if workload.file or isinstance(r, Library)]
    order: list[Contestant] = [baseline, *entered]
    samples: dict[str, list[Sample]] = {c.name: [] for c in order}
    errors: dict[str, str] = {}
    expected: str | None = None
    for _ in range(runs):
        for contestant in order:
            if contestant.name in errors:
                continue
            try:
                sample = take_sample(harness, contestant, workload)
                if expected is None:
                    expected = sample.output
                if sample.output != expected:
                    raise BenchError(f"printed {sample.output[:200]!r}, not {expected[:200]!r}")
                samples[contestant.name].append(sample)
            except BenchError as error:
                if contestant is baseline:
                    where = f"{workload.label} on the {baseline.name} library"
                    raise BenchError(f"{where}: {error}") from error
                errors[contestant.name] = str(error)
        order.append(order.pop(0))
    scores = {
        name: score(taken, samples[baseline.name])
        for name, taken in samples.items()
        if name not in errors
    }
    return Row(workload, scores, errors)
