"""Keeping float32 arithmetic in float32. A GPU may otherwise round the factors of a product to TF32's 10 bits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch


@contextmanager
def full_precision() -> Iterator[None]:
    """Keep matrix products and LSTMs from rounding, whatever the calling program allows. cuDNN's would by default."""
    backends: Any = torch.backends
    # From torch 2.9 each operation has a setting of its own, which the older and wider settings overwrite.
    operations = []
    if hasattr(backends.mkldnn, "matmul"):
        operations = [backends.cuda.matmul, backends.mkldnn.matmul, backends.cudnn.conv, backends.cudnn.rnn]
    own = [operation.fp32_precision for operation in operations]
    of_products, of_cudnn = "highest", True
    with suppress(RuntimeError):  # raised if an operation's setting differs from the wider one
        of_products = torch.get_float32_matmul_precision()
    with suppress(RuntimeError):
        of_cudnn = backends.cudnn.allow_tf32

    def apply(of_products: str, of_cudnn: bool, own: list[str]) -> None:
        torch.set_float32_matmul_precision(of_products)
        backends.cudnn.allow_tf32 = of_cudnn
        for operation, precision in zip(operations, own, strict=True):
            operation.fp32_precision = precision

    apply("highest", False, ["ieee"] * len(operations))
    try:
        yield
    finally:
        apply(of_products, of_cudnn, own)
