"""Which version of a local model this is, found without loading it."""

import hashlib
from pathlib import Path

from stylescope.embedding.catalogue import Entry, similar_ids
from stylescope.embedding.pieces import ModelError
from stylescope.embedding.quiet import quiet_libraries
from stylescope.runtime.cache import digest
from stylescope.runtime.errors import listing

_MARKERS = ("modules.json", "config.json")


def find_revision(entry: Entry) -> str:
    """Return a hash of a folder's files, or a Hub model's commit. A downloaded one needs no network."""
    folder = Path(entry.id).expanduser()
    return _folder_hash(folder) if folder.is_dir() else _hub_commit(entry)


def model_files(folder: Path) -> list[Path]:
    """Return the files that make up the model in a folder."""
    return [
        file
        for file in folder.rglob("*")
        if file.is_file() and not file.relative_to(folder).as_posix().startswith((".", "checkpoint-"))
    ]


def _folder_hash(folder: Path) -> str:
    if not any((folder / marker).is_file() for marker in _MARKERS):
        raise ModelError(f"the folder '{folder}' holds no model: it has no config.json or modules.json")
    hashes = {}
    for file in model_files(folder):
        with file.open("rb") as content:
            hashes[file.relative_to(folder).as_posix()] = hashlib.file_digest(content, "sha256").hexdigest()
    return digest(hashes)


def _hub_commit(entry: Entry) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for marker in _MARKERS:
        path = try_to_load_from_cache(entry.id, marker, revision=entry.revision)
        if isinstance(path, str):
            return Path(path).parent.name
    # sentence-transformers takes a failed download of the first two for their absence, and then quietly
    # uses another length limit and pooling. Here only a 404 counts as absence.
    commit = None
    for name in ("sentence_bert_config.json", *_MARKERS):
        try:
            with quiet_libraries():
                commit = Path(hf_hub_download(entry.id, name, revision=entry.revision)).parent.name
        except Exception as error:
            replies = (getattr(cause, "response", None) for cause in (error, error.__cause__))
            if not any(reply is not None and reply.status_code == 404 for reply in replies):
                commit = None
                break
    if commit is None:
        ids = similar_ids(entry.id)
        near = f" The nearest known ids are {listing(ids)}." if ids else ""
        raise ModelError(
            f"'{entry.id}' could not be fetched from Hugging Face.{near} Check its spelling and the "
            "connection, set HF_TOKEN if it is private or gated, or give a folder that holds it"
        )
    return commit
