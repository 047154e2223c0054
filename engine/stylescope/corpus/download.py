"""Fetches the StyloGen data at a pinned commit, checking every file."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pooch

from stylescope.corpus.stylogen import TERMS
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log

REPOSITORY = "sma-libra/style-embedding-sensitivity"
COMMIT = "835417d"
BASE_URL = f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}/"
_CONNECTIONS = 8
RETRIES = 2


def checksums() -> dict[str, str]:
    """Return each file's SHA-256. The manifest lists folders and names once, and a sum for each pairing."""
    manifest = json.loads(Path(__file__).with_name("stylogen.json").read_text(encoding="utf-8"))
    return {
        f"{folder}/{name}": checksum
        for part in manifest["parts"]
        for (folder, name), checksum in zip(
            product(part["folders"], part["names"]), part["sha256"], strict=True
        )
    }


def download_stylogen(cache: Path, log: Log) -> Path:
    """Fetch the files that the cache lacks or holds damaged, and return their folder.

    pooch moves a file into place only when it is whole and checked, so a run that is killed can be
    resumed and two runs can share a cache.
    """
    folder = cache / f"stylogen-{COMMIT}"
    registry = checksums()
    wanted = [
        name
        for name, checksum in registry.items()
        if not (folder / name).is_file() or pooch.file_hash(str(folder / name)) != checksum
    ]
    if not wanted:
        return folder
    log.note(f"Downloading StyloGen (about 120 MB in all) to '{folder}'. {TERMS}")
    for parent in {(folder / name).parent for name in wanted}:
        parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.Pooch(folder, BASE_URL, registry, retry_if_failed=RETRIES)

    def fetch(name: str) -> None:
        try:
            store.fetch(name)
        except (OSError, ValueError) as error:
            cause = error if isinstance(error, OSError) else "its checksum is wrong"
            raise InputError(
                f"Could not download '{name}' of StyloGen: {cause}. Run again to resume, or clone "
                f"github.com/{REPOSITORY} at {COMMIT} and give that folder as the corpus."
            ) from None

    with log.stage("download", len(wanted)) as advance, ThreadPoolExecutor(_CONNECTIONS) as pool:
        for _ in pool.map(fetch, wanted):  # A failure cancels the files that have not begun.
            advance(1)
    return folder
