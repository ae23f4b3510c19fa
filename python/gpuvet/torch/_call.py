"""One call of an operator by the job, kept so that it can run again and leave no trace."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import Any

import torch
from torch import Tensor

from ._card import Card
from ._moves import Arguments, Move, pairs_across, rolled, shift_for
from ._operators import Operator
from ._tensors import Pair, copies_of, copy_of, have_same_shapes, share_elements, tensors_in

Outputs = list[tuple[int, Tensor]]  # each with its place among the results, which says how it was rolled
# An operator that takes the host longer is waiting for the card, or is building its kernel.
LONGEST_LAUNCH_SECONDS = 1e-3


def each_tensor(value: Any, change: Callable[[Tensor], Tensor]) -> Any:
    if isinstance(value, (list, tuple)):
        return [change(item) if isinstance(item, Tensor) else item for item in value]
    return change(value) if isinstance(value, Tensor) else value


def copied(value: Any) -> Any:
    if isinstance(value, (list, tuple)) and all(isinstance(item, Tensor) for item in value):
        return copies_of(value)
    return each_tensor(value, copy_of)


def each_list(values: Arguments, change: Callable[[list[Any]], list[Any]]) -> Arguments:
    return {name: change(list(one)) if isinstance(one, (list, tuple)) and one else one for name, one in values.items()}


def rotated(items: list[Any], fraction: float, direction: int = 1) -> list[Any]:
    cut = direction * shift_for(len(items), fraction)
    return items[cut:] + items[:cut]


@dataclass
class MovedRun:
    """The results of a run on other compute units, still rolled."""

    results: list[tuple[Tensor, int | None]]  # each with the dimension along which it is rolled, if it is
    fraction: float

    def pairs_with(self, first: Sequence[Tensor]) -> list[Pair]:
        """The parts that must be equal. There are none if the shapes differ."""
        if not have_same_shapes(first, [one for one, _ in self.results]):
            return []
        pairs = []
        for one, (other, dim) in zip(first, self.results):
            pairs += [(one, other)] if dim is None else pairs_across(one, other, dim, self.fraction)
        return pairs

    def in_order(self) -> list[Tensor]:
        return [one if dim is None else rolled(one, dim, self.fraction, is_back=True) for one, dim in self.results]


class Call:
    def __init__(self, function: Any, operator: Operator, args: Sequence[Any], kwargs: Arguments, card: Card) -> None:
        self.function = function
        self.operator = operator
        self.card = card
        self.positional = len(args)
        self.arguments: Arguments = {**dict(zip(operator.arguments, args)), **kwargs}  # the job's own
        self.before = self.arguments  # as they were before the job's run
        self.all_arguments = self.arguments  # even where only a part runs again
        tensors = tensors_in(self.arguments.values())
        self.layout = operator.name, *[(one.shape, one.stride(), one.dtype) for one in tensors]
        self.is_part = False
        self.missed_hold = False  # whether a run that was to be displaced may not have been
        self.move: Move | None = None
        self.launch_seconds = LONGEST_LAUNCH_SECONDS
        self.random_states: list[tuple[Any, Tensor]] = []

    def written(self) -> list[Tensor]:
        return tensors_in(self.arguments.get(name) for name in self.operator.written)

    def keep_part(self, indexes: Sequence[int]) -> None:
        """Of an operator that takes lists, only these indexes run again."""
        self.is_part = True
        self.before = self.arguments = each_list(self.arguments, lambda items: [items[index] for index in indexes])

    def views_of_written(self) -> list[Tensor]:
        """The other operands that share memory with what it writes."""
        storages = {one.untyped_storage().data_ptr() for one in self.written()}
        others = tensors_in(value for name, value in self.arguments.items() if name not in self.operator.written)
        return [one for one in others if one.untyped_storage().data_ptr() in storages]

    def reads_what_it_wrote(self) -> bool:
        """Whether the job's run may have, as with a tied weight that is twice in a list. A run on copies does not."""
        by_storage: dict[int, list[tuple[str, int, Tensor]]] = {}
        for name, value in self.all_arguments.items():
            for index, one in enumerate(self.on_card([value])):
                by_storage.setdefault(one.untyped_storage().data_ptr(), []).append((name, index, one))
        for operands in by_storage.values():
            for (name, index, one), (_, other_index, other) in permutations(operands, 2):
                if name in self.operator.written and share_elements(one, other):
                    if not (self.operator.is_elementwise and index == other_index and one.is_set_to(other)):
                        return True
        return False

    def remember(self) -> None:
        """Saves all that the job's run will change: what it writes to, any views of that, and the generators."""
        if self.operator.written:
            saved: dict[int, Tensor] = {}
            for value in (*map(self.arguments.get, self.operator.written), self.views_of_written()):
                unsaved = [one for one in tensors_in([value]) if id(one) not in saved]
                saved.update(zip(map(id, unsaved), copies_of(unsaved)))
            self.before = {
                name: each_tensor(value, lambda one: saved.get(id(one), one)) for name, value in self.arguments.items()
            }
        if self.operator.is_random:
            self.random_states = [(one, one.get_state()) for one in self.generators()]

    def generators(self) -> list[Any]:
        """Those from which the call may draw. A library's wrapper may draw its kernel's seed on the processor."""
        if not self.operator.is_random:
            return []
        given = [value for value in self.arguments.values() if isinstance(value, torch.Generator)]
        return given or self.card.generators()[: 1 if self.operator.stem else None]

    def forget_unused_generators(self) -> None:
        """Another thread, such as a loader of data, may be drawing from one."""
        self.random_states = [(one, old) for one, old in self.random_states if not torch.equal(one.get_state(), old)]

    def rewind_generators(self) -> None:
        for generator, state in self.random_states:
            generator.set_state(state)

    @contextmanager
    def same_random_numbers(self) -> Iterator[None]:
        now = [(generator, generator.get_state()) for generator, _ in self.random_states]
        self.rewind_generators()
        try:
            yield
        finally:
            for generator, state in now:
                generator.set_state(state)

    def split(self, arguments: Arguments) -> tuple[list[Any], Arguments]:
        """Into those that the job gave by position, and by name."""
        if len(arguments) == self.positional:
            return list(arguments.values()), {}
        items = list(arguments.items())
        return [value for _, value in items[: self.positional]], dict(items[self.positional :])

    def on_card(self, values: Iterable[Any]) -> list[Tensor]:
        return [one for one in tensors_in(values) if one.device == self.card.device and one.numel() > 0]

    def outputs_of(self, result: Any, arguments: Arguments) -> Outputs:
        if isinstance(result, Tensor) and not self.operator.written:
            return [(0, result)] if result.device == self.card.device and result.numel() > 0 else []
        results = result if isinstance(result, tuple) else (result,)
        values = [(place, results[place]) for place in self.operator.returned]
        values += [(0, arguments.get(name)) for name in self.operator.written]
        return [(place, tensor) for place, value in values for tensor in self.on_card([value])]

    def results_of_job(self, result: Any) -> list[Tensor]:
        return [tensor for _, tensor in self.outputs_of(result, self.arguments)]

    def run_as_job(self, args: Sequence[Any], kwargs: Arguments) -> Any:
        began = time.perf_counter()
        result = self.function(*args, **kwargs)
        self.launch_seconds = min(time.perf_counter() - began, LONGEST_LAUNCH_SECONDS)
        return result

    def with_arguments(self, changed: Arguments) -> "Call":
        call = copy.copy(self)
        call.before = self.before | changed
        return call

    def launch(self, move: Move | None, fraction: float, displaced: int, hold_seconds: float) -> tuple[Outputs, bool]:
        """On copies of what it writes. Also returns whether the units were still held when its kernel came."""
        arguments = dict(self.before)
        moved = move.inputs if move else {}
        for name, dim in moved.items():
            arguments[name] = each_tensor(arguments[name], partial(rolled, dim=dim, fraction=fraction))
        for name in self.operator.written:
            if name in arguments and name not in moved:
                arguments[name] = copied(arguments[name])
        rotates = move is not None and move.rotates_lists
        args, kwargs = self.split(each_list(arguments, partial(rotated, fraction=fraction)) if rotates else arguments)
        with self.same_random_numbers() if self.random_states else nullcontext():
            result, was_held = self.card.launch_displaced(
                lambda: self.function(*args, **kwargs), displaced, hold_seconds
            )
        if rotates and isinstance(result, list):
            result = rotated(result, fraction, -1)
        return self.outputs_of(result, arguments), was_held

    def outputs_of_run(self, move: Move | None, fraction: float, displaced: int) -> Outputs:
        outputs, was_held = self.launch(move, fraction, displaced, 1.5 * self.launch_seconds)
        if was_held:
            return outputs
        del outputs
        outputs, was_held = self.launch(move, fraction, displaced, 2 * LONGEST_LAUNCH_SECONDS)
        self.missed_hold |= not was_held
        return outputs

    def run(self, *, displaced: int = 0) -> list[Tensor]:
        """Runs it with the job's operands. Each `displaced` above 0 puts its blocks on other units."""
        return [tensor for _, tensor in self.outputs_of_run(None, 0, displaced)]

    def start_moved(self, fraction: float) -> MovedRun:
        """Runs it on other compute units."""
        move = self.move
        outputs = self.outputs_of_run(move, fraction, 0 if move and move.is_enough else 1)
        if not (move and move.inputs):
            return MovedRun([(tensor, None) for _, tensor in outputs], fraction)
        results = [(tensor, move.output_dim(place)) for place, tensor in outputs]
        if any(dim is None for _, dim in results):
            # A result such as the gradient of a norm's weights has now been added up in another order.
            unrolled = self.run(displaced=1)
            results = [(other if dim is None else one, dim) for (one, dim), other in zip(results, unrolled)]
        return MovedRun(results, fraction)

    def run_moved(self, fraction: float) -> list[Tensor]:
        """Gives the results in the job's order."""
        return self.start_moved(fraction).in_order()
