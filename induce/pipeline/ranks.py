"""Which of torchrun's processes this is. It needs no torch, so a command can ask before it imports that."""

import os


def is_helper() -> bool:
    """Return whether torchrun started this process, and not as the first, which alone writes the run folder."""
    return "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0"
