"""Whole GEMMs."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, Codes, Packed, Prepared, from_codes, is_tensor, to_codes
from wavemma._evidence import Evidence, evidence_from, warn
from wavemma._gpu import choose_device, gemm_on_gpu, gpu_of
from wavemma._instruction import Instruction, instruction_from
from wavemma._options import GemmOptions, KOrder, Unpack, given_operands, make_request, operand_codes


@dataclass(frozen=True, eq=False)
class GemmResult:
    """D, with the instruction that gave it and how well its bits are known.

    Attributes:
        notes: What `gemm` would issue as warnings.
    """

    d: Array
    instruction: Instruction
    evidence: Evidence
    notes: tuple[str, ...]


def _require_matrix(name: str, dimensions: int) -> None:
    if dimensions < 2:
        as_matrix = "a[None, :]" if name == "a" else "b[:, None]"
        raise _core.Error(f"{name} must have at least two dimensions; give a vector as {as_matrix}")


def gemm_operands(
    a: Array, b: Array, c: Array | None, options: GemmOptions, packed: Packed = "unpack"
) -> dict[str, Codes]:
    operands = operand_codes(a, b, c, options, packed=packed)
    for name in "ab":
        _require_matrix(name, operands[name][1].ndim if name in operands else 0)
    return operands


def _compute(
    request: _core.Request, a: Array, b: Array, c: Array | None, options: GemmOptions
) -> tuple[Array, _core.Provenance]:
    gpu = gpu_of((a, b))
    if gpu is not None and choose_device(request, gpu, options.get("device")):
        _require_matrix("a", len(np.shape(a)))
        _require_matrix("b", len(np.shape(b)))
        return gemm_on_gpu(request, given_operands(a, b, c, options), gpu)
    codes, provenance = _core.gemm(request, gemm_operands(a, b, c, options, "keep"))
    return from_codes(codes, like=a), provenance


def prepare(x: Array, *, operand: Literal["a", "b"] = "b", scales: Array | None = None) -> Prepared:
    """A copy of weights that many GEMMs use, in the order that `gemm` reads fastest. It suits every target.

    Args:
        x: One matrix, as `gemm` takes it. Packed fp4 is unpacked once. No value changes, so `quantize` it first if it
            lacks the instruction's format.
        operand: Whether it is the M x K `a`, or the K x N `b`.
        scales: A matrix of its scales, which then need not be given as `scale_a` or `scale_b`.
    """
    if operand not in ("a", "b"):
        raise _core.Error(f"operand is 'a' or 'b', not {operand!r}")
    copy = _core.prepare(operand, to_codes(x, operand), None if scales is None else to_codes(scales, "scales"))
    return Prepared(operand, copy.codes(), copy.scales(), from_tensor=is_tensor(x))


def gemm_result(
    a: Array,
    b: Array,
    c: Array | None = None,
    target: str | None = None,
    instruction: str | Instruction | None = None,
    k_order: KOrder | None = None,
    **options: Unpack[GemmOptions],
) -> GemmResult:
    """The same as `gemm`, but returns the instruction, the evidence and the notes along with D, and issues no Note."""
    request = make_request(GemmOptions, options, target, instruction, k_order)
    d, provenance = _compute(request, a, b, c, options)
    return GemmResult(
        d=d,
        instruction=instruction_from(json.loads(provenance.instruction())),
        evidence=evidence_from(json.loads(provenance.evidence())),
        notes=tuple(request.notes),
    )


def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    target: str | None = None,
    instruction: str | Instruction | None = None,
    k_order: KOrder | None = None,
    **options: Unpack[GemmOptions],
) -> Array:
    """D = A x B + C, with the bits that a kernel built from one matrix instruction gives.

    Operands are NumPy arrays, ml_dtypes' types included, torch tensors or DLPack objects. They are read where they are,
    with any strides. Values in another type than the instruction's are rounded to nearest even, with a Note; one beyond
    its range is an error. An unsigned array of floating-point codes needs `a_format` or `b_format`. Dimensions before
    the last two are batches, which are broadcast as in NumPy.

    Args:
        a: M x K.
        b: K x N.
        c: M x N, or what NumPy would broadcast to that, such as a bias of N values. Default: zero.
        target: A chip, architecture or product: "gfx942" (the default), "rdna4", "mi355x".
        instruction: Any of its names, or an Instruction. Default: `usual_instruction` for the types, with a Note.
        k_order: How the kernel feeds k to lanes: "isa", a run length per lane (Triton's kWidth), "iree", "flydsl",
            "rocwmma", or a permutation. Default: the one that compilers agree on.
        **options: See GemmOptions.

    Returns:
        A new array in the instruction's format or `out_format`; a CPU tensor if `a` is a tensor. If `a` or `b` is on an
        NVIDIA GPU, that computes it, on its current stream, and it stays there.

    Raises:
        Error: The shapes do not fit, or the target or the instruction cannot do what is asked.
    """
    request = make_request(GemmOptions, options, target, instruction, k_order)
    d, _ = _compute(request, a, b, c, options)
    warn(request.notes)
    return d
