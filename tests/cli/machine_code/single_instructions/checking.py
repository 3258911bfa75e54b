"""Runs cases through `launch`, and describes every one that goes wrong."""

from random import Random

import numpy as np
from conftest import Program
from gpu_targets import Target
from number_formats import ones, same
from single_instructions.assembly import WORK_BYTES, kernel_of, record_words, spelled_for
from single_instructions.cases import Case, Wave

LANES = 128


def draw_waves(case: Case, size: int) -> list[Wave]:
    """A case's operands depend on nothing but its text."""
    rng = Random(case.text)
    waves = []
    for _ in range(LANES // size):
        columns = [[kind.draw(rng, lane) for lane in range(size)] for kind in (case.d, *case.sources)]
        active = [case.whole_wave or rng.random() < 0.75 for _ in range(size)]
        waves.append(Wave(*columns, *[[]] * (4 - len(columns)), active))
    return waves


def records_of(case: Case, waves: list[Wave]) -> np.ndarray:
    sizes = [4] + [4 * kind.words for kind in (case.d, *case.sources)]
    lanes = [lane for w in waves for lane in zip(*[w.active, w.d, w.a, w.b, w.c][: len(sizes)], strict=True)]
    data = b"".join(code.to_bytes(size, "little") for lane in lanes for code, size in zip(lane, sizes, strict=True))
    return np.frombuffer(data, np.uint32).reshape(LANES, -1)


def complaint(case: Case, text: str, waves: list[Wave], results: np.ndarray) -> str | None:
    bits = 32 * case.d.words
    wrong = []
    for index, wave in enumerate(waves):
        for lane, expected in enumerate(case.expect(wave)):
            actual = int.from_bytes(results[index * wave.size + lane].tobytes(), "little")
            if expected is not None and not same(expected & ones(bits), actual, bits, case.items):
                wrong.append((wave, lane, expected & ones(bits), actual))
    if not wrong:
        return None
    wave, lane, expected, actual = wrong[0]
    given = ", ".join(f"{name} = {getattr(wave, name)[lane]:#x}" for name in "dabc" if getattr(wave, name))
    mask = sum(on << i for i, on in enumerate(wave.active))
    return (
        f"{case.title or text}\n    wrong in {len(wrong)} of {LANES} lanes. Lane {lane} (EXEC = {mask:#x}) had {given};"
        f"\n    it got {actual:#x}, not {expected:#x}"
    )


def complaints(wavemma: Program, cases: list[Case], target: Target) -> list[str]:
    spelled = spelled_for(cases, target)
    waves = [draw_waves(case, target.wave) for case, _ in spelled]
    records = [records_of(case, drawn) for (case, _), drawn in zip(spelled, waves, strict=True)]
    count = LANES // target.wave
    (wavemma.folder / "cases.hip").write_text(kernel_of(spelled, target))
    np.save(wavemma.folder / "records.npy", np.hstack(records).view(np.uint8))
    np.save(wavemma.folder / "work.npy", np.zeros(count * WORK_BYTES, np.uint8))
    command = ["launch", "cases.hip", *target.options, "--strict", "--grid", count, "--block", target.wave]
    wavemma(*command, "--arg", "inout:records.npy:results.npy", "--arg", "inout:work.npy:worked.npy")

    results = np.load(wavemma.folder / "results.npy").view(np.uint32)
    found = []
    for (case, text), drawn in zip(spelled, waves, strict=True):
        found.append(complaint(case, text, drawn, results[:, 1 : 1 + case.d.words]))
        results = results[:, record_words(case) :]
    return [text for text in found if text]
