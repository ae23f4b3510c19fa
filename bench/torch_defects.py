#!/usr/bin/env python3
"""Whether gpuvet.torch.verify finds a defect in one multiprocessor of a real NVIDIA card.

Triton kernels for a product, attention and a norm read %smid, and spoil a result on one unit. They stand in for
PyTorch's own operators, and also run as a library's operators, whose operands verify cannot roll.
"""

import argparse
import logging
import random
import traceback
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import gpuvet.torch
import torch
from gpuvet.torch._card import Card
from torch.utils._python_dispatch import TorchDispatchMode
from torch_kernels import ALWAYS, IN_BAND, ON_HASH, Defect, attention, layer_norm, product, units_of_blocks

aten = torch.ops.aten
TRIGGERS = {"always": ALWAYS, "a band of values": IN_BAND, "a hash of the value": ON_HASH}
LOW_BIT, HIGH_BIT = 0, 10  # of a bf16
BEHIND_CYCLES = 8_000_000
DEFECT = Defect()
ROWS = (1408, 4096)  # a product's tiles then fill the card once, or several times


def randn(*shape: int) -> Any:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


class StandIns(TorchDispatchMode):  # type: ignore[misc]
    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is aten.mm.default:
            return product(args[0], args[1], DEFECT)
        if function is aten.native_layer_norm.default:
            return layer_norm(args[0], DEFECT)
        result = function(*args, **(kwargs or {}))
        if function is aten._scaled_dot_product_flash_attention.default:
            return attention(args[0], args[1], args[2], DEFECT), *result[1:]
        return result


def define_library() -> Any:
    library = torch.library.Library("planted", "DEF")
    kernels: dict[str, Callable[..., Any]] = {
        "product(Tensor a, Tensor b) -> Tensor": lambda a, b: product(a, b, DEFECT),
        "attention(Tensor q, Tensor k, Tensor v) -> Tensor": lambda q, k, v: attention(q, k, v, DEFECT),
        "norm(Tensor x) -> Tensor": lambda x: layer_norm(x, DEFECT)[0],
    }
    for schema, kernel in kernels.items():
        library.impl(library.define(schema), kernel, "CUDA")
    return library


def make_call(family: str, is_library: bool, rows: int) -> tuple[str, Callable[[], Any]]:
    """The operator's name, and a call of it on new data."""
    own = torch.ops.planted
    if family == "product":
        a, b = randn(rows, 1024) / 32, randn(1024, 1536)
        return ("planted.product", lambda: own.product(a, b)) if is_library else ("aten.mm", lambda: a @ b)
    if family == "attention":
        q, k, v = randn(rows // 352, 8, 256, 64), randn(rows // 352, 8, 256, 64), 8 * randn(rows // 352, 8, 256, 64)
        flash = aten._scaled_dot_product_flash_attention
        return (
            ("planted.attention", lambda: own.attention(q, k, v))
            if is_library
            else (str(flash), lambda: flash(q, k, v)[0])
        )
    x = randn(rows // 4, 1024)
    norm = aten.native_layer_norm
    return (
        ("planted.norm", lambda: own.norm(x))
        if is_library
        else (str(norm), lambda: norm(x, [1024], None, None, 1e-5)[0])
    )


def keep_card_behind() -> None:
    """As in a step of large operators, where the host has launched a second run before the card starts the first."""
    torch.cuda._sleep(BEHIND_CYCLES)


def try_defect(family: str, is_library: bool, trigger: int, bit: int, declared: bool, is_behind: bool) -> Counter[str]:
    units = torch.cuda.get_device_properties(0).multi_processor_count
    name, call = make_call(family, is_library, random.choice(ROWS))
    with StandIns():
        DEFECT.unit = -1
        right = call()
        DEFECT.unit, DEFECT.trigger, DEFECT.bit = random.randrange(units), trigger, bit
        torch.cuda.synchronize()
        first = call()
        torch.cuda.synchronize()
        second = call()
        with gpuvet.torch.verify(raises=False, repeatable="planted.*" if declared else ()) as verifier:
            if is_behind:
                keep_card_behind()
            verified = call()
    is_named = any(one.code == "operator-wrong" and name in one.message for one in verifier.report.findings)
    is_spoiled, is_plain_spoiled = not torch.equal(verified, right), not torch.equal(first, right)
    return Counter(
        spoiled=is_spoiled,
        found=is_spoiled and is_named,
        plain_spoiled=is_plain_spoiled,
        plain_found=is_plain_spoiled and not torch.equal(first, second),
    )


def show_placement() -> None:
    card = Card(torch.device("cuda"))
    units = card.facts["compute_units"]
    print(f"{'blocks that stay on their unit':<34}{'run again':>10}{'displaced':>10}{'and behind':>12}")
    for blocks in (1, 16, units // 2, units, 4 * units, 64 * units):
        shares = []
        for step, is_behind in (0, False), (1, False), (1, True):
            staying = 0.0
            for _ in range(10):
                torch.cuda.synchronize()
                if is_behind:
                    keep_card_behind()
                first = units_of_blocks(blocks)
                second, _ = card.launch_displaced(partial(units_of_blocks, blocks), step, 400e-6)
                staying += float((first == second).float().mean()) / 10
            shares.append(staying)
        print(f"{blocks:<34}{shares[0]:10.0%}{shares[1]:10.0%}{shares[2]:12.0%}", flush=True)


def show_counts(label: str, counts: Counter[str]) -> None:
    found, plain = (f"{counts[kind + 'found']:d}/{counts[kind + 'spoiled']:d}" for kind in ("", "plain_"))
    print(f"{label:<72}{found:>10}{plain:>13}", flush=True)


def show_defects(trials: int) -> None:
    print(f"{'defect':<72}{'verify':>10}{'plain rerun':>13}")
    totals: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
    for label, is_library, bit, declared in (
        ("PyTorch's, lowest bit", False, LOW_BIT, False),
        ("library's, high bit", True, HIGH_BIT, False),
        ("library's, repeatable, lowest bit", True, LOW_BIT, True),
    ):
        for family in ("product", "attention", "norm"):
            for how, trigger in TRIGGERS.items():
                try:
                    counts: Counter[str] = Counter()
                    for trial in range(trials):
                        counts.update(try_defect(family, is_library, trigger, bit, declared, is_behind=trial % 2 == 1))
                    show_counts(f"{family}, {label}, {how}", counts)
                    totals[is_library].update(counts)
                except Exception:
                    print(family, label, traceback.format_exc(limit=-3), flush=True)
                    break
    show_counts("all of PyTorch's", totals[False])
    show_counts("all of a library's", totals[True])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10, help="of each kind of defect")
    logging.getLogger("gpuvet").setLevel(logging.CRITICAL)
    trials = parser.parse_args().trials
    _library = define_library()
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    try:
        show_placement()
    except Exception:
        traceback.print_exc(limit=-3)
    show_defects(trials)


if __name__ == "__main__":
    main()
