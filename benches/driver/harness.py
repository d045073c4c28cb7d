"""Builds the C programs and takes single measurements with them.

A run counts only if it succeeded and was bound to the library that it was meant for.
"""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

BENCHES = Path(__file__).resolve().parent.parent
# Not callgrind: it takes each jump between handlers for a call, and its stack fills the memory.
INSTRUCTION_COUNTER = ("valgrind", "-q", "--tool=cachegrind", "--cache-sim=no")


class BenchError(Exception):
    """A step failed, so its timing must not be used."""


class TimedOut(BenchError):
    """A run was stopped at its time limit."""


@dataclass(frozen=True)
class Library:
    """A contestant that runs through the host program."""

    name: str
    path: Path
    is_interpreted: bool = False  # it runs with its compiler turned off


@dataclass(frozen=True)
class Peer:
    """A contestant that is a command taking a Lua file as its last argument."""

    name: str


Contestant = Library | Peer


@dataclass(frozen=True)
class Sample:
    cost: float  # CPU seconds, or instructions if the harness counts those
    rss_kib: int
    output: str

    def figures(self) -> dict[str, float]:
        """The output of a program that prints a name and a number on each line."""
        return {name: float(number) for name, number in map(str.split, self.output.splitlines())}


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


def reference_flags(abi: str) -> list[str]:
    """What builds a program on the reference. That is Debian's, but for 5.5 conda-forge's."""
    if abi != "5.5":
        return shlex.split(must_succeed(["pkg-config", "--cflags", "--libs", f"lua{abi}"]).stdout)
    prefix = must_succeed([str(BENCHES.parent / "tests/wider/reference-5.5.sh")]).stdout.strip()
    # Unlike the older kind of search path, this one gives way to `LD_LIBRARY_PATH`.
    search_path = f"-Wl,--enable-new-dtags,-rpath,{prefix}/lib"
    return [f"-I{prefix}/include", f"-L{prefix}/lib", "-llua", search_path]


class Harness:
    """Builds the C programs in `directory` and takes samples with them."""

    def __init__(self, directory: Path, abi: str, timeout: int, instructions: bool) -> None:
        self.directory = directory
        self.abi = abi
        self.timeout = timeout
        self.instructions = instructions
        if instructions:
            must_succeed(["valgrind", "--version"])

        compiler = shlex.split(os.environ.get("CC", "cc"))
        self.cc = [*compiler, "-std=c11", "-O2", "-Wall", "-Wextra"]
        self.lua_flags = [*reference_flags(abi), "-ldl"]
        self.host = self._build("capi/host.c", self.lua_flags)
        self.probe = self._build("probe.c", self.lua_flags)
        self.embedder = self._build("embedder.c", self.lua_flags)
        self.game = self._build("hosts/game.c", self.lua_flags)
        self.launcher = self._build("measure.c", [])

        listing = must_succeed([self.host, "list"])
        self.system = Library("system", loaded_library(listing.stderr))
        self.capi_operations = {
            name: int(count) for name, count in map(str.split, listing.stdout.splitlines())
        }

    def _build(self, source: str, flags: list[str]) -> str:
        program = str(self.directory / Path(source).stem)
        must_succeed([*self.cc, "-o", program, str(BENCHES / source), *flags])
        return program

    def write(self, name: str, text: str) -> Path:
        """Stores a generated input for as long as the harness lasts."""
        path = self.directory / name
        path.write_text(text)
        return path

    def on_library(
        self, library: Library, command: list[str], timeout: int | None = None
    ) -> Sample:
        """Runs one of the C programs."""
        env = environment(None if library is self.system else library.path.parent)
        if library.is_interpreted:
            env["PERIGEE_JIT"] = "0"
        sample, stderr = self._launch(command, env, timeout or self.timeout)
        loaded = loaded_library(stderr)
        if not loaded.samefile(library.path):
            raise BenchError(f"ran on {loaded}, not on {library.path}")
        return sample

    def on_peer(self, peer: Peer, file: str) -> Sample:
        return self._launch([*shlex.split(peer.name), file], environment(), self.timeout)[0]

    def _launch(self, command: list[str], env: dict[str, str], timeout: int) -> tuple[Sample, str]:
        report, profile = self.directory / "report", self.directory / "profile"
        if self.instructions:
            command = [*INSTRUCTION_COUNTER, f"--cachegrind-out-file={profile}", *command]
            profile.write_text("")
        done = execute([self.launcher, str(report), str(timeout), *command], env)
        if done.returncode == 128 + signal.SIGALRM:
            raise TimedOut(f"still running after {timeout} s")
        if done.returncode != 0:
            raise BenchError(f"exit status {done.returncode}: {done.stderr.strip()[-300:]}")
        seconds, rss_kib = report.read_text().split()
        cost = instruction_count(profile) if self.instructions else float(seconds)
        return Sample(cost, int(rss_kib), done.stdout), done.stderr


def instruction_count(profile: Path) -> int:
    found = re.search(rb"^summary: (\d+)", profile.read_bytes(), re.MULTILINE)
    if not found:
        raise BenchError("cachegrind wrote no total")
    return int(found[1])
