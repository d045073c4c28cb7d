#!/usr/bin/env python3
"""Compare the liblua in LIBDIR with the system's. README.md gives the method."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from driver import (
    chart,
    console,
    footprint,
    growth,
    growth_cases,
    hosts,
    speed,
    tables,
    tools,
    workloads,
)
from driver.harness import BENCHES, BenchError, Harness, Library, Peer
from driver.results import Results
from driver.workloads import Workload

ABIS = ("5.4", "5.5", "5.3", "5.2", "5.1")
SPEED_GROUPS = ("lua", "capi", "extra", "classic", "integers", "tools", "hosts")
READINGS = ("pauses", "memory", "sizes")
READING_RUNS = 2  # unless -n is given


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("libdir", type=Path, metavar="LIBDIR", help="directory that holds the candidate")
    add("--abi", choices=ABIS, default=ABIS[0], help="Lua version to compare (default: 5.4)")
    add("-w", "--only", action="append", default=[], metavar="GLOB", help="group or workload name")
    add("-n", "--runs", type=positive, help="runs of each workload (default: 5; see README.md)")
    add("--cases", type=Path, default=BENCHES / "lua", metavar="DIR", help="Lua programs to run")
    add("--peer", action="append", default=[], metavar="COMMAND", help="another Lua to time")
    add("--baseline", type=Path, metavar="LIBDIR", help="a build to use in place of the system's")
    add("--interpreter", action="store_true", help="compare with the candidate's own interpreter")
    add("--instructions", action="store_true", help="count instructions in place of time")
    add("--timeout", type=positive, metavar="SECONDS", help="per run (default: 60; counting: 1200)")
    add("--json", type=Path, metavar="FILE", help="also write the results to FILE")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables to FILE")
    add("--chart", type=Path, metavar="FILE", help="also draw the speed-ups in FILE, as SVG")
    add("--label", default="candidate", metavar="NAME", help="its name in tables and the chart")
    options = parser.parse_args()
    options.reading_runs = options.runs or READING_RUNS
    options.runs = options.runs or (1 if options.instructions else 5)
    options.timeout = options.timeout or (1200 if options.instructions else 60)
    for file in (options.json, options.markdown, options.chart):
        if file and not file.parent.is_dir():
            parser.error(f"{file.parent} is not a directory")
    return options


def library(name: str, directory: Path, abi: str) -> Library:
    path = directory.resolve() / f"liblua{abi}.so.0"
    if not path.is_file():
        raise BenchError(f"{path} does not exist")
    return Library(name, path)


def catalogue(harness: Harness, cases: Path) -> list[Workload]:
    found = [
        *workloads.programs("lua", cases),
        *workloads.capi(harness),
        *workloads.programs("extra", BENCHES / "extra"),
        *workloads.programs("classic", BENCHES / "classic"),
        *(workloads.programs("integers", BENCHES / "integers") if harness.abi >= "5.3" else []),
        *(Workload("tools", tool.name) for tool in tools.TOOLS),
        *hosts.speed(harness),
    ]
    if not harness.instructions:
        found += [*hosts.pauses(harness), *hosts.memory(harness), Workload("sizes", "sizes")]
        found += [Workload("growth", name) for name in growth_cases.for_abi(harness.abi)]
    return found


def prepare(harness: Harness, workload: Workload) -> Workload | str:
    """The workload as it will run, or the reason why it is skipped."""
    if workload.group == "tools":
        return tools.prepare(harness, workload.name)
    return hosts.prepare(harness, workload) if workload.group == "hosts" else workload


def measure_speed(harness: Harness, chosen: list[Workload], results: Results) -> None:
    ready = []
    for workload in (w for w in chosen if w.group in SPEED_GROUPS):
        prepared = prepare(harness, workload)
        if isinstance(prepared, str):
            results.skipped[workload.label] = prepared
        else:
            ready.append(prepared)
    if ready:
        console.print_header(results)
    for name in dict.fromkeys(workload.group for workload in ready):
        group = speed.Group(name, [])
        for workload in (w for w in ready if w.group == name):
            row = speed.compare(harness, results.baseline, results.rivals, workload, results.runs)
            group.rows.append(row)
            console.print_row(results, row)
        results.groups.append(group)
        console.print_means(results, group)


def take_readings(harness: Harness, chosen: list[Workload], results: Results, runs: int) -> None:
    pair = results.baseline, results.candidate
    for group in dict.fromkeys(w.group for w in chosen if w.group in READINGS):
        results.readings[group] = {
            w.name: footprint.compare(harness, *pair, w, runs) for w in chosen if w.group == group
        }
        print(tables.readings_table(results, group).as_text(), flush=True)


def measure_growth(harness: Harness, chosen: list[Workload], results: Results) -> None:
    pair = results.baseline, results.candidate
    cases = growth_cases.for_abi(harness.abi)
    for name in (w.name for w in chosen if w.group == "growth"):
        results.growth.append(growth.compare(harness, *pair, cases[name], results.runs))
    if results.growth:
        for table in tables.growth_tables(results):
            print(table.as_text(), flush=True)


def benchmark(options: argparse.Namespace, build_dir: Path) -> Results:
    candidate = library("candidate", options.libdir, options.abi)
    harness = Harness(build_dir, options.abi, options.timeout, options.instructions)
    baseline = harness.system
    if options.baseline:
        baseline = library("baseline", options.baseline, options.abi)
    if options.interpreter:
        baseline = Library("interpreter", candidate.path, is_interpreted=True)
    elif candidate.path.samefile(baseline.path):
        note = f"note: the candidate is the {baseline.name} library; this measures noise"
        print(note, file=sys.stderr)
    chosen = workloads.select(catalogue(harness, options.cases), options.only)
    peers = [Peer(command) for command in dict.fromkeys(options.peer)]
    results = Results(
        options.abi, options.runs, options.instructions, baseline, candidate, options.label, peers
    )
    console.print_contestants(results)
    measure_speed(harness, chosen, results)
    take_readings(harness, chosen, results, options.reading_runs)
    measure_growth(harness, chosen, results)
    return results


def report(options: argparse.Namespace, results: Results) -> None:
    for label, reason in results.skipped.items():
        print(f"note: skipped {label}: {reason}", file=sys.stderr)
    for label, contestant, message in results.failures():
        print(f"FAILED {label} on {contestant}: {message}", file=sys.stderr)
    if options.json:
        options.json.write_text(results.as_json(), encoding="utf-8")
    if options.markdown:
        options.markdown.write_text(tables.markdown(results), encoding="utf-8")
    if options.chart:
        if not results.groups:
            raise BenchError(f"nothing to chart: choose from {', '.join(SPEED_GROUPS)}")
        options.chart.write_text(chart.svg(results), encoding="utf-8")


def main() -> int:
    options = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="lua-bench-") as build_dir:
            results = benchmark(options, Path(build_dir))
        report(options, results)
    except (BenchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(any(who == results.candidate.name for _, who, _ in results.failures()))


if __name__ == "__main__":
    sys.exit(main())
