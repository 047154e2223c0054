"""Cleans every text of a corpus as it is read: see `text.cleaning`."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from stylescope.corpus.mapped import store_texts
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.cleaning import clean
from stylescope.text.lazy import each


def clean_texts(table: pd.DataFrame, section: str, log: Log) -> pd.DataFrame:
    """Return the table with clean texts. If all are clean already, they stay where they are."""
    rows: list[int] = []
    words = marks = 0

    def cleaned_texts() -> Iterator[tuple[int, str, bool]]:
        nonlocal words, marks
        for row, text in enumerate(each(table["text"])):
            cleaned = clean(text)
            if cleaned.words or cleaned.marks:
                rows.append(row)
                words, marks = words + cleaned.words, marks + cleaned.marks
            yield row, cleaned.text, cleaned.text != text

    texts = cleaned_texts()
    first_change = next(((row, text) for row, text, differs in texts if differs), None)
    if first_change is None:
        return table
    row, text = first_change
    stored = store_texts(chain(each(table["text"].iloc[:row]), [text], (text for _, text, _ in texts)))
    if rows:
        counts = {"words rejoined at line ends": words, "editors' marks and notes removed": marks}
        done = "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
        log.note(
            f"Cleaned {listing(each(table['id'].iloc[rows]), 3)} ({done}). "
            f"To read the texts as they are, set {section}.clean_text=false."
        )
    return table.assign(text=stored.set_axis(table.index))
