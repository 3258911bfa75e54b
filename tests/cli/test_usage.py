"""What every command has in common: help, bad usage, and output that cannot be written."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import Program

MFMA = ("-t", "gfx942", "v_mfma_f32_16x16x16_f16")


def test_version(wavemma: Program) -> None:
    assert re.fullmatch(r"wavemma \d+\.\d+\.\d+\n", wavemma("--version").stdout)


def test_every_command_has_help_with_examples(wavemma: Program) -> None:
    overview = wavemma("--help").stdout
    assert wavemma(status=2).stdout == overview
    commands = re.findall(r"^  (\w+) ", overview.split("Commands:")[1].split("Examples:")[0], re.MULTILINE)
    assert {"list", "info", "layout", "run", "verify"} <= set(commands)
    for command in commands:
        text = wavemma(command, "--help").stdout
        assert f"Usage: wavemma {command} " in text
        assert f"\n  wavemma {command} " in text
        assert wavemma("help", command).stdout == text


@pytest.mark.parametrize("command", ["list", "info", "layout"])
def test_the_examples_in_the_help_run(wavemma: Program, command: str) -> None:
    examples = re.findall(r"^  wavemma (.*)", wavemma(command, "-h").stdout, re.MULTILINE)
    assert examples
    for example in examples:
        assert wavemma(*shlex.split(example)).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lst"], "the nearest is 'list'"),
        (["-t", "gfx942", "list"], "a command must come before -t"),
        (["list", "--traget", "gfx942"], "the nearest is --target"),
        (["list", "gfx942"], "unexpected argument 'gfx942'"),
        (["list", "-t"], "-t needs a value"),
        (["list", "-t", "gfx942", "-t", "gfx950"], "--target is given twice"),
        (["list", "-t", ""], "unknown target"),
        (["list", "--format", "xml"], "text or json, not 'xml'"),
        (["list", "--wave", "16"], "32 or 64"),
        (["list", "--targets=false"], "--targets takes no value"),
        (["list", "--targets", "--type", "f16"], "--type cannot be used with --targets"),
        (["info", "-t", "gfx942"], "INSTR is required"),
        (["info", "-t", "", "v_mfma_f32_16x16x8_xf32"], "unknown target"),
        (["info", *MFMA, "--wave", "32"], "waves of 64"),
        (["layout", *MFMA, "--operand", "a", "--operand", "index"], "no operand index"),
        (["layout", *MFMA, "--operand", "e"], "the operands are a, b"),
        (["layout", "-t", "gfx950", "v_mfma_f32_16x16x32_f16", "--modifiers", "blgp:1"], "unknown"),
        (["verify"], "FILE is required"),
        (["run", "--cases", "-", "-t", "gfx942"], "--target"),
        (["run", "--cases", "-", "--arithmetic", "best"], "the models are exact"),
        (["run", "--cases", "absent.jsonl"], "absent.jsonl: cannot open"),
    ],
)
def test_bad_usage_is_explained(wavemma: Program, arguments: list[str], message: str) -> None:
    assert message in wavemma.error(*arguments)


def test_options_come_in_any_order_and_spelling(wavemma: Program) -> None:
    expected = wavemma.json("info", *MFMA)
    assert wavemma.json("info", "MFMA_F32_16x16x16_F16", "--target=MI300X", "--modifiers", "") == expected
    assert wavemma("info", "--format", "JSON", *MFMA).stdout == wavemma("info", *MFMA, "--format=json").stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
@pytest.mark.parametrize("arguments", [["--version"], ["list"]])
def test_a_full_disk_is_an_error(wavemma: Program, arguments: list[str]) -> None:
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([wavemma.path, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (
        2,
        "wavemma: standard output: cannot write: No space left on device\n",
    )


def test_a_closed_pipe_ends_it_quietly(wavemma: Program) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([wavemma.path, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_likely_slip_gets_what_to_type(wavemma: Program) -> None:
    assert "write --format json" in wavemma.error("list", "--json")
    assert "after -t" in wavemma.error("list", "mi300x")
    assert "--asm" in wavemma.error("run", "-t", "gfx942", "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0")
    assert "--scales" in wavemma.error("quantize", "1 2", "--to", "mxfp4", "-o", "q.npy")
    wavemma("quantize", "1 2", "--to", "mxfp4", "-o", "q.npy", "--scales", "s.npy", "--operand", "a")
    wavemma("quantize", "1 2", "--to", "u8", "-o", "u.npy")
    assert "u.npy:e4m3fn" in wavemma.error("quantize", "u.npy", "--to", "f32", "-o", "f.npy")
    assert "wavemma compare" in wavemma("verify", "q.npy", status=2).stderr


def test_formats_can_be_named_in_place_of_their_modifiers(wavemma: Program) -> None:
    for command in ("info", "layout"):
        scaled = (command, "-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4")
        by_name = wavemma(*scaled, "--a-format", "fp4", "--b-format", "fp6")
        assert by_name.stdout == wavemma(*scaled, "--modifiers", "cbsz:4 blgp:2").stdout
