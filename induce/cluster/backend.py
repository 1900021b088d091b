"""Where a model is fitted: the device, and the kernel that runs on it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil
import torch
from torch import Tensor

from induce.cluster.kernels import fused_projection, projection
from induce.cluster.kernels.fused import FusedKernel
from induce.cluster.kernels.interface import Edges, Kernel
from induce.cluster.kernels.reference import ReferenceKernel
from induce.errors import InputError


@dataclass(frozen=True)
class Backend:
    device: torch.device
    kernel_name: str  # "fused" or "reference"
    workers: int = 1
    dtype: torch.dtype = torch.float32  # of the reference kernel's tables

    @classmethod
    def choose(cls, device: str = "auto", kernel: str = "auto", workers: int = 1) -> "Backend":
        match = re.fullmatch(r"auto|cpu|cuda(?::(0|[1-9][0-9]*))?", device)
        if not match:
            raise InputError(f"device={device} is unknown. Choose auto, cpu, cuda or cuda:N")
        if kernel not in ("auto", "fused", "reference"):
            raise InputError(f"kernel={kernel} is unknown. Choose auto, fused or reference")
        gpus = torch.cuda.device_count() if device != "cpu" and torch.cuda.is_available() else 0
        if device == "auto":
            device = "cuda" if gpus and kernel != "fused" else "cpu"
        if device != "cpu" and int(match[1] or 0) >= gpus:
            found = f"only {gpus} GPU(s), numbered from cuda:0" if gpus else "no GPU"
            raise InputError(f"device={device}, but torch {torch.__version__} finds {found}. device=cpu would run")
        if device != "cpu" and kernel == "fused":
            raise InputError("kernel=fused runs on a CPU only. Use device=cpu or kernel=auto")
        if kernel == "auto":
            kernel = "fused" if device == "cpu" else "reference"
        return cls(torch.device(device), kernel, workers)

    def kernel(self, edges: Edges, restarts: int, clusters: int) -> Kernel:
        if self.kernel_name == "fused":
            return FusedKernel(edges, restarts, clusters, self.workers)
        return ReferenceKernel(edges, restarts, clusters, self.device, self.dtype)

    def project(self, nodes: projection.Nodes, log_p: Tensor, shifts: Tensor, rounds: int) -> Tensor:
        if self.kernel_name == "fused":
            return fused_projection.project(nodes, log_p, shifts, rounds, self.workers)
        return projection.project(nodes, log_p, shifts, rounds)

    def free_bytes(self) -> int:
        if self.device.type == "cuda":
            return torch.cuda.mem_get_info(self.device)[0]
        return int(psutil.virtual_memory().available)

    def require_room(self, rows: int, edges: int, restarts: int, clusters: int) -> None:
        """Refuse a fit whose tables, of so many float32 rows, cannot be held, and say what could be."""
        # The reference kernel keeps float64 sums beside the float32 phrase table.
        per_cluster = rows * (4 if self.kernel_name == "fused" else 12)
        free = self.free_bytes() - edges * (32 + 16 * restarts)
        if per_cluster * restarts * clusters > free:
            raise InputError(
                f"{edges:,} edges with {restarts} x {clusters} restarts and clusters do not fit in the "
                f"{self.free_bytes() / 2**30:.1f} GB free on {self.device}. model.restarts times model.clusters "
                f"can be about {max(free, 0) // per_cluster:,} at most; data.limit shrinks the graph"
            )

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Keep torch to one thread, since its sums depend on their number. Kernels have their own threads."""
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
