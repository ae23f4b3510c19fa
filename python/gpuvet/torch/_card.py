"""What differs between a GPU and the processor: identity, free memory, clocks, generators and compute units."""

import functools
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from .._devices import TorchDevice
from .._errors import UsageError

DeviceName = str | int | TorchDevice | None
CYCLES_PER_SECOND = 2e9


def device_named(name: DeviceName) -> Any:
    """The default is a GPU wherever there is one, so that a job's work on the processor never stands in for it."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    text = f"cuda:{name}" if isinstance(name, int) else str(name)
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", text):
        raise UsageError(f'device {name!r}: use "cuda", "cuda:N" or "cpu"')
    device = torch.device(text)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UsageError(f"{text}: there is no such GPU; PyTorch sees {torch.cuda.device_count()}")
    return device


@functools.cache
def side_stream(device: Any, number: int) -> Any:
    return torch.cuda.Stream(device)


@contextmanager
def determinism(is_on: bool) -> Iterator[None]:
    """While it is on, PyTorch also fills new memory with NaNs."""
    before = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    torch._C._set_deterministic_algorithms(is_on, warn_only=False)  # the public call imports the whole compiler
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(before[0], warn_only=before[1])


def is_refused_as_random(error: Exception) -> bool:
    """PyTorch has no class of its own for an operator that lacks a deterministic form."""
    return isinstance(error, RuntimeError) and "use_deterministic_algorithms" in str(error)


class Card:
    def __init__(self, device: Any) -> None:
        self.is_gpu: bool = device.type == "cuda"
        is_current = self.is_gpu and device.index is None
        self.device = torch.device("cuda", torch.cuda.current_device()) if is_current else device
        self.facts = self.describe_gpu() if self.is_gpu else {"name": "CPU", "kind": "cpu"}

    def describe_gpu(self) -> dict[str, Any]:
        card = torch.cuda.get_device_properties(self.device)
        return {
            "name": card.name,
            "vendor": "AMD" if torch.version.hip else "NVIDIA",
            "kind": "gpu",
            "uuid": None if torch.version.hip else str(card.uuid),  # HIP's is not the one in other reports
            "pci": f"{card.pci_domain_id:04x}:{card.pci_bus_id:02x}:{card.pci_device_id:02x}.0",
            "compute_units": card.multi_processor_count,
            "memory_bytes": card.total_memory,
        }

    def as_rank(self, rank: int, index: int) -> dict[str, Any]:
        """The start of its evidence."""
        card = {**self.facts, "index": index, "driver": f"PyTorch {torch.__version__}"}
        return {"rank": rank, "host": socket.gethostname(), "card": card}

    def kind(self) -> str:
        """All that decides which kernels run. Sound cards of one kind give the same bits."""
        if self.is_gpu:
            chip = self.facts["name"], self.facts["compute_units"], torch.backends.cudnn.version()
            return f"{torch.__version__} {chip}"
        model = re.findall(r"(?m)^(?:model name|CPU part).*", Path("/proc/cpuinfo").read_text())[:1]
        return f"{torch.__version__} {model} {torch.backends.cpu.get_cpu_capability()} {torch.get_num_threads()}"

    def is_serial(self) -> bool:
        """Whether one thread does all the work, and so in one order."""
        return not self.is_gpu and torch.get_num_threads() == 1

    def free_bytes(self) -> int:
        """With what PyTorch holds and does not use."""
        if not self.is_gpu:
            return int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]) << 10
        free, total = torch.cuda.mem_get_info(self.device)
        stats = torch.cuda.memory.memory_stats_as_nested_dict(self.device)
        used, held = (stats[name]["all"]["current"] for name in ("allocated_bytes", "reserved_bytes"))
        allowed = int(total * torch.cuda.get_per_process_memory_fraction(self.device))
        return int(min(free + held, allowed) - used)

    def generators(self) -> list[Any]:
        """The card's own comes first, and then the processor's."""
        own = [torch.cuda.default_generators[self.device.index]] if self.is_gpu else []
        return [*own, torch.default_generator]

    def is_capturing(self) -> bool:
        return self.is_gpu and bool(torch.cuda.is_current_stream_capturing())

    def mark(self) -> Any:
        """The moment at which the device reaches this point of its work."""
        if not self.is_gpu:
            return time.perf_counter()
        event = torch.cuda.Event(enable_timing=True)
        event.record(torch.cuda.current_stream(self.device))
        return event

    def seconds_between(self, start: Any, end: Any) -> float:
        if not self.is_gpu:
            return float(end - start)
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000

    def wait(self) -> None:
        if self.is_gpu:
            torch.cuda.current_stream(self.device).synchronize()

    def occupy_units(self, count: int, seconds: float) -> None:
        """Holds a place on `count` compute units, from just before the next kernel starts.

        A GPU gives a kernel's blocks to its emptiest units first, so they all go to other units than they would
        have, and the launch itself is unchanged.
        """
        if not self.is_gpu:
            return
        stream = torch.cuda.current_stream(self.device)
        sides = [side_stream(self.device, number) for number in range(count)]
        for side in sides:
            side.wait_stream(stream)
        for side in sides:
            stream.wait_stream(side)
            with torch.cuda.stream(side):
                torch.cuda._sleep(int(seconds * CYCLES_PER_SECOND))

    def vacate_units(self, count: int) -> None:
        """Or the job's next kernel would be moved too, and its second run would land where it did."""
        if self.is_gpu:
            for number in range(count):
                torch.cuda.current_stream(self.device).wait_stream(side_stream(self.device, number))
