"""The two queues of a server's work, so that a short request never waits for a long one.

Short requests are served by a thread, and long ones by another process, which the operating system runs beside it.
The requests of a queue take turns of about a second. A request's work is in small steps, and one that is cancelled
does no further step.
"""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from fastapi import HTTPException

from induce.cli.server.service import Service
from induce.decode.workers import Workers

Result = TypeVar("Result")
Step = Callable[[Service], Result]

MOST_WAITING = 32  # requests in each queue
LONGEST_SHORT = 400  # bytes of UTF-8 in all the texts of a short request, which is about a long sentence in any script
TURN = 1.0  # seconds, after which a request starts no step while others wait


class Queue:
    """Runs the steps of requests one at a time, and never in the thread that answers HTTP."""

    def __init__(self, run_step: Callable[[Step[Any]], Any]) -> None:
        self._run_step, self._thread, self._waiting = run_step, ThreadPoolExecutor(1), 0
        self._turn, self._turn_ends = asyncio.Lock(), 0.0
        self._at_work: asyncio.Task[Any] | None = None  # the request whose turn it is

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Hold a place for one request, or refuse it at once."""
        if self._waiting >= MOST_WAITING:
            problem = f"{MOST_WAITING} requests are waiting already. Try again shortly"
            raise HTTPException(429, problem, {"Retry-After": "1"})
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
            self._end_turn()

    def start(self) -> None:
        """Run a step that does nothing, so that whatever runs the steps is ready for the first request."""
        self._thread.submit(self._run_step, bool)

    async def step(self, step: Step[Result]) -> Result:
        """Run one step of a request that has joined the queue, in that request's turn."""
        if self._at_work is not asyncio.current_task():
            await self._turn.acquire()
            self._at_work, self._turn_ends = asyncio.current_task(), time.monotonic() + TURN
        result: Result = await asyncio.wrap_future(self._thread.submit(self._run_step, step))
        if time.monotonic() >= self._turn_ends:
            self._end_turn()
        return result

    def _end_turn(self) -> None:
        if self._at_work is asyncio.current_task():
            self._at_work = None
            self._turn.release()

    async def run(self, step: Step[Result]) -> Result:
        """Serve a request of one step."""
        with self.joined():
            return await self.step(step)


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
        return self.short if sum(len(text.encode()) for text in texts) <= LONGEST_SHORT else self.long
