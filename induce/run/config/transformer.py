"""The keys of the Transformer, and of its synthetic pairs. docs/transformer.md explains them."""

from dataclasses import dataclass

from induce.errors import InputError
from induce.run.config.checks import require_choice, require_range

AUGMENTATIONS = ("none", "categories", "hiero", "random")


@dataclass
class TransformerConfig:
    width: int = 128
    layers: int = 3
    merges: int | None = None
    dropout: float = 0.1
    word_dropout: float = 0.2
    label_smoothing: float = 0.1
    learning_rate: float = 0.005
    batch_size: int | None = None
    precision: str = "auto"
    average: int = 4
    patience: int = 10
    max_checkpoints: int = 200
    synthetic: float = 1.0
    beam: int = 5

    def check(self) -> None:
        require_range("transformer.width", self.width, 8, 4096)
        if self.width % 8:
            raise InputError(f"transformer.width={self.width} must be a multiple of 8")
        require_range("transformer.layers", self.layers, 1, 48)
        require_range("transformer.merges", self.merges, 1, 10**6)
        require_range("transformer.dropout", self.dropout, 0, 0.9)
        require_range("transformer.word_dropout", self.word_dropout, 0, 0.9)
        require_range("transformer.label_smoothing", self.label_smoothing, 0, 0.9)
        require_range("transformer.learning_rate", self.learning_rate, 1e-6, 1)
        require_range("transformer.batch_size", self.batch_size, 16, 10**6)
        require_choice("transformer.precision", self.precision, ("auto", "bf16", "fp32"))
        require_range("transformer.average", self.average, 1, 100)
        require_range("transformer.patience", self.patience, 1)
        require_range("transformer.max_checkpoints", self.max_checkpoints, 1, 10**6)
        require_range("transformer.synthetic", self.synthetic, 0, 100)
        require_range("transformer.beam", self.beam, 1, 100)
