"""Whether a call's further runs fit in memory. Nothing is tried that may not fit."""

import random
from collections.abc import Sequence

from torch import Tensor

from ._call import Call
from ._moves import ROTATION
from ._tensors import bytes_of, tensors_in

BLOCK_BYTES = 20 << 20  # PyTorch takes a GPU's memory in blocks of up to this, however little is asked
# Settling holds this many runs at a time, and works on some of them in fp32.
SETTLING_RUNS = 9
SETTLING_BYTES_PER_ELEMENT = 24


def room_for(call: Call, wanted_bytes: int, limit_bytes: int | None) -> int:
    """Half of what is free is left for the libraries' workspaces, whose size decides their algorithms."""
    room = call.card.free_bytes_for(wanted_bytes) // 2 - BLOCK_BYTES
    return room if limit_bytes is None else min(room, limit_bytes)


def fit_before_run(call: Call, limit_bytes: int | None, chance: random.Random) -> bool:
    """For the saved copy of what the call writes, and for the second run's. It may cut lists down to a part."""
    if not (call.operator.written and (written := call.written())):
        return True
    own, views = 3 * bytes_of(written), bytes_of(call.views_of_written())
    room = room_for(call, own + views, limit_bytes) - views
    if own <= room:
        return True
    lists = [value for value in call.arguments.values() if isinstance(value, list) and tensors_in([value])]
    if not (call.operator.takes_lists and all(map(is_uniform, lists))):
        return False
    count = len(lists[0])
    chosen = []
    for index in chance.sample(range(count), count):
        size = 3 * bytes_of(written[index::count])
        if size <= room:
            chosen.append(index)
            room -= size
    if chosen:
        call.keep_part(sorted(chosen))
    return bool(chosen)


def is_uniform(tensors: Sequence[Tensor]) -> bool:
    """PyTorch chooses one kernel for a whole list, so a part of a mixed list may get another."""
    return len({(one.dtype, one.device) for one in tensors}) == 1 and all(one.is_contiguous() for one in tensors)


def fit_second_run(call: Call, results: Sequence[Tensor], limit_bytes: int | None) -> bool:
    """It gives up the call's roll, where only the rolled copies do not fit."""
    result_bytes = bytes_of(results)
    plain = 2 * result_bytes  # with the flags of the comparison
    operands = tensors_in(map(call.before.get, call.move.inputs)) if call.move else []
    moved = plain + result_bytes + bytes_of(operands)
    room = room_for(call, moved, limit_bytes)
    if call.move and operands and moved > room:
        call.move = ROTATION if call.move.rotates_lists else None
    return plain <= room


def bytes_to_defer(call: Call, results: Sequence[Tensor]) -> int:
    """The second run's results, and a place for the job's results and operands."""
    return 2 * bytes_of(results) + bytes_of(tensors_in(call.before.values()))


def room_to_defer(call: Call, size_bytes: int, limit_bytes: int | None) -> int:
    """For all deferred calls. The rest is then enough for a second run, which takes less than twice its call's."""
    return room_for(call, size_bytes, limit_bytes) // 4


def has_room_to_settle(call: Call, results: Sequence[Tensor]) -> bool:
    """A difference matters enough to take all that is free."""
    operands = tensors_in(call.before.values())
    working = SETTLING_BYTES_PER_ELEMENT * max(int(one.numel()) for one in (*results, *operands))
    return SETTLING_RUNS * bytes_of(results) + 2 * bytes_of(operands) + working <= call.card.free_bytes()
