"""A short request waits for no long one, and work stops when its client has left. The times are in the benchmark."""

import asyncio
import select
import threading
import time

import psutil
import pytest
from fastapi import HTTPException

from induce.cli.server import queues
from induce.cli.server.queues import MOST_WAITING, Queue
from tests.localise.server.clients import PAIR, completed

ENDLESS = {"q": ["open the red file save the table " * 300] * 25, "alternatives": 10} | PAIR  # minutes of work


def test_a_full_queue_refuses_at_once():
    async def fill_it():
        queue, released = Queue(lambda step: step()), threading.Event()
        waiting = [asyncio.create_task(queue.run(released.wait)) for _ in range(MOST_WAITING)]
        await asyncio.sleep(0)
        with pytest.raises(HTTPException, match="429"):
            await queue.run(int)
        released.set()
        return await asyncio.gather(*waiting), await queue.run(int)

    assert completed(fill_it()) == ([True] * MOST_WAITING, 0)


@pytest.mark.parametrize(("seconds_a_byte", "order"), [(3600, "acccbbbaa"), (0, "aaabbbccc")])
def test_a_request_overtakes_a_larger_one_unless_that_has_waited_long(monkeypatch, seconds_a_byte, order):
    async def request(name, size):
        with queue.joined(size) as run_step:
            if name != "a":  # which is at work when the others come
                await asyncio.sleep(0)
            for _ in range(3):
                await run_step(lambda: done.append(name))
            if name == "c":
                raise ValueError

    async def all_four():
        requests = [asyncio.create_task(request(*each)) for each in (("a", 9), ("b", 5), ("cancelled", 0), ("c", 1))]
        await asyncio.sleep(0)
        requests[2].cancel()
        await asyncio.gather(*requests, return_exceptions=True)

    monkeypatch.setattr(queues, "SECONDS_A_BYTE", seconds_a_byte)
    queue, done = Queue(lambda step: step()), []
    completed(all_four())
    assert "".join(done) == order


def cpu_seconds(server):
    process = psutil.Process(server.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))


@pytest.mark.slow
def test_others_are_answered_during_a_long_request_whose_work_stops_with_its_client(server):
    paragraph = "Open the file. " * 30
    server.post("/translate", q=paragraph)
    with server.asking("/translate", ENDLESS) as connection:
        assert server.post("/translate", q=paragraph)["translatedText"] == "Ouvrir le fichier. " * 30
        assert server.post("/translate", q="Open the file.")["translatedText"] == "Ouvrir le fichier."
        assert not select.select([connection.sock], [], [], 0)[0]
    used = [0.0, left := cpu_seconds(server)]
    while used[-1] > used[-2] + 0.02:  # until the server is idle
        time.sleep(0.5)
        used.append(cpu_seconds(server))
        assert used[-1] < left + 10


@pytest.mark.slow
def test_the_process_for_long_texts_has_a_low_priority_and_is_replaced_if_it_is_killed(server):
    server.post("/translate", q="Open the file. " * 30)
    [worker] = [each for each in psutil.Process(server.process.pid).children() if "popen_loky" in str(each.cmdline())]
    assert worker.nice() == min(psutil.Process().nice() + 10, 19)
    worker.kill()
    while worker.status() != psutil.STATUS_ZOMBIE or worker.num_threads() > 1:
        time.sleep(0.05)
    assert server.post("/translate", q="Open the file. " * 30)["translatedText"] == "Ouvrir le fichier. " * 30
