"""Memory faults of many cells, drawn for bench/detection.py with what a finding must say of each."""

from dataclasses import dataclass
from random import Random

from harness import MIB

BUFFER_BYTES = 2 * MIB
ALL_BITS = 0xFFFFFFFF


@dataclass(frozen=True)
class Shape:
    rules: list[str]  # of the fault layer
    phrases: list[str]


def place_for(dice: Random, size: int) -> int:
    """Inside one of the two buffers."""
    return dice.randrange(2) * BUFFER_BYTES + dice.randrange(0, BUFFER_BYTES - size, 32)


def stuck_bits(dice: Random) -> str:
    mask = dice.choice([ALL_BITS, 0xFF << 8 * dice.randrange(4), 1 << dice.randrange(32)])
    return f"mask={mask},word={dice.getrandbits(32)}"


def lane_at(low: int, value: int) -> Shape:
    return Shape([f"lane:mask={0xFF << low},word={value * ALL_BITS}"],
                 [f"bits {low} to {low + 7} of every word read as {value}"])


def byte_lane(dice: Random) -> Shape:
    return lane_at(8 * dice.randrange(4), dice.randrange(2))


def data_lines(dice: Random) -> Shape:
    """Two stuck one way, and a third the other way."""
    *pair, third = dice.sample(range(32), 3)
    low, high = sorted(pair)
    value = dice.randrange(2)
    return Shape([f"lane:mask={1 << low | 1 << high | 1 << third},word={(ALL_BITS * value) ^ (1 << third)}"],
                 [f"bits {low} and {high} of every word read as {value}", f"bit {third} of every word reads as {1 - value}"])


def cells(dice: Random) -> Shape:
    drawn = [(offset, dice.randrange(32), dice.randrange(2))
             for offset in dice.sample(range(0, 2 * BUFFER_BYTES, 4), dice.randint(2, 8))]
    return Shape([f"stuck:offset={offset},bit={bit},value={value}" for offset, bit, value in drawn],
                 [f"{len(drawn)} cells", *(f"bit {bit} of buffer {offset // BUFFER_BYTES} offset {offset % BUFFER_BYTES:#x} "
                                           f"is stuck at {value}" for offset, bit, value in drawn)])


def block(dice: Random) -> Shape:
    size = 64 << dice.randrange(11)
    offset = place_for(dice, size)
    return Shape([f"runs:offset={offset},bytes={size},{stuck_bits(dice)}"], [f"{offset:#x} to {offset + size - 4:#x} "])


def stride(dice: Random) -> Shape:
    kibibytes, count = 1 << dice.randrange(5), dice.randint(16, 100)
    return Shape([f"runs:offset={place_for(dice, 1024 * kibibytes * count)},bytes={dice.choice([4, 32])},"
                  f"stride={kibibytes}K,count={count},{stuck_bits(dice)}"], [f"every {kibibytes} KiB", f" {count} places"])


def lane_and_cell(dice: Random) -> Shape:
    low, value = 8 * dice.randrange(4), dice.randrange(2)
    lane = lane_at(low, dice.randrange(2))
    bit = (low + dice.randrange(8, 32)) % 32
    return Shape([*lane.rules, f"stuck:offset={place_for(dice, 4)},bit={bit},value={value}"],
                 [*lane.phrases, f"bit {bit} read as {value}"])


def scattered_blocks(dice: Random) -> Shape:
    """They have no one cause, so none may be named."""
    return Shape([f"runs:offset={place_for(dice, 256)},bytes={4 << dice.randrange(7)},word={dice.getrandbits(32)}"
                  for _ in range(dice.randint(3, 6))], [])
