"""Loading a pretrained encoder safely. A stored run names its encoder, so no file of the encoder may run code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from induce.errors import InputError

EXAMPLE = "google-bert/bert-base-multilingual-cased"


def folder_of(name: str) -> Path:
    """Return the encoder's local folder, downloading it first if `name` is on the Hugging Face hub."""
    try:
        import transformers  # noqa: F401
    except ImportError:
        raise InputError("graph.encoder needs transformers. Install it: pip install 'induce[encoder]'") from None
    folder = Path(name).expanduser()
    with quiet_transformers():
        return folder.resolve() if folder.is_dir() else _download(name)


def fingerprint(name: str) -> list[tuple[str, int, int]]:
    """Return the path, size and modification time of each of the encoder's files, for use as a cache key."""
    files = sorted(filter(Path.is_file, folder_of(name).iterdir()))
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        wanted = ["*.json", "*.txt", "*.model", "model*.safetensors"]
        return Path(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*/*"))
    except (OSError, ValueError):
        raise InputError(
            f"the encoder {name} is no folder, and cannot be downloaded from the Hugging Face hub. "
            f"Check the name, as in graph.encoder={EXAMPLE}. "
            "With no network, run `hf download NAME --local-dir FOLDER` elsewhere, and give that folder"
        ) from None


def read_model(folder: Path, depth: int) -> tuple[Any, Any]:
    """Load the tokenizer, and the first `depth` layers of the masked language model, from a folder."""
    import torch
    from safetensors.torch import load_file
    from transformers import MODEL_FOR_MASKED_LM_MAPPING, MODEL_MAPPING, AutoConfig, AutoTokenizer

    files = sorted(folder.glob("model*.safetensors"))
    if not files:
        raise InputError(f"{folder} has no model.safetensors. Weights in other formats can run code, and are not read")
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    is_masked = type(config) in MODEL_FOR_MASKED_LM_MAPPING and not config.is_encoder_decoder
    if not is_masked or hasattr(config, "quantization_config"):
        raise InputError(f"{folder} holds no plain masked language model. Try graph.encoder={EXAMPLE}")
    config.num_hidden_layers = min(config.num_hidden_layers, depth)

    # Given the folder, transformers would follow its config to adapters, pickled weights and kernels on the hub.
    weights = {key: tensor for file in files for key, tensor in load_file(file).items()}
    architecture: Any = MODEL_MAPPING[type(config)]
    model, report = architecture.from_pretrained(
        None,
        config=config,
        state_dict=weights,
        dtype=torch.float32,
        attn_implementation="eager",
        output_loading_info=True,
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler")):
        raise InputError(f"the weights in {folder} lack {missing[0]}. Download the encoder again")

    # With split_special_tokens, a user's word such as [SEP] is plain text.
    tokenizer = AutoTokenizer.from_pretrained(
        folder, trust_remote_code=False, add_prefix_space=True, split_special_tokens=True
    )
    special = [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id, tokenizer.unk_token_id]
    if None in special or not len(tokenizer.all_special_ids) < len(tokenizer) <= config.vocab_size:
        raise InputError(f"{folder} has no tokenizer that fits its model. Download the encoder again")
    return tokenizer, model


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the progress bars of transformers, and its warning about the weights of the layers that we leave out."""
    from transformers import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
