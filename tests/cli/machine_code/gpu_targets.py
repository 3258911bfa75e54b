"""The targets and wave sizes on which machine code is tested."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    wave: int

    def __str__(self) -> str:
        return f"{self.name}-wave{self.wave}"

    @property
    def generation(self) -> int:
        """9 for CDNA1 to CDNA4, 11 for RDNA3, and 12 for RDNA4 and gfx1250."""
        return int(self.name[3:-2])

    @property
    def options(self) -> list[object]:
        return ["-t", self.name, "--wave", self.wave]


TARGETS = [
    Target("gfx908", 64),
    Target("gfx90a", 64),
    Target("gfx942", 64),
    Target("gfx950", 64),
    Target("gfx1100", 32),
    Target("gfx1100", 64),
    Target("gfx1151", 32),
    Target("gfx1201", 32),
    Target("gfx1201", 64),
    Target("gfx1250", 32),
]
