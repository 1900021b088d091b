"""The Triton program of `TritonKernel`: one tile of edges, for one restart.

Edges come sorted by the key that is being summed, so every program has the same work however skewed the graph
is. It sums each run of equal keys itself, and only the last edge of a run writes.
"""

import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def tile(
    indices: tl.tensor,  # int32 [1 + SLOTS, edges]: the phrase, and the row in each slot
    counts: tl.tensor,
    keys: tl.tensor,
    destinations: tl.tensor,  # for each edge, its row of `sums`; -1 for a phrase that this tile has whole
    factors: tl.tensor,  # [restarts, phrases, clusters]
    log_rows: tl.tensor,  # [restarts, rows, clusters]
    sums: tl.tensor,  # float64 [restarts, sum_rows, clusters]
    grain: tl.tensor,
    totals: tl.tensor,  # float64 [2, programs]: the sums of n log Z and of n H(q)
    labels: tl.tensor,
    edges: tl.tensor,
    phrases: tl.tensor,
    rows: tl.tensor,
    sum_rows: tl.tensor,
    restarts: tl.tensor,
    clusters: tl.tensor,
    SLOTS: tl.constexpr,
    TILE: tl.constexpr,
    WIDTH: tl.constexpr,
    DESCRIBE: tl.constexpr,
) -> None:
    # Every offset grows from this 64-bit number. Restarts of one tile run side by side, and share its cache lines.
    program = tl.program_id(0).to(tl.int64)
    restart, place, cluster = program % restarts, tl.arange(0, TILE), tl.arange(0, WIDTH)[None, :]
    edge = program // restarts * TILE + place
    real, lane = edge < edges, cluster < clusters
    edge = tl.minimum(edge, edges - 1)  # past the end, the last edge is repeated with a count of 0
    count = tl.load(counts + edge, mask=real, other=0.0)
    own = factors + (restart * phrases + tl.load(indices + edge))[:, None] * clusters + cluster
    joint, column = tl.log(tl.load(own, mask=lane, other=1.0)), indices + edge
    for _ in tl.static_range(SLOTS):
        column += edges
        joint += tl.load(log_rows + (restart * rows + tl.load(column))[:, None] * clusters + cluster, lane, 0.0)
    joint = tl.where(lane, joint, -float("inf"))
    peak = tl.max(joint, axis=1)
    posterior = tl.exp(joint - peak[:, None])
    normaliser = tl.sum(posterior, axis=1)
    posterior /= normaliser[:, None]
    tl.store(totals + program, tl.sum((count * (peak + tl.log(normaliser))).to(tl.float64)))
    if DESCRIBE:
        entropy = -tl.sum(posterior * tl.log(tl.maximum(posterior, 1e-37)), axis=1)
        tl.store(totals + tl.num_programs(0) + program, tl.sum((count * entropy).to(tl.float64)))
        tl.store(labels + restart * edges + edge, tl.argmax(joint, axis=1), mask=real)
    else:
        key = tl.load(keys + edge)
        same = (key[:, None] == key[None, :]).to(tl.float32)
        summed = tl.dot(same, posterior * count[:, None], input_precision="ieee")
        last = real & (tl.load(keys + edge + 1, mask=(place < TILE - 1) & (edge < edges - 1), other=-1) != key)
        destination = tl.load(destinations + edge)
        tl.store(own, summed, mask=(last & (destination < 0))[:, None] & lane)
        shared = last & (destination >= 0)
        large = tl.load(grain + destination, mask=shared, other=1.0)[:, None]
        target = sums + (restart * sum_rows + destination)[:, None] * clusters + cluster
        tl.atomic_add(target, (summed.to(tl.float64) + large) - large, mask=shared[:, None] & lane, sem="relaxed")
