"""Pauses and sizes: figures that a program reports of itself, on each of the two libraries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .harness import BenchError, Harness, Library

STATES = 10_000

Figures = dict[str, float]


@dataclass(frozen=True)
class Readings:
    """Figures by library. A candidate that failed has an error in their place."""

    figures: dict[str, Figures]
    errors: dict[str, str]


def pauses(harness: Harness, library: Library) -> Figures:
    sample = harness.on_library(library, [harness.probe, "pauses"])
    return {**sample.figures(), "peak_rss_kib": sample.rss_kib}


def sizes(harness: Harness, library: Library) -> Figures:
    objects = harness.on_library(library, [harness.host, "sizes"]).figures()
    states = harness.on_library(library, [harness.probe, "states", str(STATES)]).figures()
    return {**objects, f"{STATES}_states_resident_kib": states["resident_kib"]}


def compare(
    harness: Harness,
    baseline: Library,
    candidate: Library,
    read: Callable[[Harness, Library], Figures],
    runs: int,
) -> Readings:
    """Reads the libraries in turn, `runs` times over, and keeps the minimum of each figure."""
    least: dict[str, Figures] = {}
    errors: dict[str, str] = {}
    for _ in range(runs):
        for library in (baseline, candidate):
            if library.name in errors:
                continue
            try:
                figures = read(harness, library)
            except BenchError as error:
                if library is baseline:
                    where = f"{read.__name__} on the {baseline.name} library"
                    raise BenchError(f"{where}: {error}") from error
                errors[library.name] = str(error)
                least.pop(library.name, None)
                continue
            so_far = least.get(library.name, figures)
            least[library.name] = {name: min(so_far[name], figures[name]) for name in figures}
    return Readings(least, errors)
