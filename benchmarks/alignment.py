"""CPU time of each aligner against fast_align's on the same tokens, for symmetrised alignments.

python benchmarks/alignment.py CORPUS_DIR SOURCE TARGET --fast-align PATH --atools PATH
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from induce.corpus.align import ALIGNERS, align
from induce.corpus.text.text import Text
from induce.corpus.training import tokenize_pairs
from induce.formats.alignments.pharaoh import Link, parse_alignment
from induce.formats.text import read_lines, write_lines
from induce.pipeline.data import read_inputs
from induce.run.config.data import DataConfig


def cpu_seconds() -> float:
    return sum(os.times()[:4])  # this process, and the children that have ended


def peer_links(bitext: list[str], fast_align: str, atools: str) -> list[list[Link]]:
    train = [fast_align, "-i", "bitext", "-d", "-o", "-v"]
    commands = {
        "forward": train,
        "reverse": [*train, "-r"],
        "links": [atools, "-i", "forward", "-j", "reverse", "-c", "grow-diag-final-and"],
    }
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(folder, "bitext"), bitext)
        for name, command in commands.items():
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
            Path(folder, name).write_bytes(done.stdout)
        return list(map(parse_alignment, read_lines(Path(folder, "links"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "source", "target"):
        parser.add_argument(name)
    parser.add_argument("--fast-align", required=True, type=os.path.abspath)
    parser.add_argument("--atools", required=True, type=os.path.abspath)
    parser.add_argument("--aligners", nargs="+", choices=ALIGNERS, default=list(ALIGNERS))
    args = parser.parse_args()
    inputs = read_inputs(DataConfig(dir=args.corpus, source=args.source, target=args.target), 1, False)
    text = tokenize_pairs(inputs.corpora, None if inputs.tokenized else (args.source, args.target))
    pairs = [pair for pair in zip(text.sources, text.targets, strict=True) if all(pair)]
    sources, targets = map(Text.of, zip(*pairs, strict=True))

    start = cpu_seconds()
    theirs = peer_links([f"{' '.join(s)} ||| {' '.join(t)}" for s, t in pairs], args.fast_align, args.atools)
    peer = cpu_seconds() - start
    print(f"{len(pairs):,} pairs; the peer takes {peer:.1f} CPU seconds", flush=True)
    for aligner in args.aligners:
        start = cpu_seconds()
        ours = list(align(sources, targets, aligner, seed=1, workers=1))
        seconds = cpu_seconds() - start
        shared = sum(len(set(a) & set(b)) for a, b in zip(ours, theirs, strict=True))
        agreement = 2 * shared / sum(map(len, ours + theirs))
        print(f"{aligner}: {seconds:.1f} s, {seconds / peer:.2f} times; alignment F1 {agreement:.2f}", flush=True)


if __name__ == "__main__":
    main()
