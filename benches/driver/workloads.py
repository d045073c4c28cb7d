"""Names what can be measured, and picks from it by the patterns of the command line."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .harness import BenchError, Harness


@dataclass(frozen=True)
class Workload:
    group: str
    name: str
    file: Path | None = None  # a Lua program, which peers can run too
    operations: int | None = None
    command: tuple[str, ...] = ()  # a program other than the C API's host, with its arguments

    @property
    def label(self) -> str:
        return f"{self.group}/{self.name}"

    def matches(self, pattern: str) -> bool:
        return any(fnmatchcase(text, pattern) for text in (self.group, self.name, self.label))


def programs(group: str, directory: Path) -> list[Workload]:
    files = sorted(directory.resolve().glob("*.lua"))
    if not files:
        raise BenchError(f"{directory} holds no Lua programs")
    return [Workload(group, file.stem, file) for file in files]


def capi(harness: Harness) -> list[Workload]:
    return [Workload("capi", name, None, count) for name, count in harness.capi_operations.items()]


def select(workloads: list[Workload], patterns: list[str]) -> list[Workload]:
    for pattern in patterns:
        if not any(w.matches(pattern) for w in workloads):
            raise BenchError(f"no workload matches {pattern!r}")
    return [w for w in workloads if not patterns or any(w.matches(p) for p in patterns)]
