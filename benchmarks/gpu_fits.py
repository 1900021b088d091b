"""The part of gpu.py that checks and times the clustering models."""

import os
from dataclasses import replace

import numpy as np
import torch
from gpu_report import Report, seconds_of
from plain_em import CLUSTERS, seconds_an_iteration

from induce.cluster.agreement import AgreeDirection, AgreeLanguage
from induce.cluster.annotating import Annotating, uncached
from induce.cluster.backend import HOST, Backend
from induce.cluster.best_labels import BestLabels
from induce.cluster.em import EM
from induce.cluster.fit import fit, timed_step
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


class UnmergedEM(EM):
    """EM that fits every edge. The copies in an enlarged graph have equal rows, which would otherwise be merged."""

    equivalence = None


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


def check_models(report: Report, data_of: dict[type, Graph | Phrases], triton: Backend, iterations: int) -> None:
    """Fit each model with the Triton kernel and with the float64 reference."""
    exact = replace(triton, kernel_name="reference", dtype=torch.float64)
    report.table("Model", "Difference from float64", "ms an iteration")
    for model, data in data_of.items():
        found, expected = (fit(model, data, backend, CLUSTERS, iterations) for backend in (triton, exact))
        error, name = abs(found.last.log_likelihood[0] / expected.last.log_likelihood[0] - 1), model.__name__
        report.row(name, report.checked(name, error, TOLERANCE), f"{1000 * found.seconds_per_iteration:.2f}")


def copy_bandwidth(device: torch.device) -> float:
    """Return the bytes a second that the device reads and writes when it copies a table much larger than its cache."""
    source = torch.ones(2**27 if device.type == "cuda" else 2**20, device=device)
    target = torch.empty_like(source)
    return 2 * source.nbytes * 10 / seconds_of(lambda: [target.copy_(source) for _ in range(10)], device, 5)


def least_bytes(model: EM) -> int:
    """Return the traffic that no iteration can avoid: each edge is read once, and each table read and written once."""
    edges = len(model.edges.count) * 4 * (2 + len(model.slots))  # a count, a phrase and a row for each slot
    return edges + 2 * (model.phrase_sums.nbytes + model.row_sums.nbytes)


def time_em(report: Report, graph: Graph, triton: Backend, iterations: int, edges: int) -> None:
    """Compare EM with plain torch and with the device's bandwidth, and see how it scales."""
    bandwidth = copy_bandwidth(triton.device)
    report.table("Measure", "Result")
    report.row("Bandwidth of a copy", f"{bandwidth / 1e9:,.0f} GB/s")

    def timed(model: EM, kind: str) -> float:
        seconds = float(np.median([timed_step(model, triton) for _ in range(iterations)]))
        speed = f"{1000 * seconds:.2f} ms an iteration, {least_bytes(model) / seconds / bandwidth:.1%} of the bandwidth"
        streamed = ", streamed from the host" if model.backend.block_edges else ""
        report.row(f"EM on {len(model.edges.count):,} edges, {kind}", speed + streamed)
        return seconds

    merged = timed(EM(graph, CLUSTERS, [(1, 0)], triton), "after merging equal rows")
    whole = timed(UnmergedEM(graph, CLUSTERS, [(1, 0)], triton), "the whole graph")
    plain = seconds_an_iteration(graph, triton.device)
    report.row("Against plain torch", f"{plain / whole:.1f} times as fast, and {plain / merged:.1f} with merging")
    many = fit(EM, graph, triton, CLUSTERS, iterations, 16).seconds_per_iteration
    report.row("16 restarts", f"{many / merged:.1f} times the time of one")
    timed(UnmergedEM(enlarged(graph, edges), CLUSTERS, [(1, 0)], triton), "enlarged")


def measure_fits(report: Report, corpus: ParallelCorpus, device: torch.device, iterations: int, edges: int) -> None:
    """Check and time every model of a graph, on the corpus's own."""
    occurrences = find_occurrences(corpus, 10)
    graph, both = (build_graph(corpus, occurrences, side)[0] for side in ("target", "both"))
    report.line(f"The graph has {graph.counts.shape[0]:,} phrases and {len(graph.count):,} edges.")

    # The benchmark may take all the host's memory. Asking how much is free would need psutil.
    triton = Backend(device, "triton", host_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    data_of = dict.fromkeys((EM, VB, PR, PitmanYor, AgreeDirection), graph)
    data_of |= {AgreeLanguage: both, BestLabels: Phrases(corpus.target, occurrences.target)}
    data_of[PhraseLabels] = slot_graph(corpus.target, occurrences.target)
    check_models(report, data_of, triton, iterations)
    time_em(report, graph, triton, iterations, edges)
