"""The choice of a device and an E-step kernel for a fit, and the check that the fit has enough memory."""

import gc
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module

import torch

from induce.cluster.gpus import gpu_problem, is_out_of_memory
from induce.cluster.kernels import fused_projection
from induce.cluster.kernels.fused import FusedKernel
from induce.cluster.kernels.interface import Edges, Kernel
from induce.cluster.kernels.projection import Nodes, Projection, one_by_one, project
from induce.cluster.kernels.reference import ReferenceKernel
from induce.cluster.kernels.streamed import StreamedKernel
from induce.cluster.shard import Shard
from induce.errors import InputError
from induce.memory import available_bytes
from induce.precision import full_precision

log = logging.getLogger(__name__)

HOST = torch.device("cpu")
_MOST_TRITON_CLUSTERS = 1024  # a tile must fit in shared memory
_LARGEST_BLOCK = 2**25  # edges


@dataclass(frozen=True)
class Backend:
    """A device, an E-step kernel and this process's shard. Models get their kernels here, so they run anywhere."""

    device: torch.device
    kernel_name: str  # "fused", "triton" or "reference"
    workers: int = 1  # threads of the fused kernel
    dtype: torch.dtype = torch.float32  # of the reference kernel's tables
    block_edges: int | None = None  # if set, the graph streams through the device in blocks of this many edges
    deterministic: bool = False  # whether torch must use its deterministic algorithms
    shard: Shard = field(default_factory=Shard)
    host_bytes: int | None = None  # the memory that a fit may take on the host; by default, what is free
    tried_at: int | None = field(default=None, compare=False)  # the cluster count of Triton's last passed self-test

    @classmethod
    def choose(
        cls, device: str = "auto", kernel: str = "auto", workers: int = 1, clusters: int | None = 25
    ) -> "Backend":
        """Return the backend that the `device` and `kernel` keys ask for. `auto` takes a usable GPU if there is one.

        The Triton kernel is self-tested with `clusters` clusters. If that is None, nothing is put on the GPU.
        """
        match = re.fullmatch(r"auto|cpu|cuda(?::(0|[1-9][0-9]*))?", device)
        if not match:
            raise InputError(f"device={device} is unknown. Choose auto, cpu, cuda or cuda:N")
        if kernel not in ("auto", "fused", "reference"):
            raise InputError(f"kernel={kernel} is unknown. Choose auto, fused or reference")

        gpus = torch.cuda.device_count() if device != "cpu" and torch.cuda.is_available() else 0
        on_host = cls(HOST, "reference" if kernel == "reference" else "fused", workers)
        if device == "cpu" or (device == "auto" and not gpus):
            return on_host

        named_gpu, processes = match[1], int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        if named_gpu and processes > 1:
            raise InputError(f"device={device} would put all of torchrun's processes on one GPU. Use device=cuda")
        number = int(named_gpu or os.environ.get("LOCAL_RANK", 0))  # torchrun gives each process its own
        if number >= gpus:
            found = f"only {gpus} GPU(s), numbered from cuda:0" if gpus else "no GPU"
            raise InputError(
                f"cuda:{number} is wanted, but torch {torch.__version__} finds {found}. device=cpu would run"
            )
        if not named_gpu and "LOCAL_RANK" not in os.environ:
            number = next((gpu for gpu in range(gpus) if not gpu_problem(gpu)), number)

        # torchrun's processes must all take a GPU, or none.
        if problem := next(
            filter(None, map(gpu_problem, range(min(processes, gpus)) if processes > 1 else [number])), None
        ):
            if device != "auto":
                raise InputError(f"{problem}, or use device=cpu")
            log.warning("Using the CPU: %s", problem)
            return on_host
        chosen = cls(torch.device("cuda", number), "reference" if kernel == "reference" else "triton", workers)
        return chosen.checked(clusters) if clusters else chosen

    def checked(self, clusters: int) -> "Backend":
        """Return this backend, with the reference kernel if Triton's fails its self-test for `clusters` clusters."""
        if self.kernel_name != "triton" or self.tried_at == clusters:
            return self
        if problem := triton_problem(self.device, clusters):
            log.warning("Using the slower reference kernel on %s: %s", self.device, problem)
            return replace(self, kernel_name="reference")
        return replace(self, tried_at=clusters)

    @property
    def home(self) -> torch.device:
        """The device that holds a model's tables: the host if the graph is streamed, and otherwise `device`."""
        return HOST if self.block_edges else self.device

    def kernel(self, edges: Edges, restarts: int, clusters: int) -> Kernel:
        """Return the E-step kernel for the given edges."""
        if self.block_edges:
            make = partial(replace(self, block_edges=None).kernel, restarts=restarts, clusters=clusters)
            return StreamedKernel(edges, self.block_edges, self.device, make)
        if self.kernel_name == "fused":
            return FusedKernel(edges, restarts, clusters, self.workers)
        if self.kernel_name == "triton":
            from induce.cluster.kernels.gpu import TritonKernel

            return TritonKernel(edges, restarts, clusters, self.device)
        return ReferenceKernel(edges, restarts, clusters, self.device, self.dtype)

    @property
    def projects_on_host(self) -> bool:
        """Whether posterior regularisation's projection runs in the compiled CPU loops."""
        return self.kernel_name == "fused" or (self.home != self.device and self.dtype == torch.float32)

    def projection(self, nodes: Nodes, clusters: int) -> Projection:
        """Return posterior regularisation's projection for the nodes. Triton's is used only if its self-test passes."""
        if self.projects_on_host:
            return one_by_one(partial(fused_projection.project, workers=self.workers), nodes)
        if self.kernel_name == "triton":
            if not (problem := triton_problem(self.device, clusters, "gpu_projection")):
                from induce.cluster.kernels.gpu_projection import TritonProjection

                return TritonProjection(nodes)
            log.warning("Using the slower reference projection on %s: %s", self.device, problem)
        return one_by_one(project, nodes)

    def with_room(self, phrase_rows: int, slot_rows: int, edges: int, slots: int, columns: int) -> "Backend":
        """Return this backend, switched to streaming if a fit of the given size exceeds the device's memory.

        `phrase_rows` and `slot_rows` count the float32 rows of all tables shaped like the phrase factors F and the slot
        factors G. A row has `columns` = restarts * clusters entries. Only the edges and the phrase rows can stream.
        Raises `InputError` if the fit is too large even when streamed.
        """
        per_entry, per_edge = self._bytes_each(slots)
        free = {device: self._free_on(device) for device in (self.device, HOST)}

        def most_columns(device: torch.device, rows: int, edges: int) -> int:
            return max(free[device] - edges * per_edge, 0) // (rows * per_entry)

        # The most columns that fit without streaming (`whole`), and with or without it (`most`).
        whole = most = most_columns(self.home, phrase_rows + slot_rows, edges)
        if self.device != HOST:
            on_host = most_columns(HOST, phrase_rows + slot_rows, edges)
            on_device = most_columns(self.device, 2 * slot_rows, 0)  # G and its sums cannot stream
            most = max(whole, min(on_host, on_device))
        if columns > most:
            places = " and ".join(f"{size / 2**30:.1f} GB on {device}" for device, size in free.items())
            raise InputError(
                f"the fit is too large for the free memory, {places}. model.restarts times the clusters is "
                f"{columns:,}, and can be about {most:,} at most; data.limit shrinks the graph, and torchrun shares it"
            )

        # All processes stream or none does, since the sums that they all-reduce must be on the same kind of device.
        any_must_stream = bool(self.shard.sum(torch.tensor([int(columns > whole)])))
        if self.block_edges or not any_must_stream:
            return self
        return self.streaming(columns, slots)

    def streaming(self, columns: int, slots: int = 2) -> "Backend":
        """Return a backend that keeps the tables on the host, and streams the graph through the device in blocks."""
        per_entry, per_edge = self._bytes_each(slots)
        # A block takes an eighth of the device, rounded up to a power of two, so that a little more or less free
        # memory seldom changes the rounding of the sums.
        fitting = self._free_on(self.device) // 8 // (per_edge + 2 * per_entry * columns)
        block_edges = min(1 << max(fitting, 1).bit_length(), _LARGEST_BLOCK)
        log.info("The graph is larger than %s. Streaming with block_edges=%d", self.device, block_edges)
        return replace(self, block_edges=block_edges)

    def _bytes_each(self, slots: int) -> tuple[int, int]:
        """Return the bytes that the kernel takes for each entry of a table, and for each edge."""
        # The reference kernel keeps float64 sums beside its table, and Triton's a sorted edge list for each pass.
        per_entry = 12 if self.kernel_name == "reference" else 4
        per_edge = 4 * (slots + 4) * (slots + 2) if self.kernel_name == "triton" else 16 * (slots + 2)
        return per_entry, per_edge

    def _free_on(self, device: torch.device) -> int:
        return self.host_bytes if device == HOST and self.host_bytes is not None else free_bytes(device)

    def release(self) -> None:
        """Free torch's cached GPU memory, so that other programs can use it."""
        if self.device.type == "cuda":
            gc.collect()
            torch.cuda.empty_cache()

    @contextmanager
    def in_use(self, remedy: str) -> Iterator[None]:
        """Run a block on the device, then free its cache. Out of memory becomes an `InputError` that gives `remedy`."""
        try:
            yield
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise InputError(f"{self.device} ran out of memory. {remedy}, or use device=cpu") from None
        finally:
            self.release()

    @contextmanager
    def repeatable(self, threads: int = 1) -> Iterator[None]:
        """Make a block reproducible, with full float32 precision and a set number of torch threads.

        The rounding of torch's sums depends on its number of threads. The kernels have threads of their own.
        """
        before = torch.get_num_threads()
        switched = self.deterministic and not torch.are_deterministic_algorithms_enabled()
        torch.set_num_threads(threads)
        if switched:
            torch.use_deterministic_algorithms(True)
        try:
            with full_precision():
                yield
        finally:
            torch.set_num_threads(before)
            if switched:
                torch.use_deterministic_algorithms(False)


def free_bytes(device: torch.device) -> int:
    """Return the bytes that a fit can now take on a device."""
    if device.type != "cuda":
        return available_bytes()
    torch.cuda.empty_cache()  # or memory cached by an earlier fit would count as used
    return torch.cuda.mem_get_info(device)[0] * 9 // 10  # the rest is for each block's temporary tables


def triton_problem(device: torch.device, clusters: int, module: str = "gpu") -> str | None:
    """Return why the Triton code in a module of `kernels` cannot be used on a device, or None if it can.

    A brief self-test launches every compiled variant that a fit with `clusters` clusters can use.
    """
    if clusters > _MOST_TRITON_CLUSTERS:
        return f"the Triton kernel takes {_MOST_TRITON_CLUSTERS} clusters at most"
    try:
        error = import_module(f"induce.cluster.kernels.{module}").error_on(device, clusters)
    except ImportError as missing:
        return f"Triton is not installed ({missing})"
    except Exception as failure:  # Triton, the C compiler that it calls and the driver each raise their own types
        return f"the Triton kernel failed ({type(failure).__name__}: {str(failure)[:200]})"
    return None if error < 1e-4 else f"the Triton kernel differs from the reference by {error:.1g}"
