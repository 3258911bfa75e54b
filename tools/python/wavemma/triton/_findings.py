"""What a Triton user sees of a launch's report."""

from __future__ import annotations

import re
import sys
import warnings
from dataclasses import replace

from wavemma._evidence import Note
from wavemma._launch_report import KernelError, LaunchReport
from wavemma.triton._gpu import gpu

_shown_notes: set[str] = set()
_warnings_registry: dict[str | tuple[str, type[Warning], int], int] = {}


def _warn(text: str, source: str | None = None) -> None:
    """From the kernel's line, where that is known."""
    place = re.fullmatch(r"(.*?):(\d+)(:\d+)?", source or "")
    file, line = (place[1], int(place[2])) if place else ("wavemma", 0)
    text = text.removeprefix(f"{place[0]}: ") if place else text
    warnings.warn_explicit(text, Note, file, line, registry=_warnings_registry)


def show(kernel: str, report: LaunchReport, notes: list[str]) -> None:
    """Prints, warns, and raises KernelError if there is an error that is not allowed. Each note is given once."""
    __tracebackhide__ = True
    for stream, printed in ((sys.stdout, report.printed), (sys.stderr, report.printed_errors)):
        if printed:
            stream.write(printed)
            stream.flush()
    for note in notes:
        if note not in _shown_notes:
            _shown_notes.add(note)
            _warn(note)
    findings = []
    for finding in report.findings:
        text = f"{finding.text} [{kernel} on {gpu.target.name}]"
        if finding.severity == "warning" or (finding.kind in gpu.settings.allow and report.completed):
            findings.append(replace(finding, text=text, severity="warning"))
            _warn(text, finding.source)
            continue
        if finding.kind == "trap":  # `device_assert` prints its message first.
            text = "\n".join([text, *(report.printed_errors or report.printed).splitlines()[-1:]])
        findings.append(replace(finding, text=text))
    if (report := replace(report, findings=tuple(findings))).errors:
        raise KernelError(report)
