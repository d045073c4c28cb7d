"""The programs whose growth is measured, each as a function from a size to Lua source."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .harness import BENCHES

# Lua limits the labels and the length of a jump in one function. A function within those limits
# compiles too quickly to time, so such a case holds this many, whatever its size.
COPIES = 12


@dataclass(frozen=True)
class Case:
    name: str
    size: int  # N; every ABI that has the case must accept 10 N
    source: Callable[[int], str]
    needs_goto: bool = False


def summing(statements: Iterable[str], copies: int = 1) -> str:
    """A program that runs the statements in `copies` functions and prints the `sum` they leave."""
    body = "\n".join(statements)
    function = f"total = total + (function(x)\nlocal sum = 0\n{body}\nreturn sum\nend)(7)\n"
    return f"local total = 0\n{function * copies}print(total)\n"


def data_file(size: int) -> str:
    records = (
        f'{{ id = {i}, name = "record {i}", at = {{ {i % 360}.5, {i % 90}.25 }}, open = true }},'
        for i in range(size)
    )
    return summing(["local data = {", *records, "}", "sum = #data"])


def constants(size: int) -> str:
    kinds = ('"name {}",', "{}.5,", "1000000{},")
    items = (kinds[i % len(kinds)].format(i) for i in range(size))
    return summing(["local data = {", *items, "}", "sum = #data"], copies=3)


def functions(size: int) -> str:
    definitions = (f"function module.f{i}(a) return a + x + {i} end" for i in range(size))
    calls = "for _, f in pairs(module) do sum = sum + f(1) end"
    return summing(["local module = {}", *definitions, calls])


def branches(size: int) -> str:
    return summing(f"if x < {i % 100} then sum = sum + 1 else x = x + 1 end" for i in range(size))


def elseif_chain(size: int) -> str:
    arms = (f"elseif x == {i} then sum = x" for i in range(size))
    return summing(["if not x then", *arms, "end"], COPIES)


def or_chain(size: int) -> str:
    terms = (f"or x == {i}" for i in range(size))
    return summing(["if not x", *terms, "then sum = 1 end"], COPIES)


def labels(size: int) -> str:
    """Each goto is resolved at once, among ever more labels."""
    return summing((f"goto l{i} ::l{i}:: sum = sum + 1" for i in range(size)), COPIES)


def pending_gotos(size: int) -> str:
    """Every goto is waiting before the first label appears."""
    jumps = (f"if x == {i} then goto l{i} end" for i in range(size))
    targets = (f"::l{i}:: sum = sum + 1" for i in range(size))
    return summing([*jumps, *targets], COPIES)


def program(name: str, size: int) -> Case:
    """A program in growth/ that takes the size as its argument."""
    path = BENCHES / "growth" / f"{name}.lua"
    return Case(name, size, lambda n: f"(function(...)\n{path.read_text()}end)({n})\n")


CASES = (
    Case("data_file", 10_000, data_file),
    Case("constants", 20_000, constants),
    Case("functions", 10_000, functions),
    Case("branches", 30_000, branches),
    Case("elseif_chain", 2_000, elseif_chain),
    Case("or_chain", 3_000, or_chain),
    Case("labels", 2_000, labels, needs_goto=True),
    Case("pending_gotos", 2_000, pending_gotos, needs_goto=True),
    program("queue", 100_000),
    program("queue_full", 100_000),
    program("integer_keys", 100_000),
    program("float_keys", 100_000),
    program("string_keys", 25_000),
)


def for_abi(abi: str) -> dict[str, Case]:
    return {case.name: case for case in CASES if abi != "5.1" or not case.needs_goto}
