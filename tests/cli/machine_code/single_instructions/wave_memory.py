"""Cases that access LDS or global memory, 16 bytes of it for each lane.

A destination here has eight words. The low four of all lanes are, in order, the memory before and after the
instruction. The high four are the instruction's data register, `$r`.
"""

from collections.abc import Callable

from gpu_targets import Target
from number_formats import join, ones, with_field
from single_instructions.assembly import FIRST_REGISTER, registers
from single_instructions.cases import NOISE, Case, Kind, Wave, one_of

MEMORY = registers("v", FIRST_REGISTER["d"], 4)
RAW_FORMAT = {9: 0x0002_0000, 11: 0x3001_6000, 12: 0x3001_6000}


class Memory:
    def __init__(self, wave: Wave) -> None:
        self.data = bytearray(b"".join((d & ones(128)).to_bytes(16, "little") for d in wave.d))

    def load(self, address: int, size: int) -> int:
        assert 0 <= address <= len(self.data) - size
        return int.from_bytes(self.data[address : address + size], "little")

    def store(self, address: int, size: int, value: int) -> None:
        assert 0 <= address <= len(self.data) - size
        self.data[address : address + size] = (value & ones(8 * size)).to_bytes(size, "little")


# Does one lane's access, given the memory, the wave and the lane. Returns the new data register, if it changes.
Access = Callable[[Memory, Wave, int], int | None]


def in_memory(
    text: str, access: Access, *sources: Kind, words: int = 1, old: Kind | None = None, **options: object
) -> Case:
    def expect(wave: Wave) -> list[int | None]:
        memory, data = Memory(wave), [d >> 128 for d in wave.d]
        for lane in range(wave.size):
            if wave.active[lane] and (value := access(memory, wave, lane)) is not None:
                data[lane] = with_field(data[lane], 0, 32 * words, value)
        return [memory.load(16 * lane, 16) | data[lane] << 128 for lane in range(wave.size)]

    old = old or NOISE
    d = Kind(lambda rng, lane: join([old.draw(rng, lane) for _ in range(8 // old.words)], 32 * old.words), 8)
    if "ds_" in text or FLAT_LDS_ADDRESS in text:
        before, after = f"ds_write_b128 v4, {MEMORY}; $wait", f"ds_read_b128 {MEMORY}, v4; $wait"
    else:
        before = f"global_store_dwordx4 v4, {MEMORY}, s[36:37]; $wait"
        after = f"global_load_dwordx4 {MEMORY}, v4, s[36:37]; $wait"
    text = text.replace("$r", registers("v", FIRST_REGISTER["d"] + 4, words))
    return Case(text, expect, sources, d, before=before, after=after, **options)


def descriptor(
    target: Target, records: int, stride: int = 0, last_word: int | None = None, swizzle: bool = False
) -> str:
    """Assembly that describes the wave's memory in s[44:47]."""
    if target.name == "gfx1250":
        words = [(records & 127) << 25, records >> 7, stride << 12]
    else:
        flag = swizzle << (31 if target.generation == 9 else 30)
        words = [stride << 16 | flag, records, RAW_FORMAT[target.generation] if last_word is None else last_word]
    return (
        f"s_mov_b32 s44, s36; s_or_b32 s45, s37, {words[0]:#x}; s_mov_b32 s46, {words[1]}; s_mov_b32 s47, {words[2]:#x}"
    )


# These turn the offset `$a` into an address in v[6:7].
FLAT_LDS_ADDRESS = "s_mov_b64 s[44:45], src_shared_base; $settle; v_mov_b32 v6, $a; v_mov_b32 v7, s45"
FLAT_ADDRESS = (
    "v_mov_b32 v7, s37; v_add_co_u32 v6, $vcc, s36, $a; $settle; v_cndmask_b32 v5, 0, 1, $vcc; $add v7, v5, v7"
)


def own(step: int, spare: int = 0) -> Kind:
    """An aligned address in the lane's own 16 bytes, with `spare` bytes left for an offset."""
    return Kind(lambda rng, lane: 16 * lane + rng.randrange(0, 17 - step - spare, step))


def anywhere(step: int, end: int = 384) -> Kind:
    return one_of(range(0, end, step))
