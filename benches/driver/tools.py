"""The `tools` group: Lua programs that start an installed tool, as its own command would."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .harness import BENCHES, Harness
from .workloads import Workload

MODULE_ROOTS = (Path("/usr/share/lua"), Path("/usr/local/share/lua"))
SOURCE_DIRECTORIES = ("benches", "c-tests", "tests")
SUITES = 90

SUITE = """
describe("inventory NUMBER", function()
  local items
  before_each(function()
    items = {}
    for i = 1, 12 do items[i] = { id = i + NUMBER, name = "item " .. i, tags = { "a", "b" } } end
  end)
  it("compares deeply", function()
    assert.are.same({ id = 1 + NUMBER, name = "item 1", tags = { "a", "b" } }, items[1])
    assert.are_not.same(items[1], items[2])
  end)
  it("matches names", function()
    for _, item in ipairs(items) do assert.matches("^item %d+$", item.name) end
  end)
  it("raises errors", function()
    assert.has_error(function() error("no item NUMBER") end, "no item NUMBER")
  end)
  it("spies on calls", function()
    local visit = spy.new(function() end)
    for _, item in ipairs(items) do visit(item.id, item.tags) end
    assert.spy(visit).was.called(12)
    assert.spy(visit).was.called_with(12 + NUMBER, { "a", "b" })
  end)
end)
"""


def luacheck_arguments(_harness: Harness) -> list[str]:
    directories = (BENCHES.parent / name for name in SOURCE_DIRECTORIES)
    files = sorted(str(file) for directory in directories for file in directory.rglob("*.lua"))
    return ["--no-config", "--no-cache", "--std", "max", "--formatter", "plain", *files]


def busted_arguments(harness: Harness) -> list[str]:
    spec = "".join(SUITE.replace("NUMBER", str(number)) for number in range(SUITES))
    # TAP is the format that does not print how long the run took.
    return ["--output", "TAP", str(harness.write("generated_spec.lua", spec))]


@dataclass(frozen=True)
class Tool:
    name: str
    package: str
    start: str
    arguments: Callable[[Harness], list[str]]
    worst_status: int  # the highest exit status of a run that did all its work


TOOLS = (
    # luacheck exits with 1 or 2 when it has something to report, and with more when it failed.
    Tool("luacheck", "lua-check", 'require("luacheck.main")', luacheck_arguments, 2),
    Tool(
        "busted",
        "lua-busted",
        'require("busted.runner")({ standalone = false })',
        busted_arguments,
        0,
    ),
)


def module_directory(tool: Tool, abi: str) -> Path | None:
    """Where the tool is. It is pure Lua, so a copy for another version will do."""
    found = [path.parent for root in MODULE_ROOTS for path in sorted(root.glob(f"*/{tool.name}"))]
    return min(found, key=lambda directory: directory.name != abi, default=None)


def quote(text: str) -> str:
    return f"[==[{text}]==]"


def prepare(harness: Harness, name: str) -> Workload | str:
    """The workload, or the reason why it is skipped."""
    tool = next(tool for tool in TOOLS if tool.name == name)
    directory = module_directory(tool, harness.abi)
    if directory is None:
        return f"{name} is not installed (Debian's package is {tool.package})"
    program = f"""
package.path = package.path .. {quote(f";{directory}/?.lua;{directory}/?/init.lua")}
arg = {{ [0] = "{name}", {", ".join(map(quote, tool.arguments(harness)))} }}
local exit = os.exit
function os.exit(status)
  if type(status) == "number" and status <= {tool.worst_status} then status = 0 end
  exit(status, true)
end
{tool.start}
"""
    return Workload("tools", name, harness.write(f"run_{name}.lua", program))
