"""The Triton program of `TritonKernel`: one tile of edges, for one restart.

Edges come sorted by the key that is being summed, so every program has the same work however skewed the graph
is. It sums each run of equal keys itself, and only the last edge of a run writes.
"""

import triton.language as tl

from induce.cluster.kernels.launching import unspecialised


@unspecialised
def tile(
    indices: tl.tensor,  # int32 [1 + slots, edges]: the phrase, and the row in each slot
    counts: tl.tensor,  # [edges]
    keys: tl.tensor,  # [edges]: the row of `indices` that this pass sums by
    destinations: tl.tensor,  # for each edge, its row of `sums`; -1 for a phrase that lies wholly in this tile
    factors: tl.tensor,  # [restarts, phrases, clusters]
    log_rows: tl.tensor,  # [restarts, rows, clusters]
    sums: tl.tensor,  # float64 [restarts, sum_rows, clusters]
    rounding: tl.tensor,  # [sum_rows]: see `rounding_constants`
    totals: tl.tensor,  # float64 [2, programs]: the sums of n log Z and of n H(q)
    labels: tl.tensor,  # int32 [restarts, edges]
    edges: tl.tensor,
    phrases: tl.tensor,
    rows: tl.tensor,
    sum_rows: tl.tensor,
    restarts: tl.tensor,
    clusters: tl.tensor,
    slots: tl.tensor,
    TILE: tl.constexpr,
    WIDTH: tl.constexpr,
    DESCRIBE: tl.constexpr,  # write labels and entropy, in place of sums
) -> None:
    """Compute the posteriors of one tile of edges for one restart, and sum them by key or write their labels."""
    # Every offset grows from this 64-bit number. Restarts of one tile run side by side, and share its cache lines.
    program = tl.program_id(0).to(tl.int64)
    restart = program % restarts
    place = tl.arange(0, TILE)
    cluster = tl.arange(0, WIDTH)[None, :]
    edge = program // restarts * TILE + place  # [TILE]
    real = edge < edges
    lane = cluster < clusters  # [1, WIDTH]: which columns are not padding
    edge = tl.minimum(edge, edges - 1)  # past the end, the last edge is repeated with a count of 0
    count = tl.load(counts + edge, mask=real, other=0.0)

    # log F + sum_i log G, as [TILE, WIDTH].
    own = factors + (restart * phrases + tl.load(indices + edge))[:, None] * clusters + cluster  # pointers into F
    joint = tl.log(tl.load(own, mask=lane, other=1.0))
    column = indices + edge
    for _ in range(slots):
        column += edges
        row = restart * rows + tl.load(column)
        joint += tl.load(log_rows + row[:, None] * clusters + cluster, mask=lane, other=0.0)
    joint = tl.where(lane, joint, -float("inf"))

    # Normalise it to q.
    peak = tl.max(joint, axis=1)
    posterior = tl.exp(joint - peak[:, None])
    normaliser = tl.sum(posterior, axis=1)
    posterior /= normaliser[:, None]
    log_z = peak + tl.log(normaliser)
    tl.store(totals + program, tl.sum((count * log_z).to(tl.float64)))

    if DESCRIBE:
        entropy = -tl.sum(posterior * tl.log(tl.maximum(posterior, 1e-37)), axis=1)
        tl.store(totals + tl.num_programs(0) + program, tl.sum((count * entropy).to(tl.float64)))
        tl.store(labels + restart * edges + edge, tl.argmax(joint, axis=1), mask=real)
    else:
        # One matrix product gives each edge the sum of n q over its run of equal keys.
        key = tl.load(keys + edge)
        same = (key[:, None] == key[None, :]).to(tl.float32)  # [TILE, TILE]
        summed = tl.dot(same, posterior * count[:, None], input_precision="ieee")  # [TILE, WIDTH]
        next_key = tl.load(keys + edge + 1, mask=(place < TILE - 1) & (edge < edges - 1), other=-1)
        last = real & (next_key != key)

        # A phrase that lies wholly in this tile overwrites its factors with its sums.
        destination = tl.load(destinations + edge)
        tl.store(own, summed, mask=(last & (destination < 0))[:, None] & lane)

        # Other tiles may add to the same row, so the sum is first pre-rounded with that row's constant.
        shared = last & (destination >= 0)
        large = tl.load(rounding + destination, mask=shared, other=1.0)[:, None]
        rounded = (summed.to(tl.float64) + large) - large
        target = sums + (restart * sum_rows + destination)[:, None] * clusters + cluster
        tl.atomic_add(target, rounded, mask=shared[:, None] & lane, sem="relaxed")
