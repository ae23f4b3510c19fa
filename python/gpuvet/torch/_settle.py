"""Two runs of a call differ. Further runs say whether the card is wrong, or the operator may differ by design."""

import enum
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import torch
from torch import Tensor

from ._call import Call, MovedRun
from ._operators import ADDING, Repeats
from ._rounding import (
    changes_with_scale,
    exceeds_bound,
    exceeds_rounding,
    is_far_apart,
    is_mostly_other,
    is_rounded,
    moves_exact_sums,
)
from ._settings import determinism, is_refused_as_random
from ._tensors import bits, differing, have_same_shapes, same_bits

Run = list[Tensor]
FAR_FRACTION = 0.9  # by which a third run is rolled; the second run's is less
FURTHER_RUNS = 4
FURTHER_ROUGH_RUNS = 12
SPARSE_SHARE = 1 / 32  # one bad compute unit spoils less of a result than this, and random numbers change more
LISTED_ELEMENTS = 3


class Harmless(enum.Enum):
    SAME = enum.auto()  # but for the bits of NaNs
    ORDER = enum.auto()  # the order of its sums goes by the position, so it must not be rolled
    BY_DESIGN = enum.auto()


@dataclass
class Votes:
    """Runs, held against the value that most runs gave for each element."""

    usual: Run
    ignored: Run | None = None  # elements that the operator leaves unwritten
    runs: int = 0
    wrong_runs: int = 0
    in_job: bool = False
    wrong_elements: int = 0  # in the first wrong run, as is the next
    elements: str = ""
    is_dense: bool = False
    is_gross: bool = False  # beyond rounding
    has_other_integers: bool = False
    is_only_rounding: bool = False

    def count(self, run: Run, *, is_job: bool = False) -> None:
        self.runs += 1
        masks = [differing(one, usual) for one, usual in zip(run, self.usual)]
        if self.ignored:
            masks = [mask & ~ignored for mask, ignored in zip(masks, self.ignored)]
        counts = [int(mask.sum()) for mask in masks]
        if not any(counts):
            return
        self.wrong_runs += 1
        self.in_job |= is_job
        for one, usual, mask, count in zip(run, self.usual, masks, counts):
            if count == 0:
                continue
            self.is_dense |= count > SPARSE_SHARE * one.numel()
            self.has_other_integers |= not is_rounded(one)
            self.is_gross |= exceeds_rounding(one[mask], usual[mask], [usual])
        if not self.elements:
            place = next(place for place, count in enumerate(counts) if count)
            self.wrong_elements = sum(counts)
            self.elements = describe_elements(run[place], self.usual[place], masks[place])
            self.elements += f", of result {place}" if len(run) > 1 else ""


def describe_value(element: Tensor) -> str:
    if not element.is_floating_point():
        return str(element.item())
    size = element.element_size()
    return f"{element.item():.6g} (0x{bits(element).item() % 256**size:0{2 * size}x})"


def describe_elements(actual: Tensor, usual: Tensor, mask: Tensor) -> str:
    places = [tuple(place) for place in mask.nonzero()[:LISTED_ELEMENTS].tolist()]
    return "; ".join(f"{list(at)} was {describe_value(actual[at])}, not {describe_value(usual[at])}" for at in places)


def majority(first: Run, second: Run, third: Run) -> Run:
    def choose(one: Tensor, two: Tensor, three: Tensor) -> Tensor:
        if one.is_complex():
            return torch.where(differing(one, two), three, one)
        return torch.where(differing(one, two), bits(three), bits(one)).view(one.dtype)

    return list(map(choose, first, second, third))


def displaced_runs(call: Call, count: int) -> Iterator[Run]:
    return (call.run(displaced=1 + number % 4) for number in range(count))


def vote(usual: Run, of_job: Run | None, others: Iterable[Run], ignored: Run | None = None) -> Votes:
    votes = Votes(usual, ignored)
    if of_job:
        votes.count(of_job, is_job=True)
    for run in others:
        votes.count(run)
    return votes


def is_beyond_order(call: Call, first: Run, second: Run, fraction: float) -> bool:
    """Whether a roll has changed more than another order of adding can."""
    assert call.move is not None
    if call.move.is_exact:
        return True
    if call.move.linear_in:
        return (
            exceeds_bound(call, first[0], second[0])
            or changes_with_scale(call, first[0], second[0])
            or moves_exact_sums(call, fraction)
        )
    operands = call.on_card(list(call.before.values()))
    return any(exceeds_rounding(one, two, [one, *operands]) for one, two in zip(first, second))


def settle_position(call: Call, first: Run, second: Run, fraction: float) -> Votes | Harmless:
    """The call repeats its bits while its operands stay in place, and gave others when they were rolled."""
    if any(map(is_mostly_other, first, second)) or not is_beyond_order(call, first, second, fraction):
        return Harmless.ORDER
    others = [second, call.run_moved(FAR_FRACTION)]
    return vote(majority(first, *others), first, chain(others, (call.run() for _ in range(FURTHER_RUNS))))


def settle_exact(call: Call, first: Run, second: Run, fraction: float) -> Votes | Harmless:
    """Any two runs with the same arguments owe each other every bit."""
    voters = list(displaced_runs(call, 3))
    others = chain(voters, [] if call.move else [second], (call.run() for _ in range(FURTHER_RUNS)))
    votes = vote(majority(*voters), first, others)
    if votes.wrong_runs:
        return votes
    if call.move is None:
        return Harmless.SAME
    del others, votes
    voters = [second, call.run_moved(fraction), call.run_moved(fraction)]
    votes = vote(majority(*voters), None, voters)
    return votes if votes.wrong_runs else settle_position(call, first, second, fraction)


def unwritten_elements(call: Call) -> Run | None:
    try:
        with determinism(True):
            return [one != one for one in call.run()]
    except RuntimeError as error:
        if not is_refused_as_random(error):
            raise
        return None


def settle_rough(call: Call, first: Run, second: Run, fraction: float) -> Votes | Harmless:
    """The operator may add in any order, so only an error that rounding cannot explain is the card's."""
    voters = list(displaced_runs(call, 3))
    others = chain([] if call.move else [second], voters, displaced_runs(call, FURTHER_ROUGH_RUNS))
    votes = vote(majority(*voters), first, others, unwritten_elements(call))
    if votes.wrong_runs == 0:
        return settle_position(call, first, second, fraction) if call.move else Harmless.SAME
    if votes.has_other_integers:
        return Harmless.BY_DESIGN  # such as slots that its threads take as they come
    if votes.is_gross and (not votes.is_dense or 2 * votes.wrong_runs < votes.runs):
        return votes
    votes.is_only_rounding = True
    return votes if votes.wrong_runs == 1 else Harmless.BY_DESIGN


def find_outlier(call: Call, first: Run, second: Run) -> Votes | None:
    """The job's result is wrong, in any order of adding, if it is far from one that all further runs give."""
    if not (ADDING.match(call.operator.stem) or call.operator.is_product):
        return None
    # The terms of a scatter may cancel, and leave a result that is all rounding.
    terms = call.on_card(map(call.before.get, ("self", "src", "source")))
    if not any(exceeds_rounding(one, two, [two, *terms]) for one, two in zip(first, second)):
        return None
    votes = vote(call.run(), first, displaced_runs(call, FURTHER_ROUGH_RUNS), unwritten_elements(call))
    return votes if votes.in_job and votes.wrong_runs == 1 and votes.is_gross else None


def settle_on_request(call: Call, repeats: Repeats, fraction: float) -> Votes | Harmless:
    """The job's result cannot be judged by its bits. The card still can, by the operator's deterministic form."""
    try:
        with determinism(True):
            first, second = call.run(), call.run_moved(fraction)
            if have_same_shapes(first, second) and same_bits(list(zip(first, second))):
                return Harmless.BY_DESIGN
            outcome = (settle_exact if repeats is Repeats.ON_REQUEST else settle_rough)(call, first, second, fraction)
    except RuntimeError as error:
        if not is_refused_as_random(error):
            raise
        return Harmless.BY_DESIGN
    if isinstance(outcome, Votes) and not outcome.is_only_rounding:
        outcome.in_job = False
        return outcome
    return Harmless.ORDER if outcome is Harmless.ORDER else Harmless.BY_DESIGN


def settle(call: Call, repeats: Repeats, first: Run, second: Run, fraction: float) -> Votes | Harmless:
    if not have_same_shapes(first, second):
        return settle_shapes(repeats, first, second)
    if not any(differing(one, two).any() for one, two in zip(first, second)):
        return Harmless.SAME
    if repeats is Repeats.ALWAYS:
        return settle_exact(call, first, second, fraction)
    if repeats is Repeats.ROUGHLY:
        return settle_rough(call, first, second, fraction)
    return find_outlier(call, first, second) or settle_on_request(call, repeats, fraction)


def settle_shapes(repeats: Repeats, first: Run, second: Run) -> Votes | Harmless:
    """The size of a result may depend on the data, as that of indexing by a mask does."""
    if repeats is not Repeats.ALWAYS:
        return Harmless.BY_DESIGN
    sizes = [sum(math.prod(one.shape) for one in run) for run in (first, second)]
    elements = f"its result had {sizes[0]} elements, and then {sizes[1]}"
    return Votes([], runs=2, wrong_runs=1, wrong_elements=max(1, abs(sizes[0] - sizes[1])), elements=elements)


def is_suspect(call: Call, repeats: Repeats, first: Run, moved: MovedRun) -> bool:
    """Whether a difference that could not be settled is more than a sound card would show."""
    if repeats is Repeats.ALWAYS and (call.move is None or call.move.is_exact):
        return True
    if not (repeats is Repeats.ALWAYS or call.operator.is_product or call.operator.stem == "convolution"):
        return False  # it may differ widely by design, as a scatter that adds in bf16 does
    try:
        return is_far_apart(call, first, moved)
    except RuntimeError:
        return True  # nothing shows that it is rounding
