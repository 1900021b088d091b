import numpy as np
import pytest
import torch

from induce.scorers.rerank import bags
from induce.scorers.rerank.bags import BagModel, Bags


def test_fitting_equals_adam_on_the_cross_entropy_by_autograd():
    draw, size, keys = np.random.default_rng(0), 64, 9
    source, target = (Bags(size, np.arange(size).repeat(3), draw.integers(keys, size=3 * size)) for _ in range(2))
    model = BagModel.fit(source, target, seed=1)

    given, held = torch.zeros(size, keys), torch.zeros(size, keys + 1)
    given[source.bag, source.keys] = held[target.bag, target.keys] = 1
    draw = np.random.default_rng(1)
    starts = [*(draw.normal(0, 0.05, (rows, bags._RANK)) for rows in (keys, keys + 1)), model.priors]
    inputs, outputs, biases = tables = [torch.tensor(start).float().requires_grad_() for start in starts]
    optimiser = torch.optim.Adam(tables)
    batches = np.concatenate([draw.permutation(size) for _ in range(bags._EPOCHS)]).reshape(-1, 32)
    for step, rows in enumerate(batches):
        optimiser.zero_grad()
        logits = given[rows] @ inputs @ outputs.T + biases
        torch.nn.functional.binary_cross_entropy_with_logits(logits, held[rows], reduction="sum").backward()
        optimiser.param_groups[0]["lr"] = bags._RATE * (1 - step / len(batches))
        optimiser.step()
    for fitted, plain in zip((model.input_vectors, model.output_vectors, model.biases), tables, strict=True):
        assert fitted == pytest.approx(plain.detach().numpy(), rel=1e-3, abs=1e-4)  # they are stored as float16
