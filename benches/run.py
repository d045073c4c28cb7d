#!/usr/bin/env python3
"""Compare the liblua in LIBDIR with the system's. README.md gives the method."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
ABIS = ("5.4", "5.3", "5.1")
GROUPS = ("lua", "capi")
SYSTEM = "system"
CANDIDATE = "candidate"
NAME_WIDTH = 22


class BenchError(Exception):
    """A step failed, so its timing must not be used."""


@dataclass(frozen=True)
class Workload:
    group: str
    name: str
    target: str  # a file for the lua group, a workload name for the capi group
    operations: int | None = None

    @property
    def label(self) -> str:
        return f"{self.group}/{self.name}"


@dataclass(frozen=True)
class Library:
    """A contestant that runs through the host program."""

    name: str
    path: Path


@dataclass(frozen=True)
class Peer:
    """A contestant that is a command taking a Lua file as its last argument."""

    name: str


Contestant = Library | Peer


@dataclass(frozen=True)
class Sample:
    seconds: float
    rss_kib: int
    output: str


@dataclass(frozen=True)
class Score:
    seconds: float
    rss_kib: int
    speedup: float
    rss_ratio: float
    ns_per_operation: float | None
    all_seconds: list[float]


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


def environment(library_dir: Path | None = None) -> dict[str, str]:
    """The caller's environment, less whatever could change which Lua runs and how."""
    dropped = ("LD_LIBRARY_PATH", "LD_PRELOAD", "LUA_INIT")
    env = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
    if library_dir is not None:
        env["LD_LIBRARY_PATH"] = str(library_dir)
    return env


def execute(command: list[str], env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="backslashreplace",
            check=False,
        )
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error


def must_succeed(command: list[str]) -> subprocess.CompletedProcess[str]:
    done = execute(command, environment())
    if done.returncode != 0:
        raise BenchError(f"{shlex.join(command)} failed:\n{done.stderr}")
    return done


def loaded_library(stderr: str) -> Path:
    for line in stderr.splitlines():
        if line.startswith("library: "):
            return Path(line.removeprefix("library: "))
    raise BenchError("the host did not report its library")


class Harness:
    """Builds the host and the launcher in `directory` and takes samples with them."""

    def __init__(self, directory: Path, abi: str, timeout: int) -> None:
        self.host = str(directory / "host")
        self.launcher = str(directory / "measure")
        self.report = directory / "report"
        self.timeout = timeout

        cc = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-O2", "-Wall", "-Wextra"]
        lua = shlex.split(must_succeed(["pkg-config", "--cflags", "--libs", f"lua{abi}"]).stdout)
        must_succeed([*cc, "-o", self.host, str(HERE / "capi" / "host.c"), *lua, "-ldl"])
        must_succeed([*cc, "-o", self.launcher, str(HERE / "measure.c")])

        listing = must_succeed([self.host, "list"])
        self.system = Library(SYSTEM, loaded_library(listing.stderr))
        self.capi_workloads = [
            Workload("capi", name, name, int(count))
            for name, count in map(str.split, listing.stdout.splitlines())
        ]

    def sample(self, contestant: Contestant, workload: Workload) -> Sample:
        if isinstance(contestant, Library):
            command = [self.host, "file" if workload.group == "lua" else "run"]
            env = environment(None if contestant is self.system else contestant.path.parent)
        else:
            command, env = shlex.split(contestant.name), environment()
        launcher = [self.launcher, str(self.report), str(self.timeout)]
        done = execute([*launcher, *command, workload.target], env)

        if done.returncode == 128 + signal.SIGALRM:
            raise BenchError(f"still running after {self.timeout} s")
        if done.returncode != 0:
            raise BenchError(f"exit status {done.returncode}: {done.stderr.strip()[-300:]}")
        if isinstance(contestant, Library):
            loaded = loaded_library(done.stderr)
            if not loaded.samefile(contestant.path):
                raise BenchError(f"ran on {loaded}, not on {contestant.path}")
        seconds, rss_kib = self.report.read_text().split()
        return Sample(float(seconds), int(rss_kib), done.stdout)


def score(workload: Workload, samples: list[Sample], baseline: list[Sample]) -> Score:
    seconds = min(s.seconds for s in samples)
    rss_kib = min(s.rss_kib for s in samples)
    return Score(
        seconds=seconds,
        rss_kib=rss_kib,
        speedup=min(s.seconds for s in baseline) / seconds,
        rss_ratio=rss_kib / min(s.rss_kib for s in baseline),
        ns_per_operation=seconds * 1e9 / workload.operations if workload.operations else None,
        all_seconds=[s.seconds for s in samples],
    )


def compare(harness: Harness, rivals: list[Contestant], workload: Workload, runs: int) -> Row:
    """Runs the contestants in turn, `runs` times over, with the order rotating."""
    entered = [r for r in rivals if workload.group == "lua" or isinstance(r, Library)]
    order: list[Contestant] = [harness.system, *entered]
    samples: dict[str, list[Sample]] = {c.name: [] for c in order}
    errors: dict[str, str] = {}
    expected: str | None = None
    for _ in range(runs):
        for contestant in order:
            if contestant.name in errors:
                continue
            try:
                sample = harness.sample(contestant, workload)
                if expected is None:
                    expected = sample.output
                if sample.output != expected:
                    raise BenchError(f"printed {sample.output[:200]!r}, not {expected[:200]!r}")
                samples[contestant.name].append(sample)
            except BenchError as error:
                if contestant is harness.system:
                    raise BenchError(f"{workload.label} on the system library: {error}") from error
                errors[contestant.name] = str(error)
        order.append(order.pop(0))
    scores = {
        name: score(workload, taken, samples[SYSTEM])
        for name, taken in samples.items()
        if name not in errors
    }
    return Row(workload, scores, errors)


def geometric_means(rows: list[Row], names: list[str]) -> dict[str, Mean]:
    means = {}
    for name in names:
        scores = [row.scores[name] for row in rows if name in row.scores]
        if scores:
            means[name] = Mean(
                speedup=geometric_mean(s.speedup for s in scores),
                rss_ratio=geometric_mean(s.rss_ratio for s in scores),
                workloads=len(scores),
            )
    return means


def cell(result: Score | Mean | None, absent: str = "") -> str:
    text = f"{result.speedup:.2f}x {result.rss_ratio:5.2f}" if result else absent
    return f"{text:>15}"


def print_header(system: Library, candidate: Library, peers: list[Peer]) -> None:
    titles = [CANDIDATE, *(f"peer {number}" for number in range(1, len(peers) + 1))]
    print(f"{SYSTEM}: {system.path}\n{CANDIDATE}: {candidate.path}")
    for title, peer in zip(titles[1:], peers, strict=True):
        print(f"{title}: {peer.name}")
    print("\nEach cell: speed-up (higher is better), peak-RSS ratio (lower is better).\n")
    columns = "".join(f"{title:>15}" for title in titles)
    print(f"{'workload':<{NAME_WIDTH}}{'system s':>9}{'KiB':>8}{'ns/op':>9}{columns}")


def print_row(row: Row, names: list[str]) -> None:
    base = row.scores[SYSTEM]
    per_operation = f"{base.ns_per_operation:.1f}" if base.ns_per_operation else ""
    system = f"{base.seconds:9.3f}{base.rss_kib:8}{per_operation:>9}"
    cells = "".join(cell(row.scores.get(n), "FAILED" if n in row.errors else "") for n in names)
    print(f"{row.workload.label:<{NAME_WIDTH}}{system}{cells}".rstrip(), flush=True)


def print_means(group: str, means: dict[str, Mean], names: list[str], total: int) -> None:
    cells = "".join(cell(means.get(name)) for name in names)
    print(f"{f'{group} geometric mean':<{NAME_WIDTH + 26}}{cells}".rstrip())
    for name, mean in means.items():
        if mean.workloads < total:
            print(f"  {name}: the mean covers only {mean.workloads} of {total} workloads")
    print()


def select(workloads: list[Workload], patterns: list[str]) -> list[Workload]:
    def matches(workload: Workload, pattern: str) -> bool:
        return any(fnmatchcase(s, pattern) for s in (workload.group, workload.name, workload.label))

    for pattern in patterns:
        if not any(matches(w, pattern) for w in workloads):
            raise BenchError(f"no workload matches {pattern!r}")
    return [w for w in workloads if not patterns or any(matches(w, p) for p in patterns)]


def write_json(path: Path, runs: int, rows: list[Row], means: dict[str, dict[str, Mean]]) -> None:
    workloads = {row.workload.label: {"scores": row.scores, "errors": row.errors} for row in rows}
    document = {"runs": runs, "geometric_means": means, "workloads": workloads}
    path.write_text(json.dumps(document, indent=2, default=asdict) + "\n")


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
    add("-n", "--runs", type=positive, default=5, help="runs of each workload (default: 5)")
    add("--cases", type=Path, default=HERE / "lua", metavar="DIR", help="Lua programs to run")
    add("--peer", action="append", default=[], metavar="COMMAND", help="another Lua to time")
    add("--timeout", type=positive, default=60, metavar="SECONDS", help="per run (default: 60)")
    add("--json", type=Path, metavar="FILE", help="also write the results to FILE")
    return parser.parse_args()


def benchmark(options: argparse.Namespace, build_dir: Path) -> bool:
    """Prints the comparison and returns whether the candidate passed every workload."""
    candidate = Library(CANDIDATE, options.libdir.resolve() / f"liblua{options.abi}.so.0")
    if not candidate.path.is_file():
        raise BenchError(f"{candidate.path} does not exist")
    files = sorted(options.cases.resolve().glob("*.lua"))
    if not files:
        raise BenchError(f"{options.cases} holds no Lua programs")

    harness = Harness(build_dir, options.abi, options.timeout)
    if candidate.path.samefile(harness.system.path):
        print("note: the candidate is the system library; this measures noise", file=sys.stderr)
    lua_workloads = [Workload("lua", file.stem, str(file)) for file in files]
    workloads = select(lua_workloads + harness.capi_workloads, options.only)
    peers = [Peer(command) for command in dict.fromkeys(options.peer)]
    rivals: list[Contestant] = [candidate, *peers]
    names = [rival.name for rival in rivals]

    print_header(harness.system, candidate, peers)
    rows: list[Row] = []
    means: dict[str, dict[str, Mean]] = {}
    for group in GROUPS:
        group_rows = []
        for workload in (w for w in workloads if w.group == group):
            group_rows.append(compare(harness, rivals, workload, options.runs))
            print_row(group_rows[-1], names)
        if group_rows:
            means[group] = geometric_means(group_rows, names)
            print_means(group, means[group], names, len(group_rows))
        rows += group_rows

    for row in rows:
        for name, message in row.errors.items():
            print(f"FAILED {row.workload.label} on {name}: {message}", file=sys.stderr)
    if options.json:
        write_json(options.json, options.runs, rows, means)
    return not any(CANDIDATE in row.errors for row in rows)


def main() -> int:
    options = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="lua-bench-") as build_dir:
            return 0 if benchmark(options, Path(build_dir)) else 1
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
