"""Which instruction and schedule a product gets, as keywords of `gemm`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import torch

from wavemma import _core
from wavemma._arrays import format_name
from wavemma._catalog import find_instruction, instructions, usual_instruction
from wavemma._checks import text
from wavemma._options import ScheduleOptions, make_request
from wavemma.torch._products import Gemm, NotReplaced, Product, format_of

Options: TypeAlias = Mapping[str, Any]
Schedule: TypeAlias = Mapping[tuple[int, int, int], Options] | Callable[[Product], Options | None]

_SET_BY_OPERATORS = {"alpha", "beta", "out_format", "scale_block"}
_FOR_FLOAT_SCALES = "promote_k", "scale_order", "unfused_scales"


@functools.cache
def reads(target: str, format: str) -> bool:
    return bool(instructions(target, type=format))


@functools.cache
def _readers(target: str, format: str) -> set[str]:
    """The instructions that take data of this format as it is. f32 and xf32 are the same data."""
    formats = ("f32", "xf32") if format in ("f32", "xf32") else (format,)
    return {instruction.name for one in formats for instruction in instructions(target, type=one)}


@functools.cache
def _usual(target: str, a: str, b: str, wave: int | None, scale_block: int | None) -> str | None:
    try:
        return usual_instruction(a, b, target=target, wave=wave, scale_block=scale_block).name
    except _core.Error:
        return None


class Scheduler:
    def __init__(self, target: str, schedule: Schedule | None, options: Options) -> None:
        self.target = _core.target_name(text(target, "target"))
        self._target_as_given = target  # It may name a wave size.
        self._options = self._checked(options)
        self._function = schedule if callable(schedule) else None
        self._function_is_unused = self._function is not None
        by_shape = {} if schedule is None or callable(schedule) else schedule
        if not isinstance(by_shape, Mapping) or any(not isinstance(key, tuple) or len(key) != 3 for key in by_shape):
            raise TypeError(
                f"schedule takes a function of a Product, or a dict with (M, N, K) as keys, not {schedule!r}"
            )
        self._by_shape = {shape: self._checked(own) for shape, own in by_shape.items()}
        self._unused_shapes = set(by_shape)
        # A model has products of several types, and one instruction serves only some.
        self._instruction = self._options.pop("instruction", None)
        self._mnemonic = self._instruction and find_instruction(self._instruction, target=target).name
        self._instruction_is_unused = self._instruction is not None

    def unused(self) -> Iterator[str]:
        """A note on each setting that no product has had."""
        for shape in sorted(self._unused_shapes):
            yield f"no product had the schedule's shape (M, N, K) = {shape}"
        if self._function_is_unused:
            yield "the schedule's function gave None for every product"
        if self._instruction_is_unused:
            yield f"no product had the types of {self._mnemonic}"

    def _checked(self, options: Options) -> dict[str, Any]:
        if not isinstance(options, Mapping):
            raise TypeError(f"a schedule gives a dict of gemm's keywords, not {options!r}")
        if taken := options.keys() & _SET_BY_OPERATORS:
            raise TypeError(f"{min(taken)} cannot be set; each of torch's operators brings its own")
        rest = dict(options)
        instruction, k_order = rest.pop("instruction", None), rest.pop("k_order", None)
        make_request(ScheduleOptions, rest, self._target_as_given, instruction, k_order)
        return dict(options)

    def formats(self, gemm: Gemm) -> tuple[str, str]:
        a, b = format_of(gemm.a), format_of(gemm.b)
        if a == "f32" and torch.backends.cuda.matmul.fp32_precision == "tf32" and reads(self.target, "xf32"):
            return "xf32", "xf32"
        return a, b

    def keywords(self, product: Product, gemm: Gemm) -> dict[str, Any]:
        """Raises NotReplaced if the target has no instruction for the product."""
        options = {"target": self._target_as_given, **self._options, **self._own_options(product)}
        options = {keyword: value for keyword, value in options.items() if value is not None}
        if gemm.a.is_cpu:
            options.setdefault("threads", torch.get_num_threads())
        if "instruction" not in options:
            block = gemm.scale_block if gemm.has_instruction_scales else None
            options["instruction"] = self._instruction_for(product, block, options)

        if gemm.c is not None:
            options.setdefault("c_entry", "after")  # As in BLAS.
        if gemm.alpha != 1:
            options.update(alpha=gemm.alpha, c_entry="after")
        if gemm.beta != 1:
            options.update(beta=gemm.beta, c_entry="after")
        if options.get("c_entry") != "after":
            options.pop("unfused", None)

        if gemm.scale_a is not None:
            options.update(scale_a=gemm.scale_a, scale_b=gemm.scale_b)
        if gemm.scale_a is None or gemm.has_instruction_scales:
            for keyword in _FOR_FLOAT_SCALES:
                options.pop(keyword, None)
        elif gemm.scale_block is not None:
            options["scale_block"] = f"1x1x{gemm.scale_block}"

        if gemm.dtype.itemsize == 1:
            options.setdefault("overflow", "saturate")  # As torch stores e4m3fn results.
        options["out_format"] = format_name(gemm.dtype, "the result")
        return options

    def _own_options(self, product: Product) -> Options:
        if self._function is not None:
            own = self._function(product)
            self._function_is_unused &= own is None
            return {} if own is None else self._checked(own)
        shape = product.m, product.n, product.k
        self._unused_shapes.discard(shape)
        return self._by_shape.get(shape, {})

    def _instruction_for(self, product: Product, scale_block: int | None, options: Options) -> Any:
        a = format_name(options.get("a_format", product.a_format), "a_format")
        b = format_name(options.get("b_format", product.b_format), "b_format")
        if self._mnemonic in _readers(self.target, a) and self._mnemonic in _readers(self.target, b):
            self._instruction_is_unused = False
            return self._instruction
        first, second = (b, a) if options.get("swap_operands") else (a, b)
        if name := _usual(self._target_as_given, first, second, options.get("wave"), scale_block):
            return name
        scales = f" with a scale for every {scale_block} k" if scale_block else ""
        raise NotReplaced(f"{self.target} has no matrix instruction for {a} x {b}{scales}")
