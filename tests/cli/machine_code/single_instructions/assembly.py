"""Turns cases into one kernel, in which each case loads its operands, runs, and stores its destination."""

import re
import subprocess
from string import Template

from gpu_targets import Target
from single_instructions.cases import NOISE, Case

FIRST_REGISTER = {"d": 8, "a": 40, "b": 72, "c": 88}
# Each wave has this much LDS, at address 0, and as much global memory at the address in s[36:37].
WORK_BYTES = 1024

# clang is slow on long statements and on lists of clobbers. So each case has a statement, and only the first statement
# names the registers. That is safe because no value of the compiler's outlives it.
KERNEL = """
extern "C" __global__ void __launch_bounds__({wave}) cases(char* records, char* work) {{
  __shared__ char lds[{work_bytes}];
  asm volatile("v_mov_b32 v2, %0\\n v_mov_b32 v4, %1\\n s_mov_b64 s[36:37], %2\\n s_mov_b64 s[38:39], %3\\n s_nop 7"
               :
               : "v"((blockIdx.x * {wave} + threadIdx.x) * {lane_bytes}), "v"(threadIdx.x * 16),
                 "s"(work + blockIdx.x * {work_bytes}), "s"(records), "v"(&lds[threadIdx.x])
               : "memory", "vcc", {clobbers});
{body}
}}
"""


def registers(file: str, first: int, count: int) -> str:
    return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"


def widths(case: Case) -> dict[str, int]:
    return {name: kind.words for name, kind in zip("dabc", [case.d, *case.sources], strict=False)}


def record_words(case: Case) -> int:
    """A lane's record holds its bit of EXEC, the destination, and the sources."""
    return NOISE.words + sum(widths(case).values())


def names(case: Case, target: Target) -> dict[str, str]:
    """A case may also change v3, v5 to v7, a0, a1, s40 to s51, VCC and M0. v4 is 16 times the lane."""
    half = "_lo" if target.wave == 32 else ""
    waits = {
        9: "s_waitcnt vmcnt(0) lgkmcnt(0)",
        11: "s_waitcnt vmcnt(0) lgkmcnt(0); s_waitcnt_vscnt null, 0",
        12: "s_wait_loadcnt_dscnt 0; s_wait_storecnt 0; s_wait_kmcnt 0",
    }
    found = {
        "B": f"b{target.wave}",
        "lanes": str(target.wave),
        "vcc": f"vcc{half}",
        "exec": f"exec{half}",
        "mask": registers("s", 40, target.wave // 32),
        "wait": waits[target.generation],
        "add": "v_add_u32" if target.generation == 9 else "v_add_nc_u32",
        # Enough for any hazard between instructions of the ALUs.
        "settle": "s_nop 7" if target.generation == 9 else "s_waitcnt_depctr 0",
    }
    for name, words in widths(case).items():
        found[name] = registers("v", FIRST_REGISTER[name], words)
        found |= {f"{name}{i}": f"v{FIRST_REGISTER[name] + i}" for i in range(words)}
    return found


def lines_of(text: str, case: Case, target: Target) -> list[str]:
    return [line.strip() for line in Template(text).substitute(names(case, target)).split(";") if line.strip()]


def spelled_for(cases: list[Case], target: Target) -> list[tuple[Case, str]]:
    """The cases that the target has, each with the first of its spellings that LLVM's assembler takes."""
    spellings = [(i, text) for i, case in enumerate(cases) for text in case.text.split(" OR ")]
    lines = [(i, text, line) for i, text in spellings for line in lines_of(text, cases[i], target)]
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target.name}", f"-mattr=+wavefrontsize{target.wave}"]
    result = subprocess.run(command, input="\n".join(line for *_, line in lines), capture_output=True, text=True)
    refused = {lines[int(number) - 1][:2] for number in re.findall(r"<stdin>:(\d+):\d+: error", result.stderr)}
    chosen: dict[int, str] = {}
    for i, text in spellings:
        if (i, text) not in refused:
            chosen.setdefault(i, text)
    return [(cases[i], text) for i, text in chosen.items()]


def statement_of(case: Case, text: str, target: Target) -> str:
    """v2 is the offset of the lane's record, and moves on to the next."""
    places = [3] + [FIRST_REGISTER[name] + i for name, words in widths(case).items() for i in range(words)]
    steps = [f"global_load_dword v{place}, v2, s[38:39] offset:{4 * i}" for i, place in enumerate(places)]
    steps += ["$wait", case.before, "v_cmp_ne_u32 $vcc, 0, v3; $settle; s_mov_$B $exec, $vcc; $settle"]
    steps += [text, "$wait; $settle; s_mov_$B $exec, -1; $settle", case.after]
    steps += [f"global_store_dword v2, $d{i}, s[38:39] offset:{4 + 4 * i}" for i in range(case.d.words)]
    steps += ["$wait", f"$add v2, {4 * len(places)}, v2"]
    lines = "\n    ".join(lines_of(";".join(steps), case, target))
    return f'  asm volatile(R"(\n    {lines})");'


def kernel_of(spelled: list[tuple[Case, str]], target: Target) -> str:
    clobbers = [f"v{i}" for i in range(2, 96)] + [f"s{i}" for i in range(36, 52)]
    clobbers += ["a0", "a1"] * (target.generation == 9)
    return KERNEL.format(
        wave=target.wave,
        work_bytes=WORK_BYTES,
        lane_bytes=4 * sum(record_words(case) for case, _ in spelled),
        body="\n".join(statement_of(case, text, target) for case, text in spelled),
        clobbers=", ".join(f'"{name}"' for name in clobbers),
    )
