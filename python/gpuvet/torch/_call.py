"""One call of an operator by the job, kept so that it can run again and leave no trace."""

import copy
import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from ._card import Card
from ._moves import Arguments, Move, rolled, shift_for
from ._operators import Operator
from ._tensors import copy_of, tensors_in

# How long a unit is held for a launch to follow. A library's kernel takes the host longer to launch.
QUICK_LAUNCH_SECONDS = 80e-6
SLOW_LAUNCH_SECONDS = 400e-6


def each_tensor(value: Any, change: Callable[[Tensor], Tensor]) -> Any:
    if isinstance(value, (list, tuple)):
        return [change(item) if isinstance(item, Tensor) else item for item in value]
    return change(value) if isinstance(value, Tensor) else value


def each_list(values: Arguments, change: Callable[[list[Any]], list[Any]]) -> Arguments:
    return {name: change(list(one)) if isinstance(one, (list, tuple)) and one else one for name, one in values.items()}


def rotated(items: list[Any], fraction: float, direction: int = 1) -> list[Any]:
    cut = direction * shift_for(len(items), fraction)
    return items[cut:] + items[:cut]


class Call:
    def __init__(self, function: Any, operator: Operator, args: Sequence[Any], kwargs: Arguments, card: Card) -> None:
        self.function = function
        self.operator = operator
        self.card = card
        self.positional = len(args)
        self.arguments: Arguments = {**dict(zip(operator.arguments, args)), **kwargs}  # the job's own
        self.before = self.arguments  # as they were before the job's run
        self.move: Move | None = None
        self.random_states: list[tuple[Any, Tensor]] = []

    def written(self) -> list[Tensor]:
        return tensors_in(self.arguments.get(name) for name in self.operator.written)

    def keep_part(self, indexes: Sequence[int]) -> None:
        """Of an operator that takes lists, only these indexes run again."""
        self.before = self.arguments = each_list(self.arguments, lambda items: [items[index] for index in indexes])

    def remember(self) -> None:
        """Saves all that the job's run will change: what it writes to, any views of that, and the generators."""
        if storages := {one.untyped_storage().data_ptr() for one in self.written()}:

            def saved(tensor: Tensor) -> Tensor:
                return copy_of(tensor) if tensor.untyped_storage().data_ptr() in storages else tensor

            self.before = {name: each_tensor(value, saved) for name, value in self.arguments.items()}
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

    @contextmanager
    def same_random_numbers(self) -> Iterator[None]:
        now = [(generator, generator.get_state()) for generator, _ in self.random_states]
        for generator, state in self.random_states:
            generator.set_state(state)
        try:
            yield
        finally:
            for generator, state in now:
                generator.set_state(state)

    def outputs_of(self, result: Any, arguments: Arguments) -> list[tuple[int, Any]]:
        """Each has its place among the operator's results, which says how it was rolled."""
        results = result if isinstance(result, tuple) else (result,)
        outputs = [(place, results[place]) for place in self.operator.returned]
        return outputs + [(0, arguments.get(name)) for name in self.operator.written]

    def on_card(self, values: Sequence[Any]) -> list[Tensor]:
        return [one for one in tensors_in(values) if one.device == self.card.device and one.numel() > 0]

    def results_of_job(self, result: Any) -> list[Tensor]:
        return self.on_card([value for _, value in self.outputs_of(result, self.arguments)])

    def invoke(self, arguments: Arguments, displaced: int) -> Any:
        values = list(arguments.items())
        is_quick = self.operator.is_elementwise and not self.operator.takes_lists
        with self.same_random_numbers():
            if displaced:
                self.card.occupy_units(
                    displaced, displaced * (QUICK_LAUNCH_SECONDS if is_quick else SLOW_LAUNCH_SECONDS)
                )
            result = self.function(
                *(value for _, value in values[: self.positional]), **dict(values[self.positional :])
            )
        self.card.vacate_units(displaced)
        return result

    def with_arguments(self, changed: Arguments) -> "Call":
        call = copy.copy(self)
        call.before = self.before | changed
        return call

    def run(self, *, displaced: int = 0) -> list[Tensor]:
        """Runs it as the job did, on copies of what it writes, while `displaced` compute units are held."""
        arguments = dict(self.before)
        for name in self.operator.written:
            if name in arguments:
                arguments[name] = each_tensor(arguments[name], copy_of)
        return self.on_card([value for _, value in self.outputs_of(self.invoke(arguments, displaced), arguments)])

    def run_moved(self, fraction: float) -> list[Tensor]:
        """Runs it on other compute units, and gives the results in the job's order."""
        move = self.move
        if move is None:
            return self.run(displaced=1)
        arguments = dict(self.before)
        for name, value in self.before.items():
            if name in move.inputs:
                arguments[name] = each_tensor(
                    value, functools.partial(rolled, dim=move.inputs[name], fraction=fraction)
                )
            elif name in self.operator.written:
                arguments[name] = each_tensor(value, copy_of)
        launched = each_list(arguments, lambda items: rotated(items, fraction)) if move.rotates_lists else arguments
        result = self.invoke(launched, 0 if move.is_enough else 1)
        if move.rotates_lists and isinstance(result, list):
            result = rotated(result, fraction, -1)
        outputs = [(place, one) for place, value in self.outputs_of(result, arguments) for one in self.on_card([value])]
        if not move.inputs:
            return [one for _, one in outputs]
        dims = [move.output_dim(place) for place, _ in outputs]
        # A result such as the gradient of a norm's weights has now been added up in another order.
        unrolled = self.run(displaced=1) if None in dims else []
        return [
            unrolled[index] if dim is None else rolled(outputs[index][1], dim, fraction, -1)
            for index, dim in enumerate(dims)
        ]
