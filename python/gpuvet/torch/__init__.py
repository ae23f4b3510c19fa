"""Finds the card that spoils a PyTorch job, with the job's own training step.

with gpuvet.torch.verify():
    train_step(batch)
"""

from ._collectives import check_collectives
from ._compare import compare_ranks
from ._verify import Verifier, verify

__all__ = ["Verifier", "check_collectives", "compare_ranks", "verify"]
