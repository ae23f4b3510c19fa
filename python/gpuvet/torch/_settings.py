"""PyTorch's global settings that change an operator's bits."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ._operators import Operator

KERNEL_VARIABLES = (
    "NVIDIA_TF32_OVERRIDE",
    "CUBLAS_WORKSPACE_CONFIG",
    "CUBLASLT_WORKSPACE_SIZE",
    "DISABLE_ADDMM_CUDA_LT",
)
# A level whose precision is "none" inherits that of the one before.
PRECISION_LEVELS = (("generic", "all"), ("cuda", "all"), ("cuda", "matmul"))


def precision() -> str:
    """Of a GPU's products in fp32. It is never "none", which would mean something else under other settings."""
    return "tf32" if torch._C._get_fp32_precision_getter("cuda", "matmul") == "tf32" else "ieee"


def own_precision() -> str:
    """It is "none" if it is inherited. PyTorch shows that only while the levels before it have none."""
    values = []
    for level in PRECISION_LEVELS:
        values.append(torch._C._get_fp32_precision_getter(*level))
        torch._C._set_fp32_precision_setter(*level, "none")
    for level, value in zip(PRECISION_LEVELS, values):
        torch._C._set_fp32_precision_setter(*level, value)
    return str(values[-1])


def may_use_tf32(operator: Operator, result: Tensor) -> bool:
    return operator.is_product and result.dtype in (torch.float32, torch.complex64) and precision() == "tf32"


# How each setting of a GPU's products is read and written.
PRODUCT_SETTINGS: tuple[tuple[Any, Any], ...] = (
    (precision, lambda value: torch._C._set_fp32_precision_setter("cuda", "matmul", value)),
    (torch._C._get_cublas_allow_fp16_accumulation, torch._C._set_cublas_allow_fp16_accumulation),
    (
        torch._C._get_cublas_allow_fp16_reduced_precision_reduction,
        lambda value: torch._C._set_cublas_allow_fp16_reduced_precision_reduction(*value),
    ),
    (
        torch._C._get_cublas_allow_bf16_reduced_precision_reduction,
        lambda value: torch._C._set_cublas_allow_bf16_reduced_precision_reduction(*value),
    ),
    (torch._C._get_blas_preferred_backend, torch._C._set_blas_preferred_backend),
    (torch._C._get_sm_carveout_experimental, torch._C._set_sm_carveout_experimental),
)


@contextmanager
def determinism(is_on: bool) -> Iterator[None]:
    """While it is on, PyTorch also fills new memory with NaNs."""
    before = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    torch._C._set_deterministic_algorithms(is_on, warn_only=False)  # the public call imports the whole compiler
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(before[0], warn_only=before[1])


def is_deterministic() -> bool:
    """With `warn_only`, attention keeps its usual kernels."""
    return torch.are_deterministic_algorithms_enabled() and not torch.is_deterministic_algorithms_warn_only_enabled()


def is_refused_as_random(error: Exception) -> bool:
    """PyTorch has no class of its own for an operator that lacks a deterministic form."""
    return isinstance(error, RuntimeError) and "use_deterministic_algorithms" in str(error)


def product_settings() -> list[object]:
    """They change the bits of a product, and a script or a host's environment can set them for one rank alone."""
    return [
        *(read() for read, _ in PRODUCT_SETTINGS),
        torch.backends.cudnn.conv.fp32_precision,
        torch.backends.mkldnn.matmul.fp32_precision,
        *map(os.environ.get, KERNEL_VARIABLES),
    ]


class Settings(NamedTuple):
    """Those under which a call ran. A job may have changed them by the time that a difference is settled."""

    is_deterministic: bool
    of_products: list[object]

    @staticmethod
    def now(operator: Operator) -> "Settings":
        return Settings(is_deterministic(), [read() for read, _ in PRODUCT_SETTINGS] if operator.is_product else [])

    @contextmanager
    def again(self) -> Iterator[None]:
        """Autocast is off too, as it is for an operator that reaches a dispatch mode."""
        changes = [
            (write, then, own_precision() if read is precision else now)
            for (read, write), then in zip(PRODUCT_SETTINGS, self.of_products)
            if (now := read()) != then
        ]
        try:
            for write, then, _ in changes:
                write(then)
            with determinism(self.is_deterministic), torch._C._DisableAutocast(), torch.no_grad():
                yield
        finally:
            for write, _, now in changes:
                write(now)
