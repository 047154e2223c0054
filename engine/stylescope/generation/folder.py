"""A generated corpus on disk. The journal is the truth; texts are added from it and never overwritten."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from stylescope.corpus import Corpus
from stylescope.corpus.folders import own_metadata
from stylescope.corpus.generated import MANIFEST, RECORDS, Manifest, read_manifest
from stylescope.corpus.readers import DOCUMENT_SUFFIXES
from stylescope.corpus.schema import COLUMNS, LABELS
from stylescope.generation.files import csv_bytes, safe_name, write_whole
from stylescope.generation.journal import Journal, Record
from stylescope.generation.plan import Group
from stylescope.runtime.cache import digest
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

_JOURNAL = f"{RECORDS}/replies.jsonl"
_METADATA = "metadata.csv"
_PROVENANCE = ("theme", "model_asked", "model_answered", "date", "excerpt_words")
_DEEPEST = 8


def original_id(text_id: str) -> str:
    """Return a text's id in the new corpus, which is also its path. An unsafe one gets a digest."""
    safe = "/".join(map(safe_name, text_id.split("/", _DEEPEST)))
    return f"original/{safe}" if safe == text_id else f"original/{safe}-{digest(text_id)[:8]}"


def check_usable(folder: Path) -> None:
    """Refuse a folder that has texts or labels, unless an earlier generation put them there."""
    if not folder.exists() or (folder / MANIFEST).exists() or (folder / _JOURNAL).exists():
        return
    texts = (path for path in folder.rglob("*") if path.suffix.lower() in DOCUMENT_SUFFIXES)
    if other := own_metadata(folder) or next(texts, None):
        raise InputError(
            f"'{folder}' holds '{other.relative_to(folder)}', which would be read as part of the new corpus. "
            "Move it, or choose an empty folder with --out."
        )


class Folder:
    """Reads what is there, and refuses what would not fit with it. Only `save` and the journal write."""

    def __init__(self, path: Path, corpus: Corpus, language: str, log: Log) -> None:
        self.path, self.language, self._log = path, language, log
        self._manifest = read_manifest(path) or Manifest(language=language)
        if self._manifest.language != language:
            raise InputError(
                f"'{path}' is a corpus in '{self._manifest.language}', not '{language}'. Set "
                f"language={self._manifest.language}, or choose another folder with --out."
            )
        self._manifest.description = corpus.description
        self._originals = corpus.table[list(COLUMNS)]
        self._add_originals()
        self.journal = Journal(path / _JOURNAL)

    def _add_originals(self) -> None:
        """Texts may join the corpus between runs. None may leave or change: imitations refer to them."""
        table = self._originals
        now = {row[0]: digest(*row)[:16] for row in table.itertuples(index=False)}
        changed = [name for name, before in self._manifest.originals.items() if now.get(name) != before]
        if changed:
            raise InputError(
                f"'{self.path}' was made from a corpus in which {listing(changed, 3)} had another text or "
                "label, or was cut otherwise. Give that corpus, with the same chunk_words and corpus.sample, "
                "or another folder with --out."
            )
        paths = table["id"].map(original_id).str.casefold()
        if paths.duplicated().any():
            raise InputError(
                f"The ids {listing(table['id'][paths.duplicated(keep=False)])} differ only in case, so they "
                "cannot name files on every system. Change one."
            )
        self._manifest.originals = now

    def admit(self, groups: Iterable[Group], keep: list[str]) -> None:
        """Refuse settings other than those behind a group's texts. Faults in `keep` pass from now on."""
        earlier = {record.group: record for record in self.texts()}
        models = {record.generator: record.model_asked for record in earlier.values()}
        for group in groups:
            if group.name in set(self._originals["group"]):
                raise InputError(
                    f"The corpus already has a group '{group.name}'. Set another generator.name."
                )
            model = group.settings["generator.model"]
            before = {"generator.model": models.get(group.generator, model)}
            before |= earlier[group.name].settings if group.name in earlier else {}
            changed = [key for key in before if before[key] != group.settings[key]]
            if changed:
                changes = [_change(key, before[key], group.settings[key]) for key in changed]
                raise InputError(
                    f"'{self.path}' holds texts of '{group.generator}' made with other settings: "
                    f"{'; '.join(changes)}. Nothing was changed. Restore the settings to go on, or keep the "
                    "new texts apart with another generator.name or --out."
                )
            if keep:
                allowed = self._manifest.keep.setdefault(group.recipe, [])
                allowed += [fault for fault in keep if fault not in allowed]

    def faults(self, record: Record) -> list[str]:
        """Return the faults for which a reply is set aside: all but those that the user lets pass."""
        return [fault for fault in record.faults if fault not in self._manifest.keep.get(record.recipe, [])]

    def kept(self, call: str) -> Record | None:
        """Return the reply that is a call's text: the one that passed first, so that it never changes."""

        def passed(record: Record) -> int:
            allowed = self._manifest.keep.get(record.recipe, [])  # in the order that the user allowed them
            return max(map(allowed.index, record.faults), default=-1)

        passing = [record for record in self.journal.by_call.get(call, []) if not self.faults(record)]
        return min(passing, key=passed, default=None)

    def texts(self) -> list[Record]:
        return sorted(filter(None, map(self.kept, self.journal.by_call)), key=lambda record: record.id)

    def _table(self) -> pd.DataFrame:
        """Return a row for each original and each kept text."""
        rows = self._originals.to_dict("records")
        for row in rows:
            row.update(id=original_id(row["id"]), source=row["source"] and original_id(row["source"]))
        for record in self.texts():
            as_text = {"parameters": json.dumps(record.parameters), "faults": " ".join(record.faults)}
            rows.append({name: str(value) for name, value in vars(record).items()} | as_text)
        columns = ["id", "text", *LABELS, *_PROVENANCE, "parameters", "faults", "call"]
        return pd.DataFrame(rows).reindex(columns=columns, fill_value="").fillna("")

    def save(self, *, unfinished: bool) -> list[str]:
        """Bring the texts and their table up to date. Return the ids of texts that the user has edited."""
        table = self._table()
        content = csv_bytes(table.drop(columns="text"))
        metadata = self.path / _METADATA
        present = _checksum(metadata.read_bytes()) if metadata.exists() else None
        ours = [present] if present in self._manifest.metadata else []
        # Labels go before texts, so that a kill never leaves a text to be labelled by its path.
        self._write_manifest(True, [*filter(None, ours), _checksum(content)])
        if earlier := write_whole(metadata, content, spare=not ours):
            self._log.warn(
                f"'{metadata}' had been edited, and is kept as '{earlier.name}'. To use it, give it to run "
                "with --metadata."
            )
        edited = []
        for text_id, text in zip(table["id"], table["text"], strict=True):
            path = self.path / f"{text_id}.txt"
            if not path.exists():
                write_whole(path, text.encode())
            elif path.read_bytes() != text.encode():
                edited.append(text_id)
        self._write_manifest(unfinished, [_checksum(content)])
        return edited

    def _write_manifest(self, unfinished: bool, metadata: list[str]) -> None:
        self._manifest.unfinished, self._manifest.metadata = unfinished, metadata
        content = json.dumps(asdict(self._manifest), indent=1, ensure_ascii=False) + "\n"
        write_whole(self.path / MANIFEST, content.encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _change(key: str, old: object, new: object) -> str:
    if key in ("template", "excerpt"):
        return f"the {key} differs"
    old, new = ("null" if value is None else value for value in (old, new))
    return f"{key} was {old} and is now {new}"
