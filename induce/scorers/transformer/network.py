"""The Transformer (Vaswani and others, 2017), with layer normalisation first and one embedding for all three uses.

Three additions help it learn from few pairs:

- One head of attention is trained to be the word alignment (Garg and others, 2019).
- The embedding of the source word that it points to goes straight to the output (Nguyen and Chiang, 2018).
- Self-attention has a linear bias towards near words (Press and others, 2022).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from induce.arrays import Arrays
from induce.scorers.transformer.batch import END, UNKNOWN

_SLOPES = 1.0, 0.5, 0.125, 0.0  # for each head, how much self-attention's scores fall with each position of distance
_HEADS = len(_SLOPES)
_LEXICAL_WEIGHT = 0.5  # of the aligned source embedding, beside the decoder's state
_FEED_FORWARD = 2  # its width, as a multiple of the model's


class Dropout(nn.Module):
    """Dropout. A CPU's masks are random slices of one long mask, since drawing each anew doubles a step's time."""

    def redraw(self, rate: float, size: int, device: torch.device, dtype: torch.dtype) -> None:
        """Set the rate, and on a CPU draw the long mask, for tensors of up to `size` entries."""
        self._rate = rate
        if device.type == "cpu":
            self._mask = ((torch.rand(2 * size) >= rate) / (1 - rate)).to(dtype)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        if not values.is_cpu:
            return functional.dropout(values, self._rate)
        start = int(torch.randint(len(self._mask) - values.numel(), ()))
        return values * self._mask[start : start + values.numel()].view_as(values)


class Memory(NamedTuple):
    """The keys and values that an attention layer reads, each as [sequences, heads, positions, head width]."""

    keys: Tensor
    values: Tensor

    def select(self, sequences: Tensor) -> "Memory":
        return Memory(self.keys[sequences], self.values[sequences])


class Attention(nn.Module):
    """Multi-head attention. On a CPU, torch's fused one takes several times as long for short sentences in bfloat16."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(width, width, bias=False) for _ in range(4))

    def memory(self, states: Tensor) -> Memory:
        return Memory(_by_head(self.key(states)), _by_head(self.value(states)))

    def forward(self, states: Tensor, memory: Memory, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the attended values, and the first head's scores as [sequences, positions, attended positions]."""
        scores = torch.add(mask, _by_head(self.query(states)) @ memory.keys.mT, alpha=memory.keys.shape[3] ** -0.5)
        attended = scores.softmax(dim=3) @ memory.values
        return self.output(attended.transpose(1, 2).flatten(2)), scores[:, 0]


def _by_head(states: Tensor) -> Tensor:
    return torch.unflatten(states, 2, (_HEADS, -1)).transpose(1, 2).contiguous()


def _feed_forward(width: int) -> nn.Module:
    hidden = _FEED_FORWARD * width
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))


class EncoderLayer(nn.Module):
    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width)
        self.feed_forward, self.dropout = _feed_forward(width), dropout

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        normed = self.norm(states)
        states = states + self.dropout(self.attention(normed, self.attention.memory(normed), mask)[0])
        return torch.add(states, self.dropout(self.feed_forward(states)))


class DecoderLayer(nn.Module):
    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.norm, self.attention = nn.LayerNorm(width), Attention(width)
        self.source_norm, self.source_attention = nn.LayerNorm(width), Attention(width)
        self.feed_forward, self.dropout = _feed_forward(width), dropout

    def forward(
        self, states: Tensor, past: Memory | None, mask: Tensor, source: Memory, source_mask: Tensor
    ) -> tuple[Tensor, Memory, Tensor]:
        """Return the new states, the memory of all target positions so far, and the first head's source scores."""
        normed = self.norm(states)
        own = self.attention.memory(normed)
        if past:
            own = Memory(*(torch.cat(pair, dim=2) for pair in zip(past, own, strict=True)))
        states = states + self.dropout(self.attention(normed, own, mask)[0])

        # All the translations of a sentence read one copy of its memory.
        by_sentence = self.source_norm(states).view(len(source.keys), -1, states.shape[2])
        attended, scores = self.source_attention(by_sentence, source, source_mask)
        states = states + self.dropout(attended.view_as(states))
        return states + self.dropout(self.feed_forward(states)), own, scores.reshape(*states.shape[:2], -1)


@dataclass(frozen=True)
class Encoded:
    """Source sentences as the decoder reads them."""

    memories: list[Memory]  # one for each layer
    sentences: Tensor  # [rows, positions]: which sentence of its row each position is in
    embeddings: Tensor  # [rows, positions, width], with no context and no position

    def select(self, rows: Tensor) -> "Encoded":
        return Encoded([memory.select(rows) for memory in self.memories], self.sentences[rows], self.embeddings[rows])


class Decoded(NamedTuple):
    states: Tensor  # [translations, positions, width]
    alignment: Tensor  # [translations, positions, source positions]: scores of the source of each next subword
    past: list[Memory]


class Network(nn.Module):
    """An encoder and a decoder with `layers` layers each, over one vocabulary. It predicts the first `outputs` ids."""

    def __init__(self, vocabulary: int, outputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.outputs = outputs
        self.embedding, self.dropout = nn.Embedding(vocabulary, width), Dropout()
        self.encoder = nn.ModuleList(EncoderLayer(width, self.dropout) for _ in range(layers))
        self.decoder = nn.ModuleList(DecoderLayer(width, self.dropout) for _ in range(layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)

    @classmethod
    def of(cls, weights: Arrays, outputs: int) -> "Network":
        """Return the network that has the given weights, ready to translate."""
        layers = len({name.split(".")[1] for name in weights if name.startswith("encoder.")})
        vocabulary, width = weights["embedding.weight"].shape
        with torch.random.fork_rng([]):
            network = cls(vocabulary, outputs, width, layers)
        network.load_state_dict({name: torch.tensor(table) for name, table in weights.items()})
        return network.eval()

    def encode(self, source: Tensor) -> Encoded:
        """Read source subwords as [rows, positions]. A row has one sentence or several, each followed by END."""
        sentences, positions = _layout(_shifted(source))
        embeddings = self._embedded(source)
        states = self._with_positions(embeddings, positions)
        mask = _mask(sentences[:, :, None] != sentences[:, None], states) + _distance_bias(positions, positions, states)
        for layer in self.encoder:
            states = layer(states, mask)
        states = self.encoder_norm(states)
        memories = [cast(DecoderLayer, layer).source_attention.memory(states) for layer in self.decoder]
        return Encoded(memories, sentences, self.dropout(embeddings))

    def decode(self, previous: Tensor, source: Encoded, past: list[Memory] | None = None) -> Decoded:
        """Read target subwords as [rows, positions], where END starts each sentence. Or read one more after `past`.

        Each row of the source has the same number of consecutive rows here.
        """
        if past:
            attended = torch.arange(past[0].keys.shape[2] + 1, device=previous.device)[None]
            sentences, positions = torch.ones_like(previous), attended[:, -1:]
        else:
            sentences, positions = _layout(previous)
            attended = positions
        states = self._with_positions(self._embedded(previous), positions)
        is_hidden = (sentences[:, :, None] != sentences[:, None]) | (positions[:, :, None] < attended[:, None])
        mask = _mask(is_hidden, states) + _distance_bias(positions, attended, states)
        source_mask = _mask(sentences.view(len(source.sentences), -1, 1) != source.sentences[:, None], states)
        memories, scores = [], []
        for number, layer in enumerate(self.decoder):
            states, own, by_source = layer(states, past and past[number], mask, source.memories[number], source_mask)
            memories.append(own)
            scores.append(by_source)
        alignment = scores[len(scores) // 2]
        aligned = alignment.softmax(dim=2).view(len(source.sentences), -1, alignment.shape[2]) @ source.embeddings
        return Decoded(
            self.decoder_norm(states).add(aligned.view_as(states), alpha=_LEXICAL_WEIGHT), alignment, memories
        )

    def forward(self, source: Tensor, target: Tensor) -> Decoded:
        """Return the states that predict each subword of whole translations."""
        return self.decode(_shifted(target), self.encode(source))

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.embedding.weight[: self.outputs])

    def predictable(self, subwords: Tensor) -> Tensor:
        """Return target subwords with UNKNOWN in place of those that have no output."""
        return subwords.masked_fill(subwords >= self.outputs, UNKNOWN)

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def _embedded(self, subwords: Tensor) -> Tensor:
        """Return embeddings in autocast's precision, which the layers then keep."""
        embeddings: Tensor = self.embedding(subwords) * math.sqrt(self.embedding.embedding_dim)
        kind = subwords.device.type
        return embeddings.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else embeddings

    def _with_positions(self, embeddings: Tensor, positions: Tensor) -> Tensor:
        frequencies = 10_000 ** -torch.linspace(0, 1, embeddings.shape[2] // 2, device=positions.device)
        angles = positions[..., None] * frequencies
        return self.dropout.forward(embeddings + torch.cat([angles.sin(), angles.cos()], dim=2).to(embeddings.dtype))


def _shifted(subwords: Tensor) -> Tensor:
    """Return the subword before each, where END comes before a row's first."""
    return functional.pad(subwords, (1, -1), value=END)


def _layout(previous: Tensor) -> tuple[Tensor, Tensor]:
    """Return which sentence of its row each position is in, from 1, and its place in that. Padding is one more."""
    starts, columns = previous == END, torch.arange(previous.shape[1], device=previous.device)
    return starts.cumsum(dim=1), columns - (columns * starts).cummax(dim=1).values


def _distance_bias(positions: Tensor, attended: Tensor, like: Tensor) -> Tensor:
    """Return what to add to the scores of self-attention, as [rows, heads, positions, attended positions]."""
    distances = (positions[:, None, :, None] - attended[:, None, None]).abs().to(like.dtype)
    return torch.cat([distances * -slope for slope in _SLOPES], dim=1)


def _mask(is_hidden: Tensor, like: Tensor) -> Tensor:
    """Return what to add to the scores of all heads. It is finite, since padding may have nothing to attend to."""
    return is_hidden[:, None].to(like.dtype) * -1e4
