"""What differs between a GPU and the processor: identity, free memory, clocks, generators and compute units."""

import ctypes
import functools
import re
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .._devices import TorchDevice
from .._errors import UsageError
from . import _kernels
from ._settings import product_settings
from ._tensors import Pair, span_bytes

DeviceName = str | int | TorchDevice | None
CYCLES_PER_SECOND = 2e9
CAPACITY_SECONDS = 0.05
UNASKED_SHARE = 1 / 8  # of the free memory, which calls may take before PyTorch is asked again how much there is
HOLD_MARGIN_SECONDS = 50e-6  # for the host to go from one stream to another
HEAD_START_SECONDS = 15e-6  # for the card to do so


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


class Card:
    def __init__(self, device: Any) -> None:
        self.is_gpu: bool = device.type == "cuda"
        is_current = self.is_gpu and device.index is None
        self.device = torch.device("cuda", torch.cuda.current_device()) if is_current else device
        self.facts = self.describe_gpu() if self.is_gpu else {"name": "CPU", "kind": "cpu"}
        self.capacity = 0
        self.capacity_expires = 0.0
        self.last_free = 0
        self.wanted_since = 0
        self.streams: dict[int, Any] = {}
        # Events before and after the kernel that holds units.
        self.reached: Any = torch.cuda.Event() if self.is_gpu else None
        self.released: Any = torch.cuda.Event() if self.is_gpu else None
        self.is_held = False
        self.has_jiterator = True  # until it fails to build a kernel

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
        software = f"{torch.__version__} {product_settings()}"
        if self.is_gpu:
            chip = self.facts["name"], self.facts["compute_units"], torch.backends.cudnn.version()
            return f"{software} {chip}"
        model = re.findall(r"(?m)^(?:model name|CPU part).*", Path("/proc/cpuinfo").read_text())[:1]
        return f"{software} {model} {torch.backends.cpu.get_cpu_capability()} {torch.get_num_threads()}"

    def is_serial(self) -> bool:
        """Whether one thread does all the work, and so in one order."""
        return not self.is_gpu and torch.get_num_threads() == 1

    def capacity_bytes(self) -> int:
        """The most that PyTorch could hold now. The system is asked only now and then, since that is slow."""
        if time.monotonic() >= self.capacity_expires:
            self.capacity_expires = time.monotonic() + CAPACITY_SECONDS
            if self.is_gpu:
                free, total = torch.cuda.mem_get_info(self.device)
                allowed = int(total * torch.cuda.get_per_process_memory_fraction(self.device))
                self.capacity = min(free + torch.cuda.memory_reserved(self.device), allowed)
            else:
                self.capacity = int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]) << 10
        return self.capacity

    def free_bytes(self) -> int:
        """What is sure to fit: not the gaps between the job's tensors, but the blocks that PyTorch can give back."""
        if not self.is_gpu:
            return self.capacity_bytes()
        stats = torch.cuda.memory.memory_stats_as_nested_dict(self.device.index)
        taken = sum(stats[name]["all"]["current"] for name in ("active_bytes", "inactive_split_bytes"))
        return max(self.capacity_bytes() - int(taken), 0)

    def free_bytes_for(self, wanted_bytes: int) -> int:
        """Asking takes longer than most operators, so the last answer serves while all that was wanted since is little."""
        self.wanted_since += wanted_bytes
        if self.wanted_since >= UNASKED_SHARE * self.last_free or time.monotonic() >= self.capacity_expires:
            self.last_free, self.wanted_since = self.free_bytes(), wanted_bytes
        return self.last_free - (self.wanted_since - wanted_bytes)

    def forget_free_bytes(self) -> None:
        """The job has taken an unknown amount."""
        self.last_free = 0

    def generators(self) -> list[Any]:
        """The card's own comes first, and then the processor's."""
        own = [torch.cuda.default_generators[self.device.index]] if self.is_gpu else []
        return [*own, torch.default_generator]

    def is_capturing(self) -> bool:
        return self.is_gpu and bool(torch.cuda.is_current_stream_capturing())

    def stream(self) -> Any:
        """The current one. PyTorch would make a new object for it, which takes as long as a launch."""
        if not self.is_gpu:
            return None
        handle = torch._C._cuda_getCurrentRawStream(self.device.index)
        if handle not in self.streams:
            self.streams[handle] = torch.cuda.current_stream(self.device.index)
        return self.streams[handle]

    def is_behind(self) -> bool:
        """Whether it has work left that the host has given it."""
        return self.is_gpu and not self.stream().query()

    def copy_if(self, flag: Tensor, copies: Sequence[Pair]) -> None:
        """Into the first of each pair, which has the second's layout. The host does not wait for the flag."""
        spans = [(target.data_ptr(), source.data_ptr(), span_bytes(source)) for target, source in copies]
        if self.is_gpu:
            with torch.cuda._DeviceGuard(self.device.index):
                _kernels.copy_if(flag, spans)
        elif flag:
            for span in spans:
                ctypes.memmove(*span)

    def mark(self) -> Any:
        """The moment at which the device reaches this point of its work."""
        if not self.is_gpu:
            return time.perf_counter()
        event = torch.cuda.Event(enable_timing=True)
        event.record(self.stream())
        return event

    def seconds_between(self, start: Any, end: Any) -> float:
        if not self.is_gpu:
            return float(end - start)
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000

    def launch_displaced(self, launch: Callable[[], Any], step: int, seconds: float) -> tuple[Any, bool]:
        """Calls `launch` while a small kernel holds a place on some units: a quarter at `step` 1, then an eighth more.

        A GPU gives a kernel's blocks to its emptiest units first, so they go to other units than they would have,
        and the launch itself is unchanged. With only a few units held, the blocks of a small kernel often stay.
        `seconds` is how long it may take the host. Also returns whether that was enough.
        """
        if step == 0 or not self.is_gpu:
            return launch(), True
        self.await_holder()
        side = None
        if self.has_jiterator:
            with self.trying_jiterator():
                side = self.hold_by_blocks(step, seconds)
        if side is None:
            side = self.hold_by_streams(step, seconds)
        self.released.record(side)
        self.is_held = True
        return launch(), not self.released.query()

    @contextmanager
    def trying_jiterator(self) -> Iterator[None]:
        """Ends the block if a kernel cannot be built, as with an old NVRTC. The card then does without them."""
        try:
            yield
        except torch.OutOfMemoryError:
            raise
        except RuntimeError:
            self.has_jiterator = False

    def hold_by_blocks(self, step: int, seconds: float) -> Any:
        """Returns the stream of the kernel that holds the units."""
        stream, side = self.stream(), side_stream(self.device, 0)
        blocks = max(self.facts["compute_units"] * (1 + step) // 8, 1)
        with torch.cuda._DeviceGuard(self.device.index):
            if not stream.query():  # the holder must start after the work that is queued, and before `launch`'s
                self.reached.record(stream)
                self.reached.wait(side)
                torch.cuda._sleep(int(HEAD_START_SECONDS * CYCLES_PER_SECOND))
            try:
                torch.cuda.set_stream(side)
                _kernels.hold(self.device, blocks, int((seconds + HOLD_MARGIN_SECONDS) * CYCLES_PER_SECOND))
            finally:
                torch.cuda.set_stream(stream)
        return side

    def hold_by_streams(self, count: int, seconds: float) -> Any:
        """PyTorch's own idle kernel has one block, so each unit takes a stream. Returns the one that ends first."""
        stream = self.stream()
        sides = [side_stream(self.device, number) for number in range(count)]
        stream.synchronize()  # so that the kernels start in the order of their launches
        with torch.cuda._DeviceGuard(self.device.index):
            try:
                for side in sides:
                    torch.cuda.set_stream(side)
                    torch.cuda._sleep(int((seconds + count * HOLD_MARGIN_SECONDS) * CYCLES_PER_SECOND))
            finally:
                torch.cuda.set_stream(stream)
        return sides[0]

    def await_holder(self) -> None:
        """Or the job's next kernel would be displaced too, and its second run would land on the same units."""
        if self.is_held:
            self.is_held = False
            self.released.wait(self.stream())


class Timing:
    """Of the job's own run of a call. It starts when it is made."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self.start = card.mark()
        self.end: Any = None

    def stop(self) -> None:
        """Only the first stop counts, since later calls may share the timing."""
        if self.end is None:
            self.end = self.card.mark()

    @functools.cached_property
    def seconds(self) -> float:
        return self.card.seconds_between(self.start, self.end)
