"""The reference model of AMD's GPU matrix instructions: where each element lives, and which bits come out.

    d = wavemma.gemm(a, b, target="gfx942", instruction="v_mfma_f32_16x16x16_bf16")
    wavemma.testing.assert_matches(my_kernel(a, b), a, b, target="gfx942")

Functions take NumPy arrays or torch tensors, and return the same kind. Bad input raises `Error`, a ValueError. Remarks
on a result are warnings of the category `Note`.
"""

import importlib
from types import ModuleType

from wavemma import _core, testing
from wavemma._arrays import Prepared, dtype_of
from wavemma._catalog import Target, find_instruction, info, instructions, models, targets, usual_instruction
from wavemma._core import Error, MissingPart
from wavemma._device import Device
from wavemma._diagnose import Cause, Diagnosis, diagnose
from wavemma._evidence import Evidence, Note
from wavemma._explain import Explanation, explain
from wavemma._gemm import GemmResult, gemm, gemm_result, prepare
from wavemma._golden import GoldenSet, golden, load_golden
from wavemma._instruction import Instruction
from wavemma._launch import CompileOptions, Kernel, LaunchOptions, Module, launch, launch_is_available
from wavemma._launch_arguments import Out, Pointer
from wavemma._launch_report import Finding, KernelError, LaunchReport
from wavemma._layouts import Layout, layout, pack, unpack
from wavemma._options import (
    ArithmeticOptions,
    ExtraOperands,
    GemmOptions,
    InstructionOptions,
    RunOptions,
    ScheduleOptions,
)
from wavemma._probe import ProbeReport, Term, probe
from wavemma._quantize import decode, preshuffle, quantize, quantize_mx, quantize_scaled
from wavemma._run import run, run_registers

__version__: str = _core.version

__all__ = [
    "ArithmeticOptions",
    "Cause",
    "CompileOptions",
    "Device",
    "Diagnosis",
    "Error",
    "Evidence",
    "Explanation",
    "ExtraOperands",
    "Finding",
    "GemmOptions",
    "GemmResult",
    "GoldenSet",
    "Instruction",
    "InstructionOptions",
    "Kernel",
    "KernelError",
    "LaunchOptions",
    "LaunchReport",
    "Layout",
    "MissingPart",
    "Module",
    "Note",
    "Out",
    "Pointer",
    "Prepared",
    "ProbeReport",
    "RunOptions",
    "ScheduleOptions",
    "Target",
    "Term",
    "decode",
    "diagnose",
    "dtype_of",
    "explain",
    "find_instruction",
    "gemm",
    "gemm_result",
    "golden",
    "info",
    "instructions",
    "launch",
    "launch_is_available",
    "layout",
    "load_golden",
    "models",
    "pack",
    "prepare",
    "preshuffle",
    "probe",
    "quantize",
    "quantize_mx",
    "quantize_scaled",
    "run",
    "run_registers",
    "targets",
    "testing",
    "unpack",
    "usual_instruction",
]

# Tracebacks and pickles then name the classes as users do.
for _class in (Error, KernelError, MissingPart, Note):
    _class.__module__ = __name__


def __getattr__(name: str) -> ModuleType:
    """`wavemma.torch` is imported on first use, since it imports torch."""
    if name != "torch":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module("wavemma.torch")
