"""The two queues of a server's work, so that a short request never waits for a long one.

Short requests are served by a thread, and long ones by another process, which the operating system runs beside it.
A request's work is in small steps. After any of them a smaller request may overtake it, and if it is cancelled it does
no further step.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from fastapi import HTTPException

from induce.cli.server.service import Service
from induce.decode.workers import Workers

Result = TypeVar("Result")
Step = Callable[[Service], Result]

MOST_WAITING = 32  # requests in each queue
LONGEST_SHORT = 400  # bytes of UTF-8 in all the texts of a short request, which is about a long sentence in any script
SECONDS_A_BYTE = 0.01  # a request overtakes one with 1,000 more bytes that has waited for under 10 s


@dataclass(eq=False)
class _Place:
    """A request's place in a queue, where the earliest deadline is served first."""

    deadline: float
    is_first: asyncio.Event = field(default_factory=asyncio.Event)


class Queue:
    """Runs the steps of requests one at a time, and never in the thread that answers HTTP."""

    def __init__(self, run_step: Callable[[Step[Any]], Any]) -> None:
        self._run_step, self._thread, self._places = run_step, ThreadPoolExecutor(1), list[_Place]()

    @contextmanager
    def joined(self, size: int = 0) -> Iterator[Callable[[Step[Any]], Awaitable[Any]]]:
        """Hold a place for a request of `size` bytes, or refuse it at once. Yield the function that runs its steps."""
        if len(self._places) >= MOST_WAITING:
            problem = f"{MOST_WAITING} requests are waiting already. Try again shortly"
            raise HTTPException(429, problem, {"Retry-After": "1"})
        self._places.append(place := _Place(time.monotonic() + size * SECONDS_A_BYTE))
        self._choose_first()
        try:
            yield partial(self._step, place)
        finally:
            self._places.remove(place)
            self._choose_first()

    def _choose_first(self) -> None:
        self._places.sort(key=lambda place: place.deadline)
        for place in self._places[:1]:
            place.is_first.set()
        for place in self._places[1:]:
            place.is_first.clear()

    async def _step(self, place: _Place, step: Step[Any]) -> Any:
        await place.is_first.wait()
        return await asyncio.wrap_future(self._thread.submit(self._run_step, step))

    def start(self) -> None:
        """Run a step that does nothing, so that whatever runs the steps is ready for the first request."""
        self._thread.submit(self._run_step, bool)

    async def run(self, step: Step[Result]) -> Result:
        """Serve a request of one step."""
        with self.joined() as run_step:
            result: Result = await run_step(step)
        return result


class Queues:
    """The queue for short texts and for corrections, and the one for long texts."""

    def __init__(self, service: Service) -> None:
        workers = Workers(service)

        def in_other_process(step: Step[Result]) -> Result:
            try:
                return workers.call(lambda own, sent: sent(own), step)
            except ChildProcessError:
                raise OSError("the process for long texts was killed, perhaps for want of memory. Try again") from None

        self.short, self.long = Queue(lambda step: step(service)), Queue(in_other_process)
        self.long.start()

    def for_texts(self, texts: Sequence[str]) -> Queue:
        return self.short if size_of(texts) <= LONGEST_SHORT else self.long


def size_of(texts: Sequence[str]) -> int:
    """Return the bytes of some texts in UTF-8, which the work of translating them follows in any script."""
    return sum(len(text.encode()) for text in texts)
