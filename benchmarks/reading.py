"""Time and memory of reading and tokenising a tenth of a corpus, and ten times that: the median of five.

python benchmarks/reading.py CORPUS_DIR SOURCE TARGET
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from loky import ProcessPoolExecutor

from induce.collector import collector_paused
from induce.corpus.training import tokenize_pairs
from induce.formats.text import write_lines
from induce.pipeline.data import read_inputs
from induce.run.config.data import DataConfig


def measure(config: DataConfig, languages: tuple[str, str]) -> tuple[float, float]:
    """CPU seconds, and the megabytes by which the process's peak grows (on Linux)."""
    memory, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    corpora = read_inputs(config, 1, False).corpora
    with collector_paused():  # as in a run
        tokenize_pairs(corpora, languages)
    return time.process_time() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024


def write_tenths(config: DataConfig, folder: str) -> None:
    [files] = read_inputs(config, 1, False).corpora
    for language, file in ((config.source, files.source), (config.target, files.target)):
        for tenths in (1, 10):
            write_lines(Path(folder, f"{tenths}.{language}"), file.lines[:: 10 // tenths])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "source", "target"):
        parser.add_argument(name)
    args = parser.parse_args()
    codes = {"source": args.source, "target": args.target}
    figures = []
    # Each step has its own process, since a child starts from its parent's peak.
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_tenths, DataConfig(dir=args.corpus, **codes), folder).result()
        for tenths in (1, 10):
            config = DataConfig(train=f"{folder}/{tenths}", **codes)
            repeats = []
            for _ in range(5):
                with ProcessPoolExecutor(1) as pool:
                    repeats.append(pool.submit(measure, config, (args.source, args.target)).result())
            seconds, megabytes = sorted(repeats)[2]
            figures.append((seconds, megabytes))
            print(f"{tenths}/10 of the corpus: {seconds:.2f} s, {megabytes:.1f} MB")
    (small_time, small_memory), (large_time, large_memory) = figures
    print(f"time grows {large_time / small_time:.1f} times, and memory {large_memory / small_memory:.1f} times")


if __name__ == "__main__":
    main()
