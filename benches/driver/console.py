"""Prints the speed comparison a row at a time, as it is measured."""

from __future__ import annotations

from .results import Results
from .speed import Group, Mean, Row, Score
from .tables import partial_means, ratios

NAME_WIDTH = 30
BASELINE_WIDTH = 29
CELL_WIDTH = 15


def print_contestants(results: Results) -> None:
    for library in (results.baseline, results.candidate):
        print(f"{library.name}: {library.path}")
    for number, peer in enumerate(results.peers, 1):
        print(f"peer {number}: {peer.name}")
    print(flush=True)


def print_line(name: str, baseline: str, cells: list[str]) -> None:
    columns = "".join(text.rjust(CELL_WIDTH) for text in cells)
    print(f"{name:<{NAME_WIDTH}}{baseline:>{BASELINE_WIDTH}}{columns}".rstrip(), flush=True)


def print_header(results: Results) -> None:
    name = results.baseline.name
    if results.instructions:
        print(f"Each cell: the {name} library's instructions over its own (higher is better).\n")
        baseline = f"{name + ' count':>20}{'per op':>9}"
    else:
        print("Each cell: speed-up (higher is better), peak-RSS ratio (lower is better).\n")
        baseline = f"{name + ' s':>12}{'KiB':>8}{'ns/op':>9}"
    peers = (f"peer {number}" for number in range(1, len(results.peers) + 1))
    print_line("workload", baseline, [results.candidate.name, *peers])


def cell(results: Results, result: Score | Mean | None) -> str:
    return "  ".join(ratios(results, result)) if result else ""


def print_row(results: Results, row: Row) -> None:
    base, operations = row.scores[results.baseline.name], row.workload.operations
    if results.instructions:
        total, scale = f"{base.cost:,.0f}", 1.0
    else:
        total, scale = f"{base.cost:.3f}{base.rss_kib:8}", 1e9
    each = f"{base.cost * scale / operations:.1f}" if operations else ""
    cells = [
        "FAILED" if rival.name in row.errors else cell(results, row.scores.get(rival.name))
        for rival in results.rivals
    ]
    print_line(row.workload.label, f"{total}{each:>9}", cells)


def print_means(results: Results, group: Group) -> None:
    cells = [cell(results, group.mean(rival.name)) for rival in results.rivals]
    print_line(f"{group.name} geometric mean", "", cells)
    for note in partial_means(results, group):
        print(f"  {note}")
    print()
