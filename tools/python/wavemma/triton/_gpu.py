"""The one GPU that the process seems to have. Triton's driver and `torch.cuda` are global, so this is too."""

from __future__ import annotations

from dataclasses import dataclass

from wavemma import _core
from wavemma._catalog import Target, targets
from wavemma._checks import text
from wavemma._device import Device

# The model has no such limits. With few compute units, a persistent kernel loops even on a small problem.
COMPUTE_UNITS = 16
MEMORY_BYTES = 16 << 30
REGISTERS = 65536
THREADS_PER_BLOCK = 1024
THREADS_PER_UNIT = 2048


def find_target(name: str) -> Target:
    """The target with this name, alias or product. Raises Error if there is none."""
    canonical = _core.target_name(text(name, "target"))
    return next(target for target in targets() if target.name == canonical)


@dataclass(frozen=True)
class Settings:
    """The arguments of `activate`."""

    target: Target
    autotune: str
    allow: frozenset[str]
    time_limit: float

    def __post_init__(self) -> None:
        if self.autotune not in ("first", "all"):
            raise _core.Error(f"autotune is 'first' or 'all', not {self.autotune!r}")
        if unknown := self.allow.difference(kinds := _core.finding_kinds()):
            raise _core.Error(f"there is no kind of finding '{min(unknown)}'; the kinds are {', '.join(kinds)}")
        if not self.time_limit >= 0:
            raise _core.Error("the time limit must be a number of seconds, or 0 for none")


class Gpu:
    settings: Settings

    def __init__(self) -> None:
        self.device = Device()
        self.targets: list[Target] = []

    def select(self, settings: Settings) -> None:
        self.settings = settings
        if settings.target not in self.targets:
            self.targets.append(settings.target)

    @property
    def target(self) -> Target:
        return self.settings.target

    @property
    def lds_bytes(self) -> int:
        return _core.lds_bytes(self.target.name)

    @property
    def capability(self) -> tuple[int, int]:
        """As HIP gives it: (9, 4) for gfx942, and (12, 5) for gfx1250."""
        return int(self.target.name[3:-2]), int(self.target.name[-2], 16)


gpu = Gpu()
