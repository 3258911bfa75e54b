"""Shell completion, in the shells themselves."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from conftest import Program

# What is typed, and the line after one press of Tab.
LINES = [
    ("wavemma quan", "wavemma quantize"),
    ("wavemma gemm --k-or", "wavemma gemm --k-order"),
    ("wavemma info -t gfx94", "wavemma info -t gfx942"),
    ("wavemma info --target=gfx94", "wavemma info --target=gfx942"),
    ("wavemma info --target=mi300x v_mfma_f64_16", "wavemma info --target=mi300x v_mfma_f64_16x16x4_f64"),
    ("wavemma calculator -a cdna2 -i v_mfma_f64_16", "wavemma calculator -a cdna2 -i v_mfma_f64_16x16x4f64"),
    ("wavemma list --format j", "wavemma list --format json"),
    ("wavemma gemm --a weig", "wavemma gemm --a weights.npy"),
]
# Tab completes, and Ctrl-T prints the line and clears it.
SHELLS = {
    "bash": (
        "--norc -i",
        """source <(wavemma completion bash); bind -x '"\\C-t": echo "<""<$READLINE_LINE>>"; READLINE_LINE='""",
    ),
    "zsh": (
        "-f -i",
        "autoload -U compinit; compinit -u -D; source <(wavemma completion zsh); "
        """show() { print "<""<$BUFFER>>"; BUFFER= }; zle -N show; bindkey '^T' show""",
    ),
}


def environment(wavemma: Program) -> dict[str, str]:
    (wavemma.folder / "weights.npy").touch()
    return {"PATH": f"{wavemma.path.parent}:{os.environ['PATH']}", "HOME": str(wavemma.folder), "TERM": "xterm"}


def read_until(terminal: int, pattern: str) -> re.Match[str]:
    text = ""
    while not (match := re.search(pattern, text)):
        assert select.select([terminal], [], [], 60)[0], text
        text += os.read(terminal, 4096).decode(errors="replace")
    return match


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_line(wavemma: Program, shell: str) -> None:
    if not shutil.which(shell):
        pytest.skip(f"no {shell}")
    options, setup = SHELLS[shell]
    terminal, its_end = pty.openpty()
    streams = {"stdin": its_end, "stdout": its_end, "stderr": its_end}
    command = [shell, *options.split()]
    with subprocess.Popen(
        command, **streams, cwd=wavemma.folder, env=environment(wavemma), start_new_session=True
    ) as process:
        try:
            os.write(terminal, f"{setup}; PS1=re''ady\n".encode())
            read_until(terminal, "ready")
            for typed, completed in LINES:
                os.write(terminal, f"{typed}\t\x14".encode())
                assert read_until(terminal, r"(?s)<<(.*?)>>")[1].strip() == completed
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)


@pytest.mark.skipif(not shutil.which("fish"), reason="no fish")
def test_fish_offers_the_same(wavemma: Program) -> None:
    script = "wavemma completion fish | source; for line in $argv; complete --do-complete $line; end"
    command = ["fish", "--no-config", "-c", script, *(typed for typed, _ in LINES)]
    output = subprocess.check_output(command, cwd=wavemma.folder, env=environment(wavemma), text=True)
    assert [line.split("\t")[0] for line in output.splitlines()] == [completed.split()[-1] for _, completed in LINES]


def test_suggestions_follow_the_help_and_the_catalogue(wavemma: Program) -> None:
    def suggested(*words: str) -> set[str]:
        return {line.split("\t")[0] for line in wavemma("completion", "--suggest", *words).stdout.splitlines()}

    for command in suggested(""):
        described = re.findall(r"^  (?:-\w, )?(--[\w-]+)", wavemma(command, "--help").stdout, re.MULTILINE)
        assert suggested(command, "--") == {"--help", *described}
    assert suggested("info", "-t", "gfx1250", "") == {
        row["instruction"] for row in wavemma.json("list", "-t", "gfx1250")
    }
    assert "v_wmma_f32_16x16x16_f16" in suggested("info", "-t", "unheard-of", "v_")
    assert suggested("unheard-of", "") == set()
    assert "bash, zsh or fish" in wavemma.error("completion")
