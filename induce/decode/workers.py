"""A pool of processes that are sent one large object once, and then run any number of jobs with it.

The pool uses pipes, not an executor. With loky 3.7, `ProcessPoolExecutor` restarts a worker that grows by 300 MB, with
a warning, and has no public setting for that. After its parent is killed it also prints a warning of 8 leaked
semaphores, and that of `concurrent.futures` one of 5. Four workers start in about 1.6 s with loky's or ours.
"""

import os
import pickle
import signal
import time
import traceback
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import nullcontext, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from threading import Thread
from typing import Any, Generic, NamedTuple, TypeVar

from loky.backend import get_context

from induce.collector import collector_paused, lasting_imports
from induce.decode.packing import packed
from induce.spill import budget_share, memory_budget, release_mapped_pages

WORDS_PER_WORKER = 500  # a process takes about as long to start as this many words take to translate

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")


class Failure(NamedTuple):
    """An exception that was raised in another process, pickled, with its traceback."""

    error: bytes
    trace: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        try:
            pickle.loads(stored := packed(error))
        except Exception:
            stored = packed(RuntimeError(f"{type(error).__name__}: {error}"))
        return cls(stored, "".join(traceback.format_exception(error)))

    def exception(self) -> Exception:
        error: Exception = pickle.loads(self.error)
        error.__cause__ = RuntimeError(f"in another process:\n{self.trace}")
        return error


class Workers(Generic[Shared]):
    """A pool of processes that each hold a copy of `shared`, and map its arrays from the same files as this one.

    They start when first needed. They last until `close`, until a `map` fails or is abandoned, or until this object or
    this process ends.
    """

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._idle = deque[_Worker]()  # a `map` takes its workers from here, so several can be under way
        weakref.finalize(self, _stop, self._idle)

    def __reduce__(self) -> tuple[type, tuple[Shared]]:
        return Workers, (self._shared,)

    def __len__(self) -> int:
        """Return the number of idle workers."""
        return len(self._idle)

    def map(
        self, work: Callable[[Shared, Job], Result], jobs: Iterable[Job], count: int
    ) -> Generator[Result, None, None]:
        """Yield `work(shared, job)` for each job, in order, using `count` processes; or this one if `count` < 2."""
        if count < 2:
            yield from (work(self._shared, job) for job in jobs)
            return
        taken = deque[_Worker]()
        try:
            self._take(taken, count)
            yield from _results(taken, work, jobs)
        except BaseException:
            _stop(taken)
            raise
        self._idle += taken

    def call(self, work: Callable[[Shared, Job], Result], job: Job) -> Result:
        """Return `work(shared, job)` from one other process, which lasts even if the work raises an exception."""
        taken = deque[_Worker]()
        try:
            self._take(taken, 1)
            taken[0].send(packed((work, job)))
            result: Result | Failure = taken[0].receive()
        except BaseException:
            _stop(taken)
            raise
        self._idle += taken
        if isinstance(result, Failure):
            raise result.exception()
        return result

    def close(self) -> None:
        _stop(self._idle)

    def _take(self, taken: "deque[_Worker]", count: int) -> None:
        release_mapped_pages()  # the workers share the whole budget, while this process waits
        with suppress(IndexError):
            while len(taken) < count:
                if (worker := self._idle.popleft()).process.is_alive():
                    taken.append(worker)
        lasting = len(taken)
        taken.extend(_Worker(count) for _ in range(count - lasting))
        if lasting < count:
            shared = packed(self._shared)
            for worker in list(taken)[lasting:]:
                worker.send(shared)


class _Worker:
    """The parent's handle on one worker process, which gets 1 / `count` of the memory budget."""

    def __init__(self, count: int) -> None:
        context = get_context("loky")  # unlike the standard library's, it does not run the user's script again
        self.pipe, other_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(other_end, os.getpid(), budget_share(count)), daemon=True)
        self.process.start()
        other_end.close()

    def send(self, message: bytes) -> None:
        try:
            self.pipe.send_bytes(message)
        except OSError:
            raise _lost() from None

    def receive(self) -> Any:
        try:
            message = self.pipe.recv_bytes()
        except (EOFError, OSError):
            raise _lost() from None
        with collector_paused():
            return pickle.loads(message)


def _lost() -> ChildProcessError:
    return ChildProcessError("a worker process was killed, perhaps for want of memory. Try fewer workers")


def _stop(workers: deque[_Worker]) -> None:
    for worker in workers:
        worker.process.terminate()
    while workers:
        worker = workers.pop()
        worker.pipe.close()
        worker.process.join()


def _results(workers: Iterable[_Worker], work: Callable[..., Result], jobs: Iterable[Any]) -> Iterator[Result]:
    """Yield the jobs' results in order. Only an idle worker is sent a job, so neither end can block the other."""
    free, numbered = list(workers), enumerate(jobs)
    busy: dict[Any, tuple[_Worker, int]] = {}  # by pipe
    done: dict[int, Any] = {}
    due = 0
    while True:
        while free and (job := next(numbered, None)):
            worker = free.pop()
            worker.send(packed((work, job[1])))
            busy[worker.pipe] = worker, job[0]
        while due in done:
            if isinstance(result := done.pop(due), Failure):
                raise result.exception()
            yield result
            due += 1
        if not busy:
            return
        for pipe in wait(list(busy)):
            worker, number = busy.pop(pipe)
            done[number] = worker.receive()
            free.append(worker)


def _serve(pipe: Connection, parent: int, budget: tuple[int, Path] | None) -> None:
    """Run in a worker: receive the shared object, and then answer jobs until the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops its workers
    Thread(target=_end_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, OSError), memory_budget(*budget) if budget else nullcontext():
        stored, shared = pipe.recv_bytes(), None
        while True:
            message = pipe.recv_bytes()
            try:
                if stored:
                    with lasting_imports():
                        shared, stored = pickle.loads(stored), b""
                work, job = pickle.loads(message)
                reply = pickle.dumps(work(shared, job), pickle.HIGHEST_PROTOCOL)
            except Exception as error:
                reply = pickle.dumps(Failure.of(error))
            pipe.send_bytes(reply)


def _end_with(parent: int) -> None:
    """Exit when the parent process is gone, since a parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
