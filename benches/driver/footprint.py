"""Pauses, memory and sizes: figures that a program reports of itself, on both libraries."""

from __future__ import annotations

from dataclasses import dataclass

from .harness import BenchError, Harness, Library
from .workloads import Workload

STATES = 10_000

Figures = dict[str, float]


@dataclass(frozen=True)
class Readings:
    """Figures by library. A candidate that failed has an error in their place."""

    figures: dict[str, Figures]
    errors: dict[str, str]


def read(harness: Harness, library: Library, workload: Workload) -> Figures:
    if workload.group == "sizes":
        return sizes(harness, library)
    sample = harness.on_library(library, list(workload.command))
    return {**sample.figures(), "peak_rss_kib": sample.rss_kib}


def sizes(harness: Harness, library: Library) -> Figures:
    objects = harness.on_library(library, [harness.host, "sizes"]).figures()
    states = harness.on_library(library, [harness.probe, "states", str(STATES)]).figures()
    return {**objects, f"{STATES}_states_resident_kib": states["resident_kib"]}


def compare(
    harness: Harness, baseline: Library, candidate: Library, workload: Workload, runs: int
) -> Readings:
    """Reads the libraries in turn, `runs` times over, and keeps the minimum of each figure."""
    least: dict[str, Figures] = {}
    errors: dict[str, str] = {}
    for _ in range(runs):
        for library in (baseline, candidate):
            if library.name in errors:
                continue
            try:
                figures = read(harness, library, workload)
            except BenchError as error:
                if library is baseline:
                    where = f"{workload.label} on the {baseline.name} library"
                    raise BenchError(f"{where}: {error}") from error
                errors[library.name] = str(error)
                least.pop(library.name, None)
                continue
            so_far = least.get(library.name, figures)
            least[library.name] = {name: min(so_far[name], figures[name]) for name in figures}
    return Readings(least, errors)
