"""What a launch did, and what it did wrong."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from wavemma._evidence import Evidence, evidence_from


@dataclass(frozen=True)
class Finding:
    """Something that went wrong at one place in a kernel: where it first did, and how often."""

    text: str = field(repr=False)
    kind: str
    severity: Literal["warning", "error"]
    message: str
    count: int
    source: str | None = None
    workgroup: Sequence[int] | None = None
    wave: int | None = None
    lane: int | None = None
    address: int | None = None
    instruction: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class LaunchReport:
    """What a launch did.

    Attributes:
        completed: False after a trap, a deadlock or the time limit. The outputs then mean nothing.
        matrix_instructions: How often a wave ran each.
        matrix_cycles: Of them all; None where no source gives them.
        evidence: The lowest grades among them; None if none ran.
        approximate: The operations whose last bits may differ on a GPU.
        instructions: How many of each class the waves ran.
        bytes: Those "read" and "written", in "global" memory, "lds" and "scratch".
        resources: Registers, spills, and bytes of LDS and scratch.
        printed: By the kernel's printf.
        printed_errors: The same for standard error.
        trace: The traced wave's instructions, a line for each.
    """

    completed: bool
    findings: tuple[Finding, ...]
    matrix_instructions: dict[str, int]
    matrix_cycles: int | None
    evidence: Evidence | None
    approximate: tuple[str, ...]
    instructions: dict[str, int]
    bytes: dict[str, dict[str, int]]
    resources: dict[str, int | None]
    printed: str = field(repr=False)
    printed_errors: str = field(repr=False)
    trace: str = field(repr=False)

    @property
    def errors(self) -> tuple[Finding, ...]:
        """The findings that are not warnings."""
        return tuple(finding for finding in self.findings if finding.severity == "error")


class KernelError(RuntimeError):
    """A kernel did something wrong. `report` has all the findings."""

    def __init__(self, report: LaunchReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return "\n".join(map(str, self.report.errors))


def report_from(text: str, lines: list[str]) -> LaunchReport:
    report = json.loads(text)
    return LaunchReport(
        completed=report["completed"],
        findings=tuple(Finding(line, **fields) for line, fields in zip(lines, report["findings"], strict=True)),
        matrix_instructions={entry["instruction"]: entry["count"] for entry in report["matrix_instructions"]},
        matrix_cycles=report["matrix_cycles"],
        evidence=report["grade"] and evidence_from(report),
        approximate=tuple(report["approximate"]),
        **{key: report[key] for key in ("instructions", "bytes", "resources", "printed", "printed_errors", "trace")},
    )
