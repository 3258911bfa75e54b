"""Why a kernel's output differs from the model's."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from wavemma import _core
from wavemma._arrays import Array, to_codes
from wavemma._evidence import Evidence, evidence_from, warn
from wavemma._gemm import gemm_operands
from wavemma._gpu import choose_device, gpu_of
from wavemma._instruction import Instruction, instruction_from
from wavemma._options import GemmOptions, KOrder, Unpack, make_request


@dataclass(frozen=True)
class Cause:
    """A mistake, or another way of summing, that accounts for an output.

    Attributes:
        name: Its kind, such as "transposed-tile".
        exact: Replaying its group gives the output's very bits, not only its values to within rounding.
        group: Causes with one number act together. Another number is another account, which fits these inputs too.
    """

    name: str
    explanation: str
    fix: str
    exact: bool
    group: int


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What `diagnose` found. Print it to read it.

    Attributes:
        verdict: "match": the bits are the model's. "right": the output is A x B + C, summed in another way.
            "cannot-tell": rounding could explain it, but so could products that were lost. "mistake": a cause
            reproduces it. "unexplained": it is wrong, and nothing that was tried reproduces it.
        causes: The best first.
        gemm_options: If `gemm` can give the output's very bits, the keyword arguments for that.
        observations: What was seen, a sentence each.
        batch: The one that this is about, counted in row-major order, if there are several.
    """

    verdict: Literal["match", "right", "cannot-tell", "mistake", "unexplained"]
    causes: tuple[Cause, ...]
    gemm_options: dict[str, Any] = field(hash=False)
    observations: tuple[str, ...]
    batch: int | None
    instruction: Instruction
    evidence: Evidence
    text: str

    @property
    def match(self) -> bool:
        """Whether the bits are the model's."""
        return self.verdict == "match"

    def __repr__(self) -> str:
        return self.text


def diagnose_request(
    request: _core.Request,
    got: Array,
    a: Array,
    b: Array,
    c: Array | None,
    options: GemmOptions,
    demand: _core.Demand | None = None,
) -> tuple[Diagnosis, bool]:
    """Also whether the output meets the demand. If it does, no causes are sought."""
    operands = gemm_operands(a, b, c, options)
    if (gpu := gpu_of((got, a, b))) is not None:
        choose_device(request, gpu, options.get("device"))
    data, text, keywords, details, met = _core.diagnose(request, operands, to_codes(got, "got"), demand)
    warn(request.notes)
    report = json.loads(data)
    diagnosis = Diagnosis(
        verdict=report["verdict"],
        causes=tuple(
            Cause(one["name"], one["explanation"], one["fix"], one["exact"], one["group"]) for one in report["causes"]
        ),
        gemm_options=keywords,
        observations=tuple(report["observations"]),
        batch=report.get("batch"),
        instruction=instruction_from(json.loads(details)),
        evidence=evidence_from(report),
        text=text.rstrip(),
    )
    return diagnosis, met


def diagnose(
    got: Array,
    a: Array,
    b: Array,
    c: Array | None = None,
    target: str | None = None,
    instruction: str | Instruction | None = None,
    k_order: KOrder | None = None,
    **options: Unpack[GemmOptions],
) -> Diagnosis:
    """Finds the mistake that explains `got`, a kernel's output in any type. The other arguments are those of `gemm`.

    Candidate mistakes are replayed through the model, and one is reported only if it accounts for every element. If
    `got` has a narrower floating-point type than the instruction's result, that type is the default `out_format`.
    """
    request = make_request(GemmOptions, options, target, instruction, k_order)
    return diagnose_request(request, got, a, b, c, options)[0]
