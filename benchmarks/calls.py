"""The torch calls and host syncs of one iteration on a GPU at K=25, counted on the tests' mock of one.

    python -m benchmarks.calls

It needs no GPU. Triton's interpreter is slow, so the data are tiny: only the counts of the HMM and of the PCFG
depend on their size. Views count as calls, though they launch nothing.
"""

import os

os.environ["TRITON_INTERPRET"] = "1"  # read when Triton is imported

import numpy as np
import torch

from benchmarks.random_pcfg import converted, random_batch
from induce.cluster.backend import Backend
from induce.cluster.em import EM
from induce.cluster.hmm import Hmm
from induce.cluster.pcfg import inside
from induce.cluster.pr import PR
from induce.corpus.text.text import Text
from tests.cluster.fake_gpu import GPU, fake_gpu
from tests.cluster.graphs import random_graph

CLUSTERS = 25


def main() -> None:
    generator = np.random.default_rng(0)
    text = Text.of([f"w{word}" for word in generator.integers(200, size=length)] for length in range(1, 101))
    graph = random_graph(120, 6, 9)  # with large nodes and small ones
    cases = {"em": (EM, graph, 1), "pr": (PR, graph, 1), "pr, 4 restarts": (PR, graph, 4)}
    cases["HMM, lengths 1 to 100"] = Hmm, text, 1
    print("| Model | Calls | Syncs |\n|---|---|---|")
    for name, (start, data, restarts) in cases.items():
        with fake_gpu() as gpu:
            model = start(data, CLUSTERS, [(1, restart) for restart in range(restarts)], Backend(GPU, "triton"))
            gpu.calls = gpu.syncs = 0
            model.step()
        print(f"| {name} | {gpu.calls:,} | {gpu.syncs} |", flush=True)
    for longest in (20, 30):
        batch = random_batch(range(2, longest + 1), CLUSTERS, 2 * CLUSTERS, torch.float32)
        with fake_gpu() as gpu:
            batch = converted(batch, lambda table: table.to(GPU))
            gpu.calls = gpu.syncs = 0
            inside.log_likelihood(batch, "triton")  # finds the gradients too
        print(f"| PCFG's inside and outside, lengths 2 to {longest} | {gpu.calls:,} | {gpu.syncs} |")


if __name__ == "__main__":
    main()
