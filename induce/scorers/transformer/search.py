"""Beam search for a batch of sentences, and the scores of given translations."""

import math

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats, Ints
from induce.scorers.transformer.batch import COPY, END, PADDING, UNKNOWN
from induce.scorers.transformer.network import Network

_LONGEST_RATIO, _LONGEST_EXCESS = 2, 10  # a translation has at most ratio * source subwords + excess


@torch.inference_mode()
def beam_search(network: Network, sources: Ints, beam: int) -> list[list[list[int]]]:
    """Return `beam` translations or more of each padded sentence, as subwords. Each has as many COPY as its source."""
    source = torch.as_tensor(sources, device=network.device)
    finished: list[list[list[int]]] = [[] for _ in sources]

    # These have a row for each sentence that is still searched.
    sentences, encoded = torch.arange(len(source), device=source.device), network.encode(source)
    copies, longest = (source == COPY).sum(dim=1), (source != PADDING).sum(dim=1) * _LONGEST_RATIO + _LONGEST_EXCESS
    prefixes = source.new_full((len(source), 1, 1), END)  # [sentences, hypotheses, subwords]
    scores, past = torch.zeros(len(source), 1, device=source.device), None
    best_end = torch.full((len(source),), -math.inf, device=source.device)

    while len(sentences):
        decoded = network.decode(prefixes[..., -1].view(-1, 1), encoded, past)
        extended = scores[..., None] + network.logits(decoded.states).float().log_softmax(dim=2).view(*scores.shape, -1)
        _constrain(extended, prefixes, copies[sentences], longest[sentences])

        # A hypothesis ends if that is among the best extensions. The best of the others go on.
        width = min(beam, extended[0].numel())
        ends = extended[..., END]
        is_finished = (ends >= extended.flatten(1).topk(width).values[:, -1:]) & ends.isfinite()
        owners = sentences[is_finished.nonzero()[:, 0]].tolist()
        for sentence, prefix in zip(owners, prefixes[is_finished].tolist(), strict=True):
            finished[sentence].append(prefix[1:])
        best_end = torch.maximum(best_end, ends.masked_fill(~is_finished, -math.inf).amax(dim=1))
        extended[..., END] = -math.inf
        scores, chosen = extended.flatten(1).topk(width)
        parents, subwords = chosen // extended.shape[2], chosen % extended.shape[2]

        # A sentence is done when it has enough translations, and no hypothesis can beat the best of them.
        has_enough = torch.tensor([len(finished[each]) >= beam for each in sentences.tolist()], device=source.device)
        going = (~(has_enough & (scores[:, 0] < best_end)) & scores[:, 0].isfinite()).nonzero()[:, 0]
        rows = (going[:, None] * prefixes.shape[1] + parents[going]).flatten()
        past = [memory.select(rows) for memory in decoded.past]
        earlier = prefixes.flatten(0, 1)[rows].view(len(going), width, prefixes.shape[2])
        prefixes = torch.cat([earlier, subwords[going, :, None]], dim=2)
        encoded = encoded.select(going) if len(going) < len(sentences) else encoded
        sentences, scores, best_end = sentences[going], scores[going], best_end[going]
    return finished


def _constrain(extended: Tensor, prefixes: Tensor, copies: Tensor, longest: Tensor) -> None:
    """Bar the extensions, given as [sentences, hypotheses, subwords], that would lose a COPY, add one, or never end."""
    owed = copies[:, None] - (prefixes == COPY).sum(dim=2)
    must_finish = owed >= longest[:, None] - prefixes.shape[2]
    extended[..., [PADDING, UNKNOWN]] = -math.inf
    extended[..., COPY].masked_fill_(owed == 0, -math.inf)
    extended[..., END].masked_fill_((owed > 0) | (prefixes.shape[2] == 1), -math.inf)
    extended[..., COPY + 1 :].masked_fill_(must_finish[..., None], -math.inf)


@torch.inference_mode()
def forced(network: Network, source: Ints, targets: Ints) -> tuple[Floats, Floats]:
    """Return the log-probability of each padded translation of one sentence, and its word alignment.

    That is [translations, target positions, source positions]: the probability of each link.
    """
    target = torch.as_tensor(targets, device=network.device)
    decoded, is_subword = network(torch.as_tensor(source, device=network.device), target), target != PADDING
    logs = network.logits(decoded.states[is_subword]).log_softmax(dim=1)
    of_subwords = logs.gather(1, network.predictable(target[is_subword])[:, None])[:, 0]
    totals = np.bincount(is_subword.nonzero()[:, 0].cpu().numpy(), of_subwords.cpu().numpy())
    return totals, decoded.alignment.softmax(dim=2).cpu().numpy()
