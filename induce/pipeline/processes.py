"""The processes of `torchrun`. The first runs the job; the others wait to be sent a fit or a search."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta

import torch
import torch.distributed as dist
from loky import cpu_count

from induce.cluster.backend import Backend
from induce.cluster.fit import Fit, Fitting, Watch
from induce.cluster.gpus import least_busy_gpu
from induce.cluster.shard import Shard
from induce.pipeline.sharing import Assistant, Search
from induce.run.config.train import TrainConfig

_PATIENCE = timedelta(days=30)  # the first process may be aligning a large corpus


@contextmanager
def joined_backend(config: TrainConfig, will_fit: bool = True) -> Iterator[Backend]:
    """Yield the job's backend, among torchrun's processes if any. Unless it `will_fit`, the GPU is left alone."""
    # `deterministic` needs this, and torch reads it once, perhaps in an earlier job of a sweep.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    backend = Backend.choose(config.device, config.kernel, config.workers or cpu_count(), clusters=None)
    backend = replace(backend, block_edges=config.block_edges, deterministic=config.deterministic)
    with ExitStack() as stack:
        if backend.device.type == "cuda" and config.device in ("auto", "cuda") and "LOCAL_RANK" not in os.environ:
            backend = replace(backend, device=torch.device("cuda", stack.enter_context(least_busy_gpu())))
        stack.callback(backend.release)  # the process may go on to another job of a sweep
        clusters = config.model.kernel_clusters if will_fit else None
        yield stack.enter_context(_joined(backend.checked(clusters) if clusters else backend))


@contextmanager
def _joined(backend: Backend) -> Iterator[Backend]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or not dist.is_torchelastic_launched():
        yield backend
        return
    if backend.device.type == "cuda":
        torch.cuda.set_device(backend.device)
    dist.init_process_group("cpu:gloo,cuda:nccl" if backend.device.type == "cuda" else "gloo", timeout=_PATIENCE)
    backend = replace(backend, shard=Shard(dist.get_rank(), dist.get_world_size()))
    yield backend  # after a failure, torchrun stops the other processes
    if not backend.shard.rank:
        dist.broadcast_object_list([None])  # lets the others go
    dist.barrier()
    dist.destroy_process_group()


def fit_together(fitting: Fitting, backend: Backend, watch: Watch | None) -> Fit:
    """Fit a model, with the other processes' help if there are any."""
    if backend.shard.size > 1:
        dist.broadcast_object_list([fitting])
        watch = watch or _ignore  # scoring is done together, so all processes must be watched or none
    return fitting(backend=sharing_cores(backend), watch=watch)


def assist(backend: Backend) -> None:
    """Help with whatever the first process sends, until its job is over."""
    backend = sharing_cores(backend)
    with Assistant() as assistant:
        while task := _next_task():
            if isinstance(task, Search):
                assistant.answer(task, backend)
            else:
                task(backend=backend, watch=_ignore)
            del task  # it holds a whole graph, or a decoder
            backend.release()


def _next_task() -> Fitting | Search | None:
    sent: list[Fitting | Search | None] = [None]
    dist.broadcast_object_list(sent)
    return sent[0]


def _ignore(*_: object) -> None:
    pass


def sharing_cores(backend: Backend) -> Backend:
    """Return the backend with this process's share of its machine's cores, for work that all do at once."""
    if backend.shard.size == 1:
        return backend
    return replace(backend, workers=max(1, backend.workers // int(os.environ["LOCAL_WORLD_SIZE"])))
