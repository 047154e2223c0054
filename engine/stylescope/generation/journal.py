"""Every reply ever received for a folder, a line each. Lines are only added, and each is on disk at once."""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from stylescope.runtime.errors import InputError


@dataclass(frozen=True)
class Record:
    """One reply. docs/generation.md describes the fields."""

    id: str
    call: str
    recipe: str
    attempt: int
    author: str
    generator: str
    strategy: str
    group: str
    work: str
    source: str
    theme: str
    model_asked: str
    model_answered: str
    server: str
    date: str
    finish_reason: str
    faults: list[str]
    max_tokens: int
    excerpt_words: int
    prompt_tokens: int | None
    reply_tokens: int | None
    parameters: dict[str, Any]
    settings: dict[str, Any]
    text: str
    reply: str
    prompt: str


class Journal:
    """Holds the records without their prompts, which can be a hundred times the size of the texts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._whole = 0  # The bytes of whole lines. A kill or a full disk can leave part of one after them.
        self._ended = True
        self.by_call: dict[str, list[Record]] = defaultdict(list)
        if not path.exists():
            return
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                try:
                    if line.strip():
                        self._remember(Record(**json.loads(line)))
                except (ValueError, TypeError):
                    if not line.endswith(b"\n"):
                        break
                    raise InputError(
                        f"Line {number} of '{path}' is damaged. Restore it, or delete it to have that call "
                        "made again."
                    ) from None
                self._whole += len(line)
                self._ended = line.endswith(b"\n")

    def _remember(self, record: Record) -> None:
        self.by_call[record.call].append(replace(record, prompt="", reply=""))

    def add(self, record: Record) -> None:
        line = ("" if self._ended else "\n") + json.dumps(asdict(record), ensure_ascii=False) + "\n"
        with self.path.open("ab") as file:
            file.truncate(self._whole)
            written = file.write(line.encode())
            file.flush()
            os.fsync(file.fileno())
        self._whole, self._ended = self._whole + written, True
        self._remember(record)
