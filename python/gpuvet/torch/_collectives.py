"""check_collectives(): all ranks exchange known data, first together and then in changing pairs."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import torch.distributed as dist

from .._report import Report, log_findings
from ._card import Card, DeviceName, device_named
from ._exchange import COLLECTIVES, Exchange
from ._judge import report_of_job
from ._meeting import Meeting
from ._verify import parse_size

CHECK = "torch.collectives"
# A rank is named by two bad pairs, so four rounds will do for any number of ranks, even with a round sat out.
PAIR_ROUNDS = 4
GPU_BYTES = 256 << 20
PROCESSOR_BYTES = 1 << 20
BUFFERS = 16  # of that size, with the temporaries of the data and a margin for the library
ENDINGS = ("right", "error", "hung", "wrong")


def pairs_in_round(hosts: Mapping[int, str], number: int) -> list[tuple[int, int]]:
    """Hosts meet as in a round-robin tournament, and each pairs its ranks with the other's.

    No pair is then within a host, where it would say nothing of the network. On one host, the ranks themselves meet.
    """
    by_host: dict[object, list[int]] = {}
    is_alone = len(set(hosts.values())) == 1
    for rank in sorted(hosts):
        by_host.setdefault(rank if is_alone else hosts[rank], []).append(rank)
    teams = list(by_host.values())
    if len(teams) % 2:
        teams.append([])
    cycle, turn = divmod(number, len(teams) - 1)
    circle = teams[:1] + teams[1 + turn :] + teams[1 : 1 + turn]
    pairs = []
    for place in range(len(circle) // 2):
        smaller, larger = sorted((circle[place], circle[-1 - place]), key=len)
        # Hosts that meet again, or that differ in size, pair other ranks each time.
        offset = cycle if len(smaller) == len(larger) else number * len(smaller)
        for index, rank in enumerate(smaller):
            partner = larger[(index + offset) % len(larger)]
            pairs.append((min(rank, partner), max(rank, partner)))
    return pairs


def joined(ranks: Sequence[int], seen: Mapping[int, Any]) -> dict[str, Any]:
    """One exchange, from what each of its ranks saw."""
    views = [seen[rank] for rank in ranks if rank in seen]
    if len(views) < len(ranks):
        views.append({"ending": "hung", "detail": "a rank gave no answer", "wrong_words": 0})
    worst = max(views, key=lambda view: ENDINGS.index(view["ending"]))
    times = {name: max(view.get(name, 0) for view in views) for name in COLLECTIVES}
    return {**worst, **times, "ranks": list(ranks), "wrong_words": sum(view["wrong_words"] for view in views)}


def run_rounds(meeting: Meeting, size_bytes: int | None, end: float) -> dict[str, Any]:
    """The evidence of all ranks. It returns by `end`, which is by time.monotonic()."""
    began = time.monotonic()
    card = meeting.card
    wanted = min(size_bytes or (GPU_BYTES if card.is_gpu else PROCESSOR_BYTES), card.free_bytes() // BUFFERS)
    # The ranks' clocks began at different times, and they must give up together.
    offers = meeting.gather([wanted, end - began], (end - began) / 8, CHECK).values()
    agreed_bytes = min(size for size, _ in offers)
    end = began + min(seconds for _, seconds in offers)

    def play(name: str, groups: Sequence[Sequence[int]], rounds_left: int) -> list[dict[str, Any]]:
        start = time.monotonic()
        seconds = (end - start) / rounds_left
        seen = None
        for ranks in groups:
            if meeting.rank in ranks:
                store = dist.PrefixStore(f"{name}/{ranks[0]}", meeting.store)
                seen = Exchange(store, ranks, meeting.rank, card, agreed_bytes).run(0.7 * seconds)
        views = meeting.gather(seen, start + seconds - time.monotonic(), CHECK)
        return [joined(ranks, views) for ranks in groups]

    [whole] = play("whole", [meeting.present], PAIR_ROUNDS + 1)
    pairs = []
    for number in range(PAIR_ROUNDS if len(whole["ranks"]) > 2 else 0):
        hosts = {rank: meeting.ranks[rank]["host"] for rank in meeting.present}
        pairs += play(f"pairs{number}", pairs_in_round(hosts, number), PAIR_ROUNDS - number)
    return {"seconds": time.monotonic() - began, "whole": whole, "pairs": pairs}


def check_collectives(device: DeviceName = None, *, size: str | int | None = None, timeout: float = 300) -> Report:
    """Every rank calls this. It verifies all-reduce, all-gather and all-to-all, and names a rank whose link is bad.

    A GPU uses NCCL or RCCL, and "cpu" uses gloo. `size` is that of a message, such as "64M". It returns after at most
    `timeout` seconds, with the same verdict and findings on all ranks.
    """
    size_bytes = parse_size("size", size)
    meeting = Meeting.of_job("check_collectives", Card(device_named(device)), timeout)
    meeting.join(timeout / 4)
    collectives = run_rounds(meeting, size_bytes, meeting.began + timeout)
    meeting.leave()
    report = report_of_job(meeting.evidence() | {"collectives": collectives})
    log_findings(report.findings)
    return report
