"""Weakening each wait of a tiled GEMM in turn is reported, wherever that wait is needed and nowhere else."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT, sample_of
from kernel_runs import ENGINE, Output, compile_with_clang, run
from wait_analysis import Instruction, lacks_a_wait

pytestmark = pytest.mark.usefixtures("needs_launch")


def disassemble(file, kernel):
    """The kernel's instructions by address, and their bytes."""
    command = ["llvm-objdump-22", f"--disassemble-symbols={kernel}", file]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    instructions, code = {}, b""
    for text, address, encoding in re.findall(r"^\t(.*?)\s*// ([0-9A-F]+):((?: [0-9A-F]{8})+)", listing, re.MULTILINE):
        words = np.uint32([int(word, 16) for word in encoding.split()])
        instructions[int(address, 16)] = Instruction(text, int(words[0]))
        code += words.tobytes()
    return instructions, code


@pytest.mark.parametrize(
    ("target", "source", "kernel", "tile", "block", "output"),
    [
        ("gfx1201", ROOT / "kernels/tiled_gemm.hip", "tiled_gemm_f16", 128, 128, "f32"),
        ("gfx950", ENGINE / "lds_gemm.hip", "right", 32, 256, "bf16"),
    ],
)
def test_a_weakened_wait_is_reported_where_it_is_needed(wavemma, target, source, kernel, tile, block, output):
    if not shutil.which("llvm-objdump-22"):
        pytest.skip("llvm-objdump-22 is not installed")
    flags = (f"--offload-arch={target}", "--cuda-device-only", "--no-gpu-bundle-output")
    file = compile_with_clang(source, wavemma.folder / "gemm.co", *flags)
    elf = file.read_bytes()
    instructions, code = disassemble(file, kernel)
    to_offset = elf.index(code) - min(instructions)

    a = np.random.default_rng(5).normal(size=(tile, 96)).astype(np.float16)
    values = (a, a, Output(output, tile * tile), f"i32:{tile}", "i32:96")
    intact = run(wavemma, file, None, kernel, *values, block=block, options=["--trace"])
    path = [int(line.split()[0], 16) for line in intact.report["trace"].splitlines()]
    assert intact.findings == []
    assert not lacks_a_wait((instructions[at] for at in path), target == "gfx950")

    command = [wavemma.path, "launch", file, "--kernel", kernel, "--grid=1", f"--block={block}", "--format=json"]
    command += [
        f"--arg={value}" for value in ("in:in0.npy", "in:in1.npy", f"out:d.npy:{output}:{tile * tile}", *values[3:])
    ]
    needed, reported = {}, {}
    for address, weaker in sample_of([(at, weak) for at, wait in instructions.items() for weak in wait.weakenings()]):
        case = f"{address:#x}: {instructions[address].text} as {weaker.word:#x}"
        needed[case] = lacks_a_wait((weaker if at == address else instructions[at] for at in path), target == "gfx950")
        offset = address + to_offset
        file.write_bytes(elf[:offset] + weaker.word.to_bytes(4, "little") + elf[offset + 4 :])
        report = json.loads(subprocess.run(command, cwd=wavemma.folder, capture_output=True).stdout)
        reported[case] = any(finding["kind"] == "missing-wait" for finding in report["findings"])
    assert reported == needed
    assert any(needed.values())
