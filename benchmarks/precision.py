"""The CPU time of a Transformer's training update in bfloat16 and in float32, on one thread.

    python benchmarks/precision.py SCFG_RUN [--widths 128 256]

It trains on the run's corpus. The two precisions take turns on the same batches, so that both meet the same load.
"""

import argparse
import statistics
import time
from pathlib import Path

import torch

from induce.corpus.parallel import ParallelCorpus
from induce.formats.storage.archive import read_arrays
from induce.run import files
from induce.run.config.transformer import TransformerConfig
from induce.scorers.transformer.training import Trainer

UPDATES = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--widths", type=int, nargs="+", default=[128, 256])
    args = parser.parse_args()
    torch.set_num_threads(1)
    corpus = ParallelCorpus.from_arrays(read_arrays(args.run / files.CORPUS))
    for width in args.widths:
        settings = {name: TransformerConfig(width=width, precision=name) for name in ("bf16", "fp32")}
        trainers = {name: Trainer(corpus, None, own, 1, torch.device("cpu")) for name, own in settings.items()}
        batches, times = trainers["bf16"].batches(0)[:UPDATES], {name: [] for name in trainers}
        for trainer in trainers.values():
            trainer.learner.prepare(batches, 0)
        for batch in batches:
            for name, trainer in trainers.items():
                began = time.process_time()
                trainer.learner.update(batch, 0.1)
                times[name].append(time.process_time() - began)
        half, full = (1000 * statistics.median(own) for own in times.values())
        print(f"Width {width}: {half:.0f} ms in bfloat16, {full:.0f} ms in float32, {full / half:.2f} times as fast")


if __name__ == "__main__":
    main()
