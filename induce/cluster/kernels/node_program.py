"""The Triton program of `TritonProjection`: all the rounds of `projection.project`, for one node and one restart.

The letters are those of `projection.py`. A program walks its node's edges a tile at a time, and keeps the ceilings v
in registers. Its threads share the edges' values in memory, so barriers separate reads from writes.
"""

import triton
import triton.language as tl

from induce.cluster.kernels import projection
from induce.cluster.kernels.launching import unspecialised

_TOLERANCE = tl.constexpr(projection.TOLERANCE)
_NEWTON_STEPS = tl.constexpr(projection.NEWTON_STEPS)
_NEWTON_TOLERANCE = tl.constexpr(projection.NEWTON_TOLERANCE)
_PADDING = tl.constexpr(projection.PADDING)


@triton.jit  # type: ignore[untyped-decorator]
def _edges_from(first: tl.tensor, end: tl.tensor, TILE: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """Return a tile's edge indices and their mask. Past the end the last edge repeats, which changes no maximum."""
    edge = first + tl.arange(0, TILE)
    return tl.minimum(edge, end - 1), edge < end


@triton.jit  # type: ignore[untyped-decorator]
def _raised(
    log_p: tl.tensor, lookaheads: tl.tensor, edge: tl.tensor, clusters: tl.tensor, WIDTH: tl.constexpr
) -> tl.tensor:
    """Return the shifted log-probabilities x + u, as float64 [TILE, WIDTH]."""
    cluster = tl.arange(0, WIDTH)[None, :]
    x = tl.load(log_p + edge[:, None] * clusters + cluster, mask=cluster < clusters, other=_PADDING)
    return x.to(tl.float64) + tl.load(lookaheads + edge)[:, None]


@triton.jit  # type: ignore[untyped-decorator]
def _ceilings(
    log_p: tl.tensor,
    lookaheads: tl.tensor,
    counts: tl.tensor,
    start: tl.tensor,
    end: tl.tensor,
    sigma: tl.tensor,
    level: tl.tensor,
    clusters: tl.tensor,
    TILE: tl.constexpr,
    WIDTH: tl.constexpr,
) -> tl.tensor:
    """Return the ceilings v, [WIDTH], that cut sigma off the node's edges, by Newton's method from `level`."""
    # v is at least the level at which one edge alone has sigma cut off.
    floors = tl.full((TILE, WIDTH), -float("inf"), tl.float64)
    for first in range(start, end, TILE):
        edge, real = _edges_from(first, end, TILE)
        lowered = _raised(log_p, lookaheads, edge, clusters, WIDTH) - (sigma / tl.load(counts + edge))[:, None]
        floors = tl.maximum(floors, lowered)
    floor = tl.max(floors, axis=0)

    level = tl.maximum(level, floor)
    steps_left = tl.full((), _NEWTON_STEPS, tl.int32)
    while steps_left > 0:
        cuts = tl.zeros((TILE, WIDTH), tl.float64)  # lambda
        slopes = tl.zeros((TILE, WIDTH), tl.float64)
        for first in range(start, end, TILE):
            edge, real = _edges_from(first, end, TILE)
            above = _raised(log_p, lookaheads, edge, clusters, WIDTH) - level[None, :]
            counted = tl.where(above >= 0, tl.load(counts + edge, mask=real, other=0.0)[:, None], 0.0)
            cuts += counted * above
            slopes += counted
        slope = tl.sum(slopes, axis=0)
        newton = (tl.sum(cuts, axis=0) - sigma) / tl.where(slope > 0, slope, 1.0)
        step = tl.where(slope > 0, tl.maximum(newton, floor - level), floor - level)
        level += step
        steps_left = tl.where(tl.max(tl.abs(step), axis=0) < _NEWTON_TOLERANCE, 0, steps_left - 1)
    return level


@unspecialised
def project_node(
    listed: tl.tensor,  # the nodes of this launch
    offsets: tl.tensor,  # [nodes + 1]
    counts: tl.tensor,  # float64 [edges]
    occurrences: tl.tensor,  # float64 [nodes]: the sum of each one's counts. Summing them here would spill registers
    penalty: tl.tensor,  # float64 [1]: sigma, which as a plain argument would be float32
    log_p: tl.tensor,  # [restarts, edges, clusters]
    log_q: tl.tensor,  # the same
    shifts: tl.tensor,  # float64 [restarts, edges]: u
    lookaheads: tl.tensor,  # the same: u at Nesterov's look-ahead point. It starts as a copy
    excesses: tl.tensor,  # the same: scratch space for the logarithm of each q's sum
    edges: tl.tensor,
    restarts: tl.tensor,
    clusters: tl.tensor,
    rounds: tl.tensor,
    TILE: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    """Project one node's log p to log q for one restart, and update its shifts u."""
    program = tl.program_id(0).to(tl.int64)
    node = tl.load(listed + program // restarts)
    start, end = tl.load(offsets + node), tl.load(offsets + node + 1)
    sigma = tl.load(penalty)
    before = program % restarts * edges  # the edges of earlier restarts
    log_p += before * clusters
    log_q += before * clusters
    shifts += before
    lookaheads += before
    excesses += before

    ceilings = tl.full((WIDTH,), -float("inf"), tl.float64)
    age = tl.zeros((), tl.float64)  # rounds since the momentum was last dropped
    rounds_left = rounds
    while rounds_left > 0:
        # 1. Set the ceilings v.
        ceilings = _ceilings(log_p, lookaheads, counts, start, end, sigma, ceilings, clusters, TILE, WIDTH)

        # 2. Find the change in u that makes each q sum to 1.
        lows = tl.full((TILE,), float("inf"), tl.float64)
        highs = tl.full((TILE,), -float("inf"), tl.float64)
        overshoots = tl.zeros((TILE,), tl.float64)
        for first in range(start, end, TILE):
            edge, real = _edges_from(first, end, TILE)
            capped = tl.minimum(_raised(log_p, lookaheads, edge, clusters, WIDTH), ceilings[None, :])
            peak = tl.max(capped, axis=1)
            mass = tl.sum(tl.exp((capped - peak[:, None]).to(tl.float32)), axis=1)
            excess = peak + tl.log(mass).to(tl.float64)
            tl.store(excesses + edge, excess, mask=real)
            count = tl.load(counts + edge, mask=real, other=0.0)
            lows = tl.minimum(lows, excess)
            highs = tl.maximum(highs, excess)
            overshoots += count * excess * (tl.load(lookaheads + edge) - excess - tl.load(shifts + edge))
        allowed = _TOLERANCE * tl.load(occurrences + node) / sigma
        rounds_left = tl.where(tl.max(highs, axis=0) - tl.min(lows, axis=0) <= allowed, 0, rounds_left - 1)
        tl.debug_barrier()

        # Make that change. The next look-ahead point has no momentum if u has just moved against the gradient.
        age = tl.where(tl.sum(overshoots, axis=0) <= 0, age, 0.0)
        for first in range(start, end, TILE):
            edge, real = _edges_from(first, end, TILE)
            lookahead = tl.load(lookaheads + edge)
            shift = lookahead - tl.load(excesses + edge)
            ahead = shift + age / (age + 3) * (shift - tl.load(shifts + edge))
            tl.debug_barrier()
            tl.store(shifts + edge, shift, mask=real)
            tl.store(lookaheads + edge, tl.where(rounds_left > 0, ahead, lookahead), mask=real)
        age += 1
        tl.debug_barrier()

    # log q = min(x + u, v), normalised.
    cluster = tl.arange(0, WIDTH)[None, :]
    for first in range(start, end, TILE):
        edge, real = _edges_from(first, end, TILE)
        capped = tl.minimum(_raised(log_p, lookaheads, edge, clusters, WIDTH), ceilings[None, :])
        normalised = (capped - tl.load(excesses + edge)[:, None]).to(tl.float32)
        tl.store(log_q + edge[:, None] * clusters + cluster, normalised, mask=real[:, None] & (cluster < clusters))
