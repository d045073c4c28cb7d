"""Draws the speed-ups as a horizontal bar chart in SVG.

An image cannot know the colour of the page behind it. So it has no background, and every colour
is a mid-tone that stands out from both white and near-black.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape
from itertools import count, cycle

from .results import Results
from .speed import Mean, Score

INK = "#767d86"
COLOURS = ("#2f81f7", "#d9822b", "#2da487", "#a371f7", "#d6558c")
WIDTH, MARGIN, PLOT_LEFT, PLOT_RIGHT = 760, 16, 150, 710
BAR, LINE, ROW_GAP, GROUP_GAP = 10, 20, 7, 12
CHARACTER_WIDTH = 7.5  # generous, since the viewer chooses the font
MOST_TICKS = 10


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    """Text whose middle is at height `y`."""
    return f'<text x="{x:.1f}" y="{y:.1f}" dy="0.35em" {attributes}>{escape(content)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} rx="1.5" fill="{colour}"/>'


def tick_step(largest: float) -> float:
    steps = (digit * 10.0**power / 2 for power in count() for digit in (1, 2, 4))
    return next(step for step in steps if largest <= step * MOST_TICKS)


class Chart:
    """Each drawing method yields elements and moves `y` down past them."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.colours = dict(zip((r.name for r in results.rivals), cycle(COLOURS), strict=False))
        largest = max(score.speedup for row in results.rows for score in row.scores.values())
        self.step = tick_step(largest)
        self.ticks = math.ceil(largest / self.step)
        self.y: float = MARGIN

    def x(self, speedup: float) -> float:
        return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * speedup / (self.ticks * self.step)

    def heading(self, title: str) -> Iterator[str]:
        yield text(MARGIN, self.y, title, 'font-size="14" font-weight="bold"')
        self.y += LINE + 4
        x: float = MARGIN
        for rival in self.results.rivals:
            name = self.results.title(rival)
            width = 2 * LINE + CHARACTER_WIDTH * len(name)
            if x > MARGIN and x + width > WIDTH:
                x, self.y = MARGIN, self.y + LINE
            yield box(x, self.y - BAR / 2, BAR, BAR, self.colours[rival.name])
            yield text(x + BAR + 6, self.y, name)
            x += width
        self.y += LINE + GROUP_GAP

    def row(self, name: str, found: dict[str, Score | Mean | None], bold: bool) -> Iterator[str]:
        weight = 'font-weight="bold"' if bold else ""
        height = len(found) * (BAR + 1)
        yield text(PLOT_LEFT - 8, self.y + height / 2, name, f'text-anchor="end" {weight}')
        for rival, result in found.items():
            end = self.x(result.speedup if result else 0)
            if result:
                yield box(PLOT_LEFT, self.y, end - PLOT_LEFT, BAR, self.colours[rival])
            if self.x(1) - 32 < end < self.x(1):
                end = self.x(1)  # The 1.0 line would cross the figure.
            figure = f"{result.speedup:.2f}" if result else "failed"
            yield text(end + 4, self.y + BAR / 2, figure, f'font-size="10" {weight}')
            self.y += BAR + 1
        self.y += ROW_GAP

    def bars(self) -> Iterator[str]:
        for group in self.results.groups:
            entered = {name for row in group.rows for name in (*row.scores, *row.errors)}
            names = [name for name in self.colours if name in entered]
            yield from self.row(f"{group.name}: mean", {n: group.mean(n) for n in names}, True)
            for row in group.rows:
                yield from self.row(row.workload.name, {n: row.scores.get(n) for n in names}, False)
            self.y += GROUP_GAP
        self.y -= GROUP_GAP

    def rule(self, speedup: float, top: float, attributes: str) -> str:
        path = f"M{self.x(speedup):.1f} {top - 4:.1f}V{self.y:.1f}"
        return f'<path d="{path}" stroke="{INK}" {attributes}/>'

    def axis(self, top: float) -> Iterator[str]:
        for value in sorted({1.0, *(tick * self.step for tick in range(self.ticks + 1))}):
            weight = 'font-weight="bold"' if value == 1 else ""
            yield self.rule(value, top, 'stroke-opacity="0.2"')
            for y in (top - 13, self.y + 10):
                yield text(self.x(value), y, f"{value:g}×", f'text-anchor="middle" {weight}')


def svg(results: Results) -> str:
    measure = "Instructions saved, as a factor," if results.instructions else "Speed-up"
    title = f"{measure} over the {results.baseline.name} Lua {results.abi} (higher is better)"
    chart = Chart(results)
    heading = list(chart.heading(title))
    top = chart.y
    bars = list(chart.bars())
    height = math.ceil(chart.y + LINE + MARGIN / 2)
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" role="img" fill="{INK}" font-size="12"'
        ' font-family="Helvetica, Arial, DejaVu Sans, sans-serif">',
        f"<title>{escape(title)}</title>",
        *heading,
        *chart.axis(top),
        *bars,
        chart.rule(1, top, 'stroke-width="1.5"'),
        "</svg>",
    ]
    return "\n".join(elements) + "\n"
