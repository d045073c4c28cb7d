"""Measures how time and memory grow when the input is ten times as large."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .growth_cases import Case
from .harness import BenchError, Harness, Library, Sample, TimedOut

SCALE = 10
TIMEOUT = 10
# Linear growth gives 10 and quadratic 100. Caches alone can double the first.
SUPERLINEAR = 30
# A run this long is not worth repeating: noise cannot change what it shows.
LONG_SECONDS = 2


@dataclass(frozen=True)
class Point:
    """The cost of one size, over that of an empty program."""

    seconds: float
    rss_kib: int


@dataclass(frozen=True)
class Curve:
    """One library on one case. A size that timed out has no point."""

    small: Point | None
    large: Point | None
    time_factor: float | None = None
    memory_factor: float | None = None

    @property
    def superlinear(self) -> bool:
        return max(self.time_factor or 0, self.memory_factor or 0) > SUPERLINEAR


@dataclass(frozen=True)
class Growth:
    name: str
    size: int
    timeout: int
    curves: dict[str, Curve]
    errors: dict[str, str]


def best(harness: Harness, library: Library, file: Path, runs: int, timeout: int) -> Sample:
    samples: list[Sample] = []
    while len(samples) < runs and all(s.cost < LONG_SECONDS for s in samples):
        samples.append(harness.on_library(library, [harness.host, "file", str(file)], timeout))
    return Sample(min(s.cost for s in samples), min(s.rss_kib for s in samples), samples[0].output)


def curve(empty: Sample, samples: list[Sample]) -> Curve:
    points = [
        Point(max(s.cost - empty.cost, 0), max(s.rss_kib - empty.rss_kib, 0)) for s in samples
    ]
    if len(points) < 2:
        return Curve(points[0] if points else None, None)
    small, large = points
    return Curve(
        small,
        large,
        time_factor=large.seconds / small.seconds if small.seconds else None,
        memory_factor=large.rss_kib / small.rss_kib if small.rss_kib else None,
    )


def compare(
    harness: Harness, baseline: Library, candidate: Library, case: Case, runs: int
) -> Growth:
    """The baseline may time out. The candidate may not, and must print what the baseline did."""
    timeout = min(TIMEOUT, harness.timeout)
    empty = harness.write("empty.lua", "")
    small = harness.write("small.lua", case.source(case.size))
    large = harness.write("large.lua", case.source(case.size * SCALE))
    curves: dict[str, Curve] = {}
    errors: dict[str, str] = {}
    expected: dict[Path, str] = {}
    for library in (baseline, candidate):
        samples: list[Sample] = []
        try:
            for file in (empty, small, large):
                sample = best(harness, library, file, runs, timeout)
                if expected.setdefault(file, sample.output) != sample.output:
                    raise BenchError(f"printed {sample.output!r}, not {expected[file]!r}")
                samples.append(sample)
        except BenchError as error:
            if library is candidate:
                errors[library.name] = str(error)
            if not isinstance(error, TimedOut):
                if library is candidate:
                    continue
                where = f"growth/{case.name} on the {baseline.name} library"
                raise BenchError(f"{where}: {error}") from error
        if samples:
            curves[library.name] = curve(samples[0], samples[1:])
    return Growth(case.name, case.size, timeout, curves, errors)
