"""Lays the results out as tables, in plain text or Markdown."""

from __future__ import annotations

from dataclasses import dataclass, field

from .footprint import Readings
from .growth import SCALE, Curve, Growth, Point
from .results import Results
from .speed import Group, Mean, Score

CAPTIONS = {
    "pauses": "Pauses: the longest frame beside a large heap, in ms of thread CPU time.",
    "memory": "Memory: peak resident KiB, and the peak that a counting allocator saw.",
    "sizes": "Sizes: bytes requested from the allocator, and resident KiB of many live states.",
}


@dataclass(frozen=True)
class Table:
    """The first column is aligned left and the others right."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
        body = (
            "  ".join([name.ljust(first), *map(str.rjust, cells, others)]).rstrip()
            for name, *cells in lines
        )
        return "\n".join([self.caption, *body, *self.notes]) + "\n"

    def as_markdown(self) -> str:
        rule = ["---", *["---:"] * (len(self.header) - 1)]
        body = "\n".join(
            "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |"
            for line in [self.header, rule, *self.rows]
        )
        return "\n\n".join([self.caption, body, *self.notes]) + "\n"


def partial_means(results: Results, group: Group) -> list[str]:
    total = len(group.rows)
    return [
        f"{results.title(rival)}: the mean covers only {mean.workloads} of {total} workloads"
        for rival in results.rivals
        if (mean := group.mean(rival.name)) and mean.workloads < total
    ]


def ratios(results: Results, result: Score | Mean) -> list[str]:
    """Counts repeat well enough for a third decimal, and the memory under valgrind is its own."""
    if results.instructions:
        return [f"{result.speedup:.3f}x"]
    return [f"{result.speedup:.2f}x", f"{result.rss_ratio:.2f}"]


def speed_table(results: Results, group: Group) -> Table:
    baseline = results.baseline.name
    with_peers = any(row.workload.file for row in group.rows)
    rivals = results.rivals if with_peers else results.rivals[:1]
    if results.instructions:
        caption = f"instructions of the {baseline} library over each other's (higher is better)"
        unit, scale, columns = "M instructions", 1e-6, [""]
    else:
        caption = "speed-up (higher is better) and peak-RSS ratio (lower is better)"
        unit, scale, columns = "s", 1, ["", " RSS"]

    def cells(found: list[Score | Mean | None]) -> list[str]:
        failed = ["failed"] * len(columns)
        return [cell for one in found for cell in (ratios(results, one) if one else failed)]

    rows = [
        [
            row.workload.name,
            f"{row.scores[baseline].cost * scale:.3f}",
            *cells([row.scores.get(rival.name) for rival in rivals]),
        ]
        for row in group.rows
    ]
    rows.append(["**Geometric mean**", "", *cells([group.mean(rival.name) for rival in rivals])])
    titles = [results.title(rival) + column for rival in rivals for column in columns]
    header = ["workload", f"{baseline} {unit}", *titles]
    return Table(f"`{group.name}`: {caption}.", header, rows, partial_means(results, group))


def figure_cells(results: Results, readings: Readings, figure: str) -> list[str]:
    """The baseline's figure, the candidate's and their ratio."""

    def number(value: float) -> str:
        return f"{value:.3f}" if figure.endswith("_ms") else f"{value:,.0f}"

    base = readings.figures[results.baseline.name][figure]
    ours = readings.figures.get(results.candidate.name)
    if not ours:
        return [number(base), "failed", ""]
    return [number(base), number(ours[figure]), f"{ours[figure] / base:.3f}" if base else ""]


def readings_table(results: Results, group: str) -> Table:
    found = results.readings[group]
    comparison = [results.baseline.name, results.label, "ratio"]
    if group == "pauses":
        header = ["heap", *comparison, "frames over 1 ms", "mean ratio", "RSS ratio"]
        rows = [
            [
                name,
                *figure_cells(results, readings, "longest_frame_ms"),
                " / ".join(figure_cells(results, readings, "frames_over_1ms")[:2]),
                figure_cells(results, readings, "mean_frame_ms")[2],
                figure_cells(results, readings, "peak_rss_kib")[2],
            ]
            for name, readings in found.items()
        ]
    else:
        header = ["figure", *comparison]
        rows = [
            [
                figure if name == group else f"{name} {figure}",
                *figure_cells(results, readings, figure),
            ]
            for name, readings in found.items()
            for figure in readings.figures[results.baseline.name]
        ]
    return Table(CAPTIONS[group], header, rows)


def curve_cells(case: Growth, curve: Curve | None) -> list[str]:
    def time(point: Point | None) -> str:
        return f"{point.seconds * 1e3:,.1f}" if point else f"> {case.timeout} s"

    def memory(point: Point | None) -> str:
        return f"{point.rss_kib / 1024:.1f}" if point else ""

    def factor(value: float | None) -> str:
        return "" if value is None else f"{value:.1f}"

    if curve is None:
        return ["failed", *[""] * 5]
    times = [time(curve.small), time(curve.large), factor(curve.time_factor)]
    return [*times, memory(curve.small), memory(curve.large), factor(curve.memory_factor)]


def growth_tables(results: Results) -> list[Table]:
    header = ["case", "N", "ms at N", f"at {SCALE} N", "factor", "MiB at N", f"at {SCALE} N"]
    tables = []
    for library in (results.candidate, results.baseline):
        curves = [(case, case.curves.get(library.name)) for case in results.growth]
        rows = [[case.name, f"{case.size:,}", *curve_cells(case, curve)] for case, curve in curves]
        steep = [case.name for case, curve in curves if curve and curve.superlinear]
        stopped = [case.name for case, curve in curves if curve and not curve.large]
        notes = [
            f"{what}: {', '.join(names)}."
            for what, names in (("Faster than linear", steep), ("Timed out", stopped))
            if names
        ]
        caption = f"Growth, {results.title(library)}: time and peak RSS over an empty program's."
        tables.append(Table(caption, [*header, "factor"], rows, notes))
    return tables


def markdown(results: Results) -> str:
    tables = [
        *(speed_table(results, group) for group in results.groups),
        *(readings_table(results, name) for name in results.readings),
        *(growth_tables(results) if results.growth else []),
    ]
    skipped = (f"Skipped {label}: {reason}.\n" for label, reason in results.skipped.items())
    return "\n".join([*(table.as_markdown() for table in tables), *skipped])
