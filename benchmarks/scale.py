"""Time and memory from links to labels and to 100 translations, for a corpus and for one ten times as large.

python benchmarks/scale.py [--pairs 50000]

The text is synthetic. Words follow Zipf's law over an open vocabulary, so words and phrases keep growing.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from measure import induce

from induce.formats.text import write_lines


def pair(generator: np.random.Generator) -> tuple[str, str, str]:
    """Half the words follow from the one before. Some neighbours swap, and some words have no link or a wrong one."""
    length = int(generator.integers(15, 36))
    words = (generator.zipf(1.45, length) * generator.uniform(1, 30, length)).astype(np.int64)
    follows = np.flatnonzero(generator.random(length - 1) < 0.5)
    words[follows + 1] = (words[follows] * 7 + generator.integers(3, size=len(follows))) % 500
    order = np.argsort(np.arange(length) + generator.normal(0, 0.7, length))
    links = [(i, j) for j, i in enumerate(order.tolist()) if generator.random() < 0.85]
    links += [(i, j) for i, j in generator.integers(length, size=(1, 2)).tolist()]
    target = words[order] * 2 + (generator.random(length) < 0.2)
    return " ".join(f"f{w}" for w in words), " ".join(f"e{w}" for w in target), " ".join(f"{i}-{j}" for i, j in links)


def write_corpus(folder: Path, pairs: int) -> None:
    folder.mkdir()
    for seed, (part, size) in enumerate((("train", pairs), ("dev", 1), ("test", 100))):
        generator = np.random.default_rng(seed)
        columns = zip(*(pair(generator) for _ in range(size)), strict=True)
        for suffix, lines in zip(("xx", "yy", "xx-yy.align"), columns, strict=True):
            write_lines(folder / f"{part}.{suffix}", lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=50_000)
    parser.add_argument("overrides", nargs="*")
    args, costs = parser.parse_args(), []
    for pairs in (args.pairs, 10 * args.pairs):
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(Path(folder, "corpus"), pairs)
            data = ["data=files", f"data.dir={folder}/corpus", "data.source=xx", "data.target=yy"]
            settings = ["+experiment=em", "tune.rounds=0", "workers=1", "cache_dir=null", f"hydra.run.dir={folder}/run"]
            costs.append(induce("train", *data, *settings, *args.overrides))
        figures = json.loads(costs[-1].output).items()
        print(
            f"{pairs:,} pairs: {costs[-1]}",
            *(f"{k} {v:,}" for k, v in figures if k[:5] in ("graph", "time/")),
            sep="; ",
            flush=True,
        )
    small, large = costs
    print(f"time grows {large.cpu / small.cpu:.1f} times, and memory {large.gigabytes / small.gigabytes:.1f} times")


if __name__ == "__main__":
    main()
