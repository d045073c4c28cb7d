#!/usr/bin/env python3
"""windows.py [RUNS]: the speed-up of the `lua` group under Wine, beside that on Linux.

It uses what `tests/wider/run.sh contract windows` has built for 5.4.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
BUILT = PROJECT / "target/wider"

# The clock is read inside, which leaves out the start of Wine.
TIMED = """
local workload, start = assert(loadfile(arg[1])), os.clock()
workload()
io.stderr:write(os.clock() - start)
"""

WINE = {"WINEPREFIX": str(BUILT / "wine"), "WINEDEBUG": "-all"}
DRIVER = BUILT / "windows-reference/driver-5.4.exe"

# For each system, the environments in which its driver finds the reference and Perigee.
ENVIRONMENTS = {
    "Linux": [{"LD_LIBRARY_PATH": path} for path in ("", str(BUILT / "prefix/lib"))],
    "Wine": [
        {**WINE, "WINEPATH": str(BUILT / path)} for path in ("windows-reference/5.4", "windows/bin")
    ],
}


def speed_up(command: list[str | Path], environments: list[dict[str, str]], runs: int) -> float:
    def run(own: dict[str, str]) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, **own}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    pairs = [[run(own) for own in environments] for _ in range(runs)]
    if len({result.stdout for pair in pairs for result in pair}) != 1:
        sys.exit(f"{command[-1]} does not print the same on both")
    reference, perigee = (
        min(float(it.stderr) for it in column) for column in zip(*pairs, strict=True)
    )
    return reference / perigee


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    with tempfile.TemporaryDirectory() as scratch:
        timed, driver = Path(scratch, "timed.lua"), Path(scratch, "driver")
        timed.write_text(TIMED, encoding="utf-8")
        source = PROJECT / "tests/hosts/lib/driver.c"
        subprocess.run(
            ["cc", "-I/usr/include/lua5.4", source, "-llua5.4", "-o", driver], check=True
        )
        drivers: dict[str, list[str | Path]] = {
            "Linux": [driver],
            "Wine": ["/usr/lib/wine/wine64", DRIVER],
        }
        columns: dict[str, list[float]] = {system: [] for system in drivers}
        for workload in sorted((PROJECT / "benches/lua").glob("*.lua")):
            for system, column in columns.items():
                command = [*drivers[system], timed, workload]
                column.append(speed_up(command, ENVIRONMENTS[system], runs))
            print(f"{workload.stem:16}", *(f"{name} {it[-1]:.2f}x" for name, it in columns.items()))
    means = (f"{name} {statistics.geometric_mean(it):.2f}x" for name, it in columns.items())
    print(f"{'mean':16}", *means)


if __name__ == "__main__":
    main()
