"""`pitman_yor` on Tanaka at K=25, against `em` and against cdec's Gibbs sampler, gi/pyp-topics.

python benchmarks/pitman_yor.py TANAKA_DIR --peer PATH/pyp-contexts-train [--samples 1000]

Times are CPU seconds of one thread, for inference alone: the peer's run with no samples is taken off its own.
The peer resamples its hyperparameters after samples 11, 21 and so on, so a shorter run should end on one of those.
"""

import argparse
import gzip
import re
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from halves import Scorer, described
from measure import measure

from induce.cluster.backend import Backend
from induce.cluster.em import EM
from induce.cluster.fit import fit
from induce.cluster.pitman_yor import PitmanYor
from induce.corpus.occurrences import find_occurrences
from induce.formats.text import write_lines
from induce.graph.concordance import context_names, format_graph, phrase_names
from induce.graph.graph import Graph, build_graph
from induce.pipeline.data import prepare_dataset, read_inputs
from induce.run.config.data import DataConfig

CLUSTERS, SEEDS = 25, (1, 2, 3)
WORKSHOP_SAMPLES = 1000  # the default of gi/pipeline/local-gi-pipeline.pl


def show(name: str, seconds: float, scores: list[float]) -> None:
    print(f"{name}: {seconds:.1f} CPU s; {described(scores)}", flush=True)


def run_peer(peer: Path, graph: Graph, samples: int) -> tuple[float, np.ndarray]:
    """The CPU seconds of its sampling, and its label for each edge."""
    with tempfile.TemporaryDirectory() as folder:
        concordance, output = Path(folder, "graph.txt"), Path(folder, "labels.gz")
        write_lines(concordance, format_graph(graph))
        command = [peer, "--data", concordance, "--backoff-type", "simple", "--hierarchical-topics"]
        command += ["--topics", CLUSTERS, "--document-topics-out", output]
        idle, busy = (measure(*command, "--samples", number).cpu for number in (0, samples))
        found = {}
        for line in gzip.decompress(output.read_bytes()).decode().splitlines():
            phrase, edges = line.split("\t")
            for context, label in re.findall(r"\|\|\| ([^|]+) \|\|\| C=(\d+)", edges):
                found[phrase, context] = int(label)
    edges = zip(phrase_names(graph, graph.phrase), context_names(graph, graph.context), strict=True)
    return busy - idle, np.array([found[edge] for edge in edges])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--peer", required=True, type=Path)
    parser.add_argument("--samples", type=int, default=WORKSHOP_SAMPLES)
    args = parser.parse_args()

    data = DataConfig(name="tanaka", source="ja", target="en", dir=args.corpus, tokenized=True)
    dataset = prepare_dataset(read_inputs(data, 1, False), data, 1, workers=1)
    occurrences = find_occurrences(dataset.train, 10)
    graph, edge = build_graph(dataset.train, occurrences)
    scorer, backend = Scorer(dataset, occurrences.target), Backend.choose("cpu")

    fit(EM, graph, backend, CLUSTERS, 1)  # compiles the kernel, which happens once for an installation
    medians = {}
    for name, model in {"em": EM, "pitman_yor": PitmanYor}.items():
        seconds, scores = [], []
        for seed in SEEDS:
            began = time.process_time()
            labels = fit(model, graph, backend, CLUSTERS, seed=seed).labels
            seconds.append(time.process_time() - began)
            scores.append(scorer.scores(labels[edge]))
            show(f"  {name}, seed {seed}", seconds[-1], scores[-1])
        medians[name] = statistics.median(seconds)
        show(f"{name}, medians", medians[name], np.median(scores, axis=0).tolist())

    peer, labels = run_peer(args.peer, graph, args.samples)
    show(f"pyp-topics, {args.samples} samples", peer, scorer.scores(labels[edge]))
    print(f"  {peer / medians['pitman_yor']:.1f} times pitman_yor's time")
    if args.samples != WORKSHOP_SAMPLES:
        peer *= WORKSHOP_SAMPLES / args.samples
        print(f"  scaled to {WORKSHOP_SAMPLES} samples: {peer:.0f} CPU s, {peer / medians['pitman_yor']:.0f} times")


if __name__ == "__main__":
    main()
