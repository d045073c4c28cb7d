#!/usr/bin/env python3
"""inspector.py PREFIX [RUNS]: the cost of `perigee profile`, and the time of `perigee heap`."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

# The process says when it starts and ends, since standing still takes no processor time.
REPEATED = """
local workload, turns = assert(loadfile(arg[1])), tonumber(arg[2])
print = function() end
io.stderr:write("start\\n")
for _ = 1, turns do workload() end
io.stderr:write("end\\n")
"""

HEAP = """
items = {}
for i = 1, 250000 do items[i] = { name = "item " .. i, tags = { i }, owner = {} } end
print() io.flush() io.read()
"""

TURNS = 4
MODES = {"off": None, "time": [], "alloc": ["--alloc"]}


def seconds(prefix: Path, options: list[str] | None, workload: Path) -> float:
    profiler: list[str | Path] = (
        [] if options is None else [prefix / "bin/perigee", "profile", *options, "--"]
    )
    command = [*profiler, prefix / "bin/lua5.4", "-", workload, str(TURNS)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as run:
        assert run.stdin and run.stderr
        run.stdin.write(REPEATED.encode())
        run.stdin.close()
        start, end = (time.perf_counter() for _ in run.stderr)
    return end - start


def heap_seconds(prefix: Path) -> float:
    with subprocess.Popen(
        [prefix / "bin/lua5.4", "-e", HEAP], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as run:
        assert run.stdout
        run.stdout.readline()
        start = time.perf_counter()
        subprocess.run([prefix / "bin/perigee", "heap", "-n", "3", str(run.pid)], check=True)
        return time.perf_counter() - start


def main() -> None:
    prefix, runs = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 5
    ratios: dict[str, list[float]] = {"time": [], "alloc": []}
    for workload in sorted((Path(__file__).parent / "lua").glob("*.lua")):
        times = [
            {mode: seconds(prefix, options, workload) for mode, options in MODES.items()}
            for _ in range(runs)
        ]
        for mode, column in ratios.items():
            column.append(min(it[mode] for it in times) / min(it["off"] for it in times))
        print(
            f"{workload.stem:16}", *(f"{mode} {column[-1]:.3f}" for mode, column in ratios.items())
        )
    print(
        f"{'mean':16}",
        *(f"{mode} {statistics.geometric_mean(column):.3f}" for mode, column in ratios.items()),
    )
    print(f"A heap of a million objects took {heap_seconds(prefix):.2f} s.")


if __name__ == "__main__":
    main()
