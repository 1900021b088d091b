"""The Tanaka corpus as tokenized and split in odashi/small_parallel_enja on GitHub."""

import logging
from collections.abc import Mapping
from pathlib import Path

import pooch

from induce.errors import InputError
from induce.progress import progress_is_shown

log = logging.getLogger(__name__)

ORIGIN = "https://raw.githubusercontent.com/odashi/small_parallel_enja/312408a11c5fbcbc09443bebb18121f7efdcd61e"
CHECKSUMS = {
    "train.ja": "fc81a1434349ec98a449d7ae9cd2530057f689637684ecfed3501ea6a8a07ecc",
    "train.en": "148b05dcd28638fe20ee84f2b1127001c80982be352007dda241fb759adadc76",
    "dev.ja": "cd534f56b8639dc130f86a365e5ec0aa70042000bdd740a622fbbf8b6be4acca",
    "dev.en": "04a2673449770657fd5e3b963cb856be3130923212b6db8ac7eaeef18f06c041",
    "test.ja": "d37dc460a81b064e4106c8913eb11fa300da05cf3f58a7a5bbfec7e20947ddef",
    "test.en": "45edb380749ec2b49cca7618fc5a7595fc9f791180672ba466b90c873a4aa8bf",
}


def download_missing(folder: Path, origin: str = ORIGIN, checksums: Mapping[str, str] = CHECKSUMS) -> None:
    """Fetch each file that `folder` lacks, plain or `.gz`. A file with a wrong SHA-256 is not kept."""
    for name, checksum in checksums.items():
        if (folder / name).exists() or (folder / f"{name}.gz").exists():
            continue
        url = f"{origin.rstrip('/')}/{name}"
        log.info("Downloading %s", url)
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            pooch.retrieve(url, f"sha256:{checksum}", name, folder, progressbar=progress_is_shown())
        except ValueError as error:
            raise InputError(f"{url} is not the expected file: {error}") from None
        except OSError as error:
            raise InputError(
                f"cannot download {url} ({error}). Check the connection, or put {name} into {folder}"
            ) from None
