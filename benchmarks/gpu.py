"""Check and time all that trains on a GPU: the clustering models, the PCFG, the Transformer and the joint model.

    make bench-gpu [TANAKA=DIR] [ARGS="--edges 100000000"]

With no corpus it makes one of Tanaka's size, and needs only torch, Triton, NumPy and Numba. Reading the real one
needs the whole installation. With `--device cpu --pairs 3 --edges 500 --nonterminals 4 --widths 8` and
TRITON_INTERPRET=1 it runs anywhere, and its times mean nothing.
"""

import argparse
import sys
import time
from importlib.metadata import version
from pathlib import Path

import torch
from gpu_fits import measure_fits
from gpu_networks import measure_joint_model, measure_transformer
from gpu_pcfg import measure_pcfg
from gpu_report import Report
from plain_em import CLUSTERS
from synthetic import PAIRS, zipf_corpus

from induce import __version__
from induce.cluster.backend import triton_problem
from induce.corpus.parallel import ParallelCorpus
from induce.precision import full_precision


def read_tanaka(folder: str, pairs: int | None) -> ParallelCorpus:
    """The real corpus, downloaded and aligned if need be. Only this imports the readers and the aligner."""
    from induce.corpus import tanaka
    from induce.pipeline.data import prepare_dataset, read_inputs
    from induce.run.config.data import DataConfig

    tanaka.download_missing(Path(folder), tanaka.ORIGIN)
    config = DataConfig(dir=folder, source="ja", target="en", tokenized=True, limit=pairs)
    return prepare_dataset(read_inputs(config, 1, False), config, 1, 2).train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?", help="a folder for the Tanaka corpus; without it, a synthetic one")
    parser.add_argument("--device", default="cuda", type=torch.device)
    parser.add_argument("--edges", type=int, default=10**8, help="of the largest graph")
    parser.add_argument("--pairs", type=int, help="of the corpus")
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--nonterminals", type=int, nargs="+", default=[64, 512, 4096], help="of the PCFGs")
    parser.add_argument("--widths", type=int, nargs="+", default=[128, 512], help="of the Transformers")
    parser.add_argument("--output", type=Path, default=Path("outputs/bench-gpu.md"), help="for the tables")
    args = parser.parse_args()
    if args.device.type == "cuda" and not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no GPU")
    if problem := triton_problem(args.device, CLUSTERS):
        sys.exit(problem)

    report, began = Report(args.output), time.monotonic()
    card = torch.cuda.get_device_name(args.device) if args.device.type == "cuda" else "Triton's interpreter"
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "triton", "numpy", "numba"))
    report.line(f"{card}, with induce {__version__}, {versions} and CUDA {torch.version.cuda}.")
    report.line(f"The corpus is {'Tanaka' if args.corpus else 'synthetic'}.")
    corpus = read_tanaka(args.corpus, args.pairs) if args.corpus else zipf_corpus(args.pairs or PAIRS)
    torch.set_num_threads(1)
    with full_precision():
        measure_fits(report, corpus, args.device, args.iterations, args.edges)
        measure_pcfg(report, args.device, args.nonterminals, args.iterations)
        measure_transformer(report, corpus, args.device, args.widths, args.iterations)
        measure_joint_model(report, corpus, args.device)
    report.line(f"\nAll this took {time.monotonic() - began:.0f} s.")
    print(f"The tables are in {args.output}")
    if report.failures:
        sys.exit(f"These differ too much from their references: {', '.join(report.failures)}")


if __name__ == "__main__":
    main()
