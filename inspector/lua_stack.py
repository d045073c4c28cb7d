"""Adds the command `lua-stack` to gdb. Load it with `source`."""

import os
import re
import subprocess
from pathlib import Path

import gdb

# The build fills this in.
COMMAND = Path(__file__).resolve().parent / "@commands_from_data@" / "perigee"

# In the order of their numbers in unwind tables.
REGISTERS = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip".split()


def describe(thread: gdb.InferiorThread) -> str:
    thread.switch()
    frame = gdb.newest_frame()
    values = (int(frame.read_register(name)) % 2**64 for name in REGISTERS)
    return f"--stopped-thread={thread.ptid[1]}:{','.join(map(str, values))}"


def describe_threads() -> list[str]:
    thread, frame = gdb.selected_thread(), gdb.selected_frame()
    try:
        return [
            describe(each)
            for each in sorted(gdb.selected_inferior().threads(), key=lambda it: it.num)
        ]
    finally:
        thread.switch()
        frame.select()


def run_perigee(arguments: list[str], memory: int) -> None:
    result = subprocess.run(
        [COMMAND, "stack", *arguments], stdin=memory, capture_output=True, check=False
    )
    gdb.write(result.stdout.decode(errors="replace"))
    if result.stderr:
        raise gdb.GdbError(result.stderr.decode(errors="replace").strip())


class LuaStack(gdb.Command):
    """Print the Lua stack of each thread of a program that runs on Perigee.
    Usage: lua-stack [--locals]"""

    def __init__(self) -> None:
        super().__init__("lua-stack", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        options, inferior = gdb.string_to_argv(argument), gdb.selected_inferior()
        target = gdb.execute("info target", to_string=True) or ""
        if core := re.search(r"core dump file:\s*`(.*?)',\s*file type", target, re.DOTALL):
            run_perigee([*options, os.path.abspath(core[1])], subprocess.DEVNULL)
        elif inferior.connection is not None and inferior.connection.type == "native":
            # gdb may read this memory, and its child may not.
            with open(f"/proc/{inferior.pid}/mem", "rb") as memory:
                run_perigee([*options, *describe_threads(), str(inferior.pid)], memory.fileno())
        else:
            raise gdb.GdbError("lua-stack needs a local process or a core.")


LuaStack()
