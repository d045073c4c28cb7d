"""The groups `hosts`, `pauses` and `memory`: rows that run inside an embedding program."""

from __future__ import annotations

import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from .harness import BENCHES, Harness, must_succeed
from .workloads import Workload

HOSTS = BENCHES / "hosts"
TOPICS = ("bindings", "hooks", "keys", "library")
TOLUA_ROWS = ("tolua_properties", "tolua_methods", "tolua_values")
TOLUA_GENERATOR = "tolua++5.1"


def row_names(harness: Harness, file: Path) -> list[str]:
    return sorted(must_succeed([harness.embedder, "list", str(file)]).stdout.split())


def rows(harness: Harness, group: str, file: Path) -> list[Workload]:
    return [
        Workload(group, name, command=(harness.embedder, "run", str(file), name))
        for name in row_names(harness, file)
    ]


def game(harness: Harness, group: str, mode: str) -> Workload:
    return Workload(group, "sol2_frames", command=(harness.game, mode, str(HOSTS / "game.lua")))


def speed(harness: Harness) -> list[Workload]:
    return [
        *(row for topic in TOPICS for row in rows(harness, "hosts", HOSTS / f"{topic}.lua")),
        game(harness, "hosts", "run"),
        *(Workload("hosts", name) for name in TOLUA_ROWS),
    ]


def pauses(harness: Harness) -> list[Workload]:
    file = BENCHES / "pauses.lua"
    suffixes = {"incremental": "", **({"generational": "_gen"} if harness.abi >= "5.4" else {})}
    return [
        Workload(
            "pauses", name + suffix, command=(harness.embedder, "frames", str(file), name, mode)
        )
        for mode, suffix in suffixes.items()
        for name in row_names(harness, file)
    ]


def memory(harness: Harness) -> list[Workload]:
    return [*rows(harness, "memory", BENCHES / "memory.lua"), game(harness, "memory", "heap")]


def prepare(harness: Harness, workload: Workload) -> Workload | str:
    """The workload with its program built, or the reason why it is skipped."""
    if workload.name not in TOLUA_ROWS:
        return workload
    if harness.abi != "5.1":
        return "Debian builds tolua++ for Lua 5.1 only"
    if not shutil.which(TOLUA_GENERATOR):
        return "tolua++ is not installed (Debian's package is libtolua++5.1-dev)"
    sources, program = HOSTS / "tolua", harness.directory / "tolua"
    if not program.exists():
        glue, main = f"{program}.cpp", f"{program}.o"
        must_succeed([TOLUA_GENERATOR, "-n", "world", "-o", glue, str(sources / "world.pkg")])
        must_succeed([*harness.cc, "-c", "-o", main, str(sources / "main.c"), *harness.lua_flags])
        cxx = [*shlex.split(os.environ.get("CXX", "c++")), "-O2", f"-I{sources}"]
        # The package's header declares C linkage for the library, and not for what it generates.
        linkage = '-DTOLUA_API=extern "C"'
        libraries = ["-ltolua++5.1", *harness.lua_flags]
        must_succeed([*cxx, linkage, "-o", str(program), glue, main, *libraries])
    return replace(workload, command=(str(program), str(sources / "rows.lua"), workload.name))
