"""Check every model on a GPU against the float64 reference, and time the Triton kernel and the PCFG's chart.

    make bench-gpu [TANAKA=DIR] [ARGS="--edges 100000000"]

With no corpus it makes one of Tanaka's size, and needs only torch, Triton, NumPy and Numba. Reading the real one
needs the whole installation. With `--device cpu --pairs 3 --edges 500 --nonterminals 4` and TRITON_INTERPRET=1
it runs anywhere, and its times mean nothing.
"""

import argparse
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from plain_em import CLUSTERS, seconds_an_iteration
from random_pcfg import converted, random_batch, with_gradients
from synthetic import PAIRS, zipf_corpus

from induce.cluster.agreement import AgreeDirection, AgreeLanguage
from induce.cluster.annotating import Annotating, uncached
from induce.cluster.backend import HOST, Backend, triton_problem
from induce.cluster.best_labels import BestLabels
from induce.cluster.em import EM
from induce.cluster.fit import fit, timed_step
from induce.cluster.pcfg.batch import Batch
from induce.cluster.phrase_labels import PhraseLabels
from induce.cluster.pitman_yor import PitmanYor
from induce.cluster.pr import PR
from induce.cluster.vb import VB
from induce.corpus.occurrences import find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.graph.graph import Graph, build_graph, merge_occurrences
from induce.graph.slot_view import SlotView
from induce.graph.view import View
from induce.run.config.slots import expanded

TOLERANCE = 1e-5  # of a log-likelihood, relative to the reference's
GRADIENT_TOLERANCE = 1e-4  # of a PCFG's gradient, relative to the largest entry of the reference's


class UnmergedEM(EM):
    """EM that fits every edge. The copies in an enlarged graph have equal rows, which would otherwise be merged."""

    equivalence = None


def read_tanaka(folder: str, pairs: int | None) -> ParallelCorpus:
    """The real corpus, downloaded and aligned if need be. Only this imports the readers and the aligner."""
    from induce.corpus import tanaka
    from induce.pipeline.data import prepare_dataset, read_inputs
    from induce.run.config.data import DataConfig

    tanaka.download_missing(Path(folder), tanaka.ORIGIN)
    config = DataConfig(dir=folder, source="ja", target="en", tokenized=True, limit=pairs)
    return prepare_dataset(read_inputs(config, 1, False), config, 1, 2).train


def slot_graph(text: Text, spans: Spans) -> Graph:
    """The graph of `phrase_labels`. Its word classes are induced on the CPU."""
    annotating = Annotating(1, Backend(HOST, "fused", workers=os.cpu_count() or 1), uncached, None, CLUSTERS)
    slots, annotations = annotating.slots(expanded(PhraseLabels.default_slots), text)
    return merge_occurrences([SlotView.read(text, spans, slots, annotations=annotations)])[0]


def enlarged(graph: Graph, edges: int) -> Graph:
    """Copies with phrases of their own and the same contexts, so that frequent words keep their share of the edges."""
    copies = -(-edges // len(graph.count))
    view = graph.views[0]
    phrase = (graph.phrase + len(view.phrase) * np.arange(copies)[:, None]).ravel()
    indices = np.stack([phrase, np.tile(graph.context, copies)])  # [2, edges]
    copied = View(view.phrases, np.tile(view.phrase, copies), view.context_vocabulary, view.context)
    return Graph.of(indices, np.tile(graph.count, copies), (copied,))


def check_models(data_of: dict[type, Graph | Phrases], triton: Backend, iterations: int) -> bool:
    """Print a row for each model. Returns whether all agree with the reference."""
    exact = replace(triton, kernel_name="reference", dtype=torch.float64)
    errors = []
    print("\n| Model | Difference from float64 | ms an iteration |\n|---|---|---|")
    for model, data in data_of.items():
        found, expected = (fit(model, data, backend, CLUSTERS, iterations) for backend in (triton, exact))
        errors.append(abs(found.last.log_likelihood[0] / expected.last.log_likelihood[0] - 1))
        print(f"| {model.__name__} | {errors[-1]:.1e} | {1000 * found.seconds_per_iteration:.2f} |", flush=True)
    return all(error < TOLERANCE for error in errors)


def copy_bandwidth(device: torch.device) -> float:
    """Return the bytes a second that the device reads and writes when it copies a table much larger than its cache."""
    source = torch.ones(2**27 if device.type == "cuda" else 2**20, device=device)
    target, seconds = torch.empty_like(source), []
    for _ in range(10):
        began = time.perf_counter()
        target.copy_(source)
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        seconds.append(time.perf_counter() - began)
    return 2 * source.nbytes / min(seconds)


def least_bytes(model: EM) -> int:
    """Return the traffic that no iteration can avoid: each edge is read once, and each table read and written once."""
    edges = len(model.edges.count) * 4 * (2 + len(model.slots))  # a count, a phrase and a row for each slot
    return edges + 2 * (model.phrase_sums.nbytes + model.row_sums.nbytes)


def time_em(graph: Graph, triton: Backend, iterations: int, edges: int) -> None:
    """Print how EM compares with plain torch and with the device's bandwidth, and how it scales."""
    bandwidth = copy_bandwidth(triton.device)
    print(f"\n| Measure | Result |\n|---|---|\n| Bandwidth of a copy | {bandwidth / 1e9:,.0f} GB/s |")

    def timed(model: EM, kind: str) -> float:
        seconds = float(np.median([timed_step(model, triton) for _ in range(iterations)]))
        speed = f"{1000 * seconds:.2f} ms an iteration, {least_bytes(model) / seconds / bandwidth:.1%} of the bandwidth"
        streamed = ", streamed from the host" if model.backend.block_edges else ""
        print(f"| EM on {len(model.edges.count):,} edges, {kind} | {speed}{streamed} |", flush=True)
        return seconds

    merged = timed(EM(graph, CLUSTERS, [(1, 0)], triton), "after merging equal rows")
    whole = timed(UnmergedEM(graph, CLUSTERS, [(1, 0)], triton), "the whole graph")
    plain = seconds_an_iteration(graph, triton.device)
    print(f"| Against plain torch | {plain / whole:.1f} times as fast, and {plain / merged:.1f} with merging |")
    many = fit(EM, graph, triton, CLUSTERS, iterations, 16).seconds_per_iteration
    print(f"| 16 restarts | {many / merged:.1f} times the time of one |", flush=True)
    timed(UnmergedEM(enlarged(graph, edges), CLUSTERS, [(1, 0)], triton), "enlarged")


def check_pcfg(device: torch.device, size: int) -> bool:
    """Print how far the PCFG's likelihood and gradients are from the reference's. Returns whether they agree."""
    exact = converted(random_batch([30, 2, 11, 18], size, 2 * size), lambda table: table.to(device))
    found, expected = with_gradients(converted(exact, torch.Tensor.float), "triton"), with_gradients(exact, "reference")
    errors = [float((one - other).abs().max() / other.abs().max()) for one, other in zip(found, expected, strict=True)]
    print(f"\nPCFG, difference from float64: log-likelihood {errors[0]:.1e}, gradients {np.max(errors[1:]):.1e}")
    return errors[0] < TOLERANCE and all(error < GRADIENT_TOLERANCE for error in errors[1:])


def pcfg_cost(batch: Batch, kernel: str, iterations: int) -> str:
    """Return the median time of an inside pass with its gradient, and on a GPU the most memory that it adds."""
    device, seconds = batch.root.device, []
    if on_gpu := device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        held = torch.cuda.memory_allocated(device)
    try:
        for _ in range(iterations):
            began = time.perf_counter()
            with_gradients(batch, kernel)[0].item()  # waits for the device
            seconds.append(time.perf_counter() - began)
    except torch.OutOfMemoryError:
        return "out of memory"
    memory = f", {(torch.cuda.max_memory_allocated(device) - held) / 2**30:.2f} GB" if on_gpu else ""
    return f"{1000 * np.median(seconds):.1f} ms{memory}"


def time_pcfg(device: torch.device, sizes: list[int], iterations: int) -> None:
    """Print the cost of the PCFG's tuned path and of its plain one, for 128 sentences of 2 to 30 words."""
    lengths = np.random.default_rng(0).integers(2, 31, 128)
    print("\n| PCFG, inside and gradient | Tuned | Plain |\n|---|---|---|")
    for size in sizes:
        batch = converted(random_batch(lengths, size, 2 * size, torch.float32), lambda table: table.to(device))
        tuned, plain = (pcfg_cost(batch, kernel, iterations) for kernel in ("triton", "reference"))
        print(f"| {size:,} nonterminals | {tuned} | {plain} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?", help="a folder for the Tanaka corpus; without it, a synthetic one")
    parser.add_argument("--device", default="cuda", type=torch.device)
    parser.add_argument("--edges", type=int, default=10**8, help="of the largest graph")
    parser.add_argument("--pairs", type=int, help="of the corpus")
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--nonterminals", type=int, nargs="+", default=[64, 512, 4096], help="of the PCFGs")
    args = parser.parse_args()
    if args.device.type == "cuda" and not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no GPU")
    if problem := triton_problem(args.device, CLUSTERS):
        sys.exit(problem)

    corpus = read_tanaka(args.corpus, args.pairs) if args.corpus else zipf_corpus(args.pairs or PAIRS)
    occurrences = find_occurrences(corpus, 10)
    graph, both = (build_graph(corpus, occurrences, side)[0] for side in ("target", "both"))
    print(torch.cuda.get_device_name(args.device) if args.device.type == "cuda" else "Triton's interpreter")
    print(f"{args.corpus or 'Synthetic corpus'}: {graph.counts.shape[0]:,} phrases, {len(graph.count):,} edges")

    # The benchmark may take all the host's memory. Asking how much is free would need psutil.
    triton = Backend(args.device, "triton", host_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    data_of = dict.fromkeys((EM, VB, PR, PitmanYor, AgreeDirection), graph)
    data_of |= {AgreeLanguage: both, BestLabels: Phrases(corpus.target, occurrences.target)}
    data_of[PhraseLabels] = slot_graph(corpus.target, occurrences.target)
    agreed = check_models(data_of, triton, args.iterations)
    time_em(graph, triton, args.iterations, args.edges)
    agreed &= check_pcfg(args.device, min(args.nonterminals))
    time_pcfg(args.device, args.nonterminals, args.iterations)
    if not agreed:
        sys.exit(f"a model differs from the reference by more than {TOLERANCE}, or a gradient by {GRADIENT_TOLERANCE}")


if __name__ == "__main__":
    main()
