"""The server's time for a line, alone and beside the longest text; and its errors and memory under several clients.

python benchmarks/serving.py RUN SOURCES en fr [--lines 30] [--clients 8] [--seconds 300]
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import psutil

from induce.formats.text import read_lines

LONGEST_TEXT, MOST_ALTERNATIVES = 10_000, 10
MOST_RATIO = 5
BATCH = 20  # lines, as Weblate sends them

Texts = str | list[str]


class Server:
    """A running server, as its clients and the operating system see it."""

    def __init__(self, pid: int, port: int, source: str, target: str) -> None:
        self._process, self._port, self._languages = psutil.Process(pid), port, {"source": source, "target": target}

    @contextmanager
    def asking(self, text: Texts, alternatives: int = 0) -> Iterator[HTTPConnection]:
        """Send a request, and leave at the end of the block, with or without the answer."""
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            body = json.dumps({"q": text, "alternatives": alternatives} | self._languages)
            connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
            yield connection

    def seconds_for(self, text: Texts, alternatives: int = 0) -> float:
        """Return the time that a translation takes. Any error ends the benchmark."""
        began = time.perf_counter()
        with self.asking(text, alternatives) as connection:
            assert json.load(connection.getresponse())["translatedText"]
        return time.perf_counter() - began

    def usual_seconds_for(self, text: Texts) -> float:
        """Return the median of three times, since other programs can delay one by more than an exact match takes."""
        return statistics.median(self.seconds_for(text) for _ in range(3))

    def _processes(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def megabytes(self) -> int:
        """Return the memory of all the server's processes, without mapped files."""
        sizes = (process.memory_info() for process in self._processes())
        return sum(size.rss - getattr(size, "shared", 0) for size in sizes) // 2**20

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes())

    def wait_until_idle(self) -> None:
        before = -1.0
        while (now := self.cpu_seconds()) - before > 0.02:
            before = now
            time.sleep(0.5)


@contextmanager
def started(run: str | Path, source: str, target: str, checkout: Path | None = None) -> Iterator[Server]:
    """Serve a run until the end of the block, with the code of a checkout or else with this one."""
    command = [sys.executable, "-m", "induce.serve", f"run={run}", "port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=checkout) as process:
        try:
            port = next(int(found[1]) for said in process.stderr if (found := re.search(r"http://\S+:(\d+)", said)))
            server = Server(process.pid, port, source, target)
            server.wait_until_idle()
            yield server
        finally:
            process.kill()


def beside_a_long_text(server: Server, name: str, requests: Sequence[Texts], long_text: str) -> float:
    """Time each request alone and beside the long text, so that both meet the same load. Return the worst ratio."""
    alone, beside = [], []
    for texts in requests:
        server.seconds_for(texts)  # so that both times have the same caches
        alone.append(server.usual_seconds_for(texts))
        with server.asking(long_text, MOST_ALTERNATIVES):
            time.sleep(0.5)
            beside.append(server.usual_seconds_for(texts))
        server.wait_until_idle()
    ratios = [second / first for first, second in zip(alone, beside, strict=True)]
    print(f"{name}, at the median: {1000 * statistics.median(alone):.0f} ms alone,", end=" ")
    print(f"and {1000 * statistics.median(beside):.0f} ms beside the long text")
    print(f"Its ratio: {statistics.median(ratios):.2f} at the median, and {max(ratios):.2f} at most")
    return max(ratios)


def cost_of_a_long_text(server: Server, long_text: str) -> None:
    sizes, began = [server.megabytes()], server.cpu_seconds()
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(server.seconds_for, long_text, MOST_ALTERNATIVES)
        while not answer.done():
            sizes.append(server.megabytes())
            time.sleep(0.05)
    print(f"The long text: {answer.result():.1f} s, {server.cpu_seconds() - began:.1f} CPU s,", end=" ")
    print(f"and from {sizes[0]} MB to {max(sizes)} MB")
    with server.asking(long_text, MOST_ALTERNATIVES):
        time.sleep(2)
    left = server.cpu_seconds()
    server.wait_until_idle()
    print(f"After its client has left: {server.cpu_seconds() - left:.1f} CPU s")


def under_load(server: Server, lines: list[str], clients: int, seconds: int) -> None:
    end, sizes = time.monotonic() + seconds, []

    def client(number: int) -> int:
        for count, line in enumerate(cycle(lines[number::clients])):
            if time.monotonic() > end:
                return count
            server.seconds_for(line)
        return 0

    with ThreadPoolExecutor(clients) as pool:
        counts = pool.map(client, range(clients))
        for _ in range(5):
            time.sleep(seconds / 5)
            sizes.append(server.megabytes())
        print(f"{clients} clients: {sum(counts)} requests with no error. MB after each fifth: {sizes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "sources", "source", "target"):
        parser.add_argument(name)
    parser.add_argument("--lines", type=int, default=30)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=300)
    args = parser.parse_args()
    lines = list(read_lines(Path(args.sources)))
    long_text = " ".join(re.findall(r"[^\W\d_]+", " ".join(lines)))[:LONGEST_TEXT]  # words, and no full stop
    with started(args.run, args.source, args.target) as server:
        cost_of_a_long_text(server, long_text)
        batches = [lines[start : start + BATCH] for start in range(0, min(len(lines), 3 * BATCH), BATCH)]
        ratio = beside_a_long_text(server, "A line", lines[: args.lines], long_text)
        beside_a_long_text(server, f"A batch of {BATCH} lines", batches, long_text)
        under_load(server, lines, args.clients, args.seconds)
    print(f"The load over the last five minutes: {psutil.getloadavg()[1]:.1f}, on {psutil.cpu_count()} cores")
    if ratio > MOST_RATIO:
        sys.exit(f"A line took over {MOST_RATIO} times as long beside the long text")


if __name__ == "__main__":
    main()
