"""Everything that one invocation measured, and its form as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from .footprint import Readings
from .growth import Growth
from .harness import Contestant, Library, Peer
from .speed import Group, Row, Score


@dataclass
class Results:
    abi: str
    runs: int
    instructions: bool
    baseline: Library
    candidate: Library
    label: str  # what tables and charts call the candidate
    peers: list[Peer]
    groups: list[Group] = field(default_factory=list)
    readings: dict[str, dict[str, Readings]] = field(default_factory=dict)  # by group and row
    growth: list[Growth] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def rivals(self) -> list[Contestant]:
        return [self.candidate, *self.peers]

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]

    def title(self, contestant: Contestant) -> str:
        return self.label if contestant is self.candidate else contestant.name

    def failures(self) -> list[tuple[str, str, str]]:
        """The workload, the contestant and the message of each failure."""
        errors = [
            *((row.workload.label, row.errors) for row in self.rows),
            *(
                (f"{group}/{name}", readings.errors)
                for group, rows in self.readings.items()
                for name, readings in rows.items()
            ),
            *((f"growth/{case.name}", case.errors) for case in self.growth),
        ]
        return [(what, who, why) for what, found in errors for who, why in found.items()]

    def as_json(self) -> str:
        document = {
            "runs": self.runs,
            "geometric_means": {group.name: self._means(group) for group in self.groups},
            "workloads": {row.workload.label: self._row(row) for row in self.rows},
            **self.readings,
            "growth": {case.name: case for case in self.growth},
            "skipped": self.skipped,
        }
        return json.dumps(document, indent=2, default=asdict) + "\n"

    def _means(self, group: Group) -> dict[str, object]:
        means = {r.name: asdict(mean) for r in self.rivals if (mean := group.mean(r.name))}
        if self.instructions:
            for fields in means.values():
                del fields["rss_ratio"]
        return dict(means)

    def _row(self, row: Row) -> dict[str, object]:
        operations = row.workload.operations
        scores = {name: self._score(score, operations) for name, score in row.scores.items()}
        return {"scores": scores, "errors": row.errors}

    def _score(self, score: Score, operations: int | None) -> dict[str, object]:
        if self.instructions:
            return {
                "instructions": score.cost,
                "speedup": score.speedup,
                "instructions_per_operation": score.cost / operations if operations else None,
                "all_instructions": score.all_costs,
            }
        return {
            "seconds": score.cost,
            "rss_kib": score.rss_kib,
            "speedup": score.speedup,
            "rss_ratio": score.rss_ratio,
            "ns_per_operation": score.cost * 1e9 / operations if operations else None,
            "all_seconds": score.all_costs,
        }
