"""The CPU time of an iteration on Tanaka at K=25 and one thread, against another checkout of induce.

    python benchmarks/iterations.py TANAKA_DIR --peer CHECKOUT [--models em pr]

Each checkout fits in a process of its own. They take turns on one core, a few iterations at a time, so that both meet
the same load. Needs Linux.
"""

import argparse
import importlib
import os
import pkgutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

CLUSTERS = 25
TURN = 5  # iterations. The first of a turn finds the processor's caches cold, and the median leaves it out
MODELS = {
    "em": "induce.cluster.em.EM",
    "vb": "induce.cluster.vb.VB",
    "pr": "induce.cluster.pr.PR",
    "agree_direction": "induce.cluster.agreement.AgreeDirection",
    "phrase_labels": "induce.cluster.phrase_labels.PhraseLabels",
}


def graph_for(name: str, folder: str) -> object:
    """Build a model's graph with the benchmarks of the checkout that is on the path, whose modules may differ."""
    parts = importlib.import_module("gpu_fits" if Path("gpu_fits.py").exists() else "gpu")
    corpus = importlib.import_module("gpu").read_tanaka(folder, None)
    occurrences = parts.find_occurrences(corpus, 10)
    if name == "phrase_labels":
        return parts.slot_graph(corpus.target, occurrences.target)
    return parts.build_graph(corpus, occurrences)[0]


def serve(name: str, folder: str) -> None:
    """For each line of input, take a turn, and print the objective and the CPU seconds of each iteration."""
    from induce.cluster.backend import Backend

    graph, backend = graph_for(name, folder), Backend.choose("cpu")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with backend.repeatable():
        model = pkgutil.resolve_name(MODELS[name])(graph, CLUSTERS, [(1, 0)], backend)
        print(flush=True)
        for _ in sys.stdin:
            seconds = []
            for _ in range(TURN):
                began = time.process_time()
                model.step()
                seconds.append(time.process_time() - began)
            print(model.snapshot().objective[0], *seconds, flush=True)


def compare(name: str, folder: Path, peer: Path, iterations: int) -> None:
    """Print a row with both median times, and both final objectives."""
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({__file__!r})['serve']({name!r}, {str(folder)!r})"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    fits = [
        subprocess.Popen(command, cwd=checkout / "benchmarks", env=os.environ | {"PYTHONPATH": str(checkout)}, **pipes)
        for checkout in (Path(__file__).resolve().parents[1], peer.resolve())
    ]
    for fit in fits:
        fit.stdout.readline()  # it is ready
    results = [[], []]
    for _ in range(iterations // TURN):
        for fit, own in zip(fits, results, strict=True):
            print(file=fit.stdin, flush=True)
            own.append([float(figure) for figure in fit.stdout.readline().split()])
    for fit in fits:
        fit.communicate()
    ours, theirs = (1000 * statistics.median(seconds for turn in own for seconds in turn[1:]) for own in results)
    objectives = " | ".join(f"{own[-1][0]:.6f}" for own in results)
    print(f"| {name} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} | {objectives} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--iterations", type=int, default=50)
    args = parser.parse_args()
    print("| Model | ms | Peer's ms | Times as fast | Objective | Peer's |\n|---|---|---|---|---|---|")
    for name in args.models:
        compare(name, args.corpus.resolve(), args.peer, args.iterations)


if __name__ == "__main__":
    main()
