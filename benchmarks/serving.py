"""The server's time for a line, and then its errors and its memory under several clients.

python benchmarks/serving.py RUN SOURCES en fr [--clients 8] [--seconds 300]
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil

from induce.formats.text import read_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("run", "sources", "source", "target"):
        parser.add_argument(name)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=300)
    args = parser.parse_args()
    lines = list(read_lines(Path(args.sources)))
    command = [sys.executable, "-m", "induce.serve", f"run={args.run}", "port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        address = next(found[0] for said in server.stderr if (found := re.search(r"http://\S+", said)))

        def seconds_for(line: str) -> float:
            """Any error ends the benchmark."""
            began, form = time.perf_counter(), urlencode({"q": line, "source": args.source, "target": args.target})
            with urlopen(f"{address}/translate", form.encode()) as answer:
                assert json.load(answer)["translatedText"]
            return time.perf_counter() - began

        def client(number: int) -> int:
            for count, line in enumerate(cycle(lines[number :: args.clients])):
                if time.monotonic() > end:
                    return count
                seconds_for(line)
            return 0

        try:
            print(f"A line, at the median: {1000 * statistics.median(map(seconds_for, lines[:100])):.0f} ms")
            end, sizes = time.monotonic() + args.seconds, []
            with ThreadPoolExecutor(args.clients) as pool:
                counts = pool.map(client, range(args.clients))
                for _ in range(5):
                    time.sleep(args.seconds / 5)
                    memory = psutil.Process(server.pid).memory_info()
                    sizes.append((memory.rss - getattr(memory, "shared", 0)) // 2**20)
                print(f"{sum(counts)} requests with no error. MB after each fifth, without mapped files: {sizes}")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
