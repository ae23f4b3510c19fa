"""A training loop that tests its GPUs first, guards them throughout, and repeats a step that gave a NaN or a spike.

Run it alone, or with torchrun --nproc-per-node gpu examples/train_checked.py [STEPS].
"""

import math
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import gpuvet.torch
import torch
import torch.distributed as dist

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
SPIKE = 3  # times the loss before


def check_every_rank(device: Any) -> None:
    """All ranks learn of a bad card, so that none waits for a rank that has stopped."""
    reports = [gpuvet.check(device)]
    print(reports[0], flush=True)
    if "RANK" in os.environ:
        dist.init_process_group("cpu:gloo,cuda:nccl")
        reports *= dist.get_world_size()
        dist.all_gather_object(reports, reports[0], group=dist.new_group(backend="gloo"))
    for one in reports:
        one.raise_for_failure()


def compute_gradients(model: Any, inputs: Any) -> Any:
    model.zero_grad()
    loss = (model(inputs) - inputs).float().square().mean()
    loss.backward()
    return loss.detach()


def look_into(step: Callable[[], object], device: Any) -> None:
    """The card is still hot, and the weights are those that gave the bad loss."""
    with gpuvet.torch.verify(save="gpuvet-evidence"):
        step()
    torch.cuda.empty_cache()
    gpuvet.check(device, only="logic.*", duration="1m").raise_for_failure()
    raise FloatingPointError("the loss has jumped, and gpuvet found nothing wrong with the card")


def main() -> None:
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    check_every_rank(device)
    torch.cuda.set_device(device)
    torch.manual_seed(0)
    layers = [layer for _ in range(8) for layer in (torch.nn.Linear(4096, 4096), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).to(device, torch.bfloat16)
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5)
    new_batch = partial(torch.randn, 8192, 4096, device=device, dtype=torch.bfloat16)
    if dist.is_initialized() and dist.get_world_size() > 1:
        gpuvet.torch.check_collectives().raise_for_failure()
        gpuvet.torch.compare_ranks(lambda: compute_gradients(model, new_batch())).raise_for_failure()

    verifier = gpuvet.torch.verify(share="1%", save="gpuvet-evidence")
    limit = math.inf
    with gpuvet.watch(device, test=True) as watch:
        for _ in range(STEPS):
            step = partial(compute_gradients, model, new_batch())
            with verifier:
                loss = float(step())
                if loss < limit:  # which a NaN is not
                    optimiser.step()
            if not loss < limit:
                look_into(step, device)
            limit = SPIKE * loss
            watch.raise_for_failure()
    print(verifier.report, watch, *watch.notes, sep="\n")
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
