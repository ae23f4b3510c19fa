"""From PyTorch's names for GPUs to gpuvet's. OpenCL numbers them in its own way, so an index is never passed on."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from ._errors import Inconclusive, UsageError

LISTING_SECONDS = 60
VISIBILITY_VARIABLES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL")


class TorchDevice(Protocol):
    @property
    def type(self) -> str: ...

    @property
    def index(self) -> int | None: ...


Devices = str | int | TorchDevice | Sequence[str | int | TorchDevice] | None


def running_torch() -> Any:
    """PyTorch, if this process has imported it and it has opened its GPUs."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and torch.cuda.is_initialized() else None


def ask_torch(torch: Any) -> list[str] | None:
    """It keeps the GPUs that it saw at its start, whatever the environment says now. Older ones cannot name them."""
    cards = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    try:
        if torch.version.hip:
            return [f"{card.pci_domain_id:04x}:{card.pci_bus_id:02x}:{card.pci_device_id:02x}.0" for card in cards]
        return [str(card.uuid) for card in cards]
    except AttributeError:
        return None


def driver_libraries() -> list[str]:
    """PyTorch for ROCm brings its own HIP."""
    torch = sys.modules.get("torch")
    spec = torch.__spec__ if torch is not None else importlib.util.find_spec("torch")
    own = Path(spec.origin).parent / "lib" / "libamdhip64.so" if spec and spec.origin else None
    return [str(own)] if own and own.exists() else ["libcuda.so.1", "libamdhip64.so"]


def ask_driver() -> list[str] | None:
    command = [sys.executable, "-I", str(Path(__file__).with_name("_list_gpus.py")), *driver_libraries()]
    # Not subprocess.run, which waits without a limit for a process that is stuck in the driver.
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        output, errors = child.communicate(timeout=LISTING_SECONDS)
    except subprocess.TimeoutExpired:
        raise Inconclusive(f"The driver did not list its GPUs in {LISTING_SECONDS} s. Run `gpuvet doctor`.") from None
    finally:
        child.kill()
    if child.returncode != 0:
        cause = errors.decode(errors="replace").strip() or f"exit status {child.returncode}"
        raise Inconclusive(f"The driver could not list its GPUs: {cause}. Run `gpuvet doctor`.")
    found: list[str] | None = json.loads(output.splitlines()[-1])
    return found


def cuda_index(name: str) -> int | None:
    if name == "cuda":
        torch = running_torch()
        return int(torch.cuda.current_device()) if torch else 0
    match = re.fullmatch(r"(?:cuda:)?([0-9]+)", name)
    return int(match[1]) if match else None


def environment_without_hiding() -> dict[str, str]:
    """A card that is named must be found. A MIG instance shows only while its variable names it."""
    return {name: text for name, text in os.environ.items() if name not in VISIBILITY_VARIABLES or "MIG-" in text}


def choose(devices: Devices) -> tuple[list[str], dict[str, str]]:
    """The selectors for --device, and the environment in which they name those cards."""
    several = devices if isinstance(devices, (list, tuple, range)) else [devices]
    names = [] if devices is None else [str(one) for one in several]
    if devices is not None and not names:
        raise UsageError("the list of devices is empty; leave it out to take every visible GPU")
    indexes = [cuda_index(name) for name in names]
    if names and all(index is None for index in indexes):
        return names, dict(os.environ)
    torch = running_torch()
    visible = (ask_torch(torch) if torch else None) or ask_driver()
    if visible is None:
        for name in names:
            if name.startswith("cuda"):
                raise UsageError(f"{name}: there is no CUDA or ROCm driver here; give an index from `gpuvet devices`")
        return names, dict(os.environ)
    if not visible and not names:
        raise Inconclusive("This process sees no GPU. Look at CUDA_VISIBLE_DEVICES, or run `gpuvet doctor`.")
    for name, index in zip(names, indexes):
        if index is not None and index >= len(visible):
            raise UsageError(f"{name}: there is no such GPU; this process sees {len(visible)}")
    chosen = [name if index is None else visible[index] for name, index in zip(names, indexes)]
    return chosen or visible, environment_without_hiding()
