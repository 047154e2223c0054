"""Completes a table of texts and labels, and tells the user what is odd about it."""

import numpy as np
import pandas as pd

from stylescope.corpus.columns import check_ids, places, resolve_ids
from stylescope.corpus.labels.spellings import check_accents, unify
from stylescope.corpus.mapped import keep_rows, store_texts
from stylescope.corpus.schema import COLUMNS
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.text.lazy import each, first_copies
from stylescope.text.words import word_count


def complete(table: pd.DataFrame, origin: str, log: Log, *, questioned: bool) -> pd.DataFrame:
    """Return the table with every standard column, then its extra ones, and a group for each text."""
    extra = table.drop(columns=list(COLUMNS), errors="ignore")
    table = table.reindex(columns=list(COLUMNS), fill_value="").fillna("").astype(str).join(extra)
    check_ids(table["id"], origin)
    for column in ("author", "generator", "strategy", "group"):
        table[column] = unify(table[column], log)
    if not questioned:
        check_accents(table["author"][table["group"] == ""], origin)
    joined = table["author"]
    for part in (table["generator"], table["strategy"]):
        joined = (joined + "_").where((joined != "") & (part != ""), joined) + part
    table["group"] = table["group"].where(table["group"] != "", joined)
    # A table that has groups and nothing else is one of authors by another name.
    unattributed = (table["author"] == "") & (table["generator"] == "")
    table["author"] = table["author"].mask(unattributed, table["group"])
    table["source"] = resolve_ids(table["source"], table["id"])
    return table


def drop_empty(table: pd.DataFrame, origin: str, remedy: str, log: Log) -> pd.DataFrame:
    """Return the table without its empty texts. `remedy` is what to do if there are no others."""
    empty = is_empty(table["text"])
    if empty.all():
        raise InputError(f"Every text in '{origin}' is empty. {remedy}")
    if empty.any():
        log.warn(f"Left out {listing(table['id'][empty], 10)}: the text is empty.")
    return keep_rows(table, ~empty)


def keep_withheld(table: pd.DataFrame, log: Log) -> pd.DataFrame:
    """Return the table with "" for each empty text, which is known by its vectors and features alone."""
    empty = is_empty(table["text"])
    if empty.any():
        log.note(f"{listing(each(table['id'][empty]), 2)} have no text, only vectors or features.")
    if not table["text"].str.isspace().any():
        return table
    return table.assign(text=store_texts("" if text.isspace() else text for text in each(table["text"])))


def is_empty(texts: pd.Series) -> pd.Series:
    return texts.str.isspace() | (texts == "")


def check_groups(table: pd.DataFrame, origin: str) -> None:
    if len(nameless := table["id"][table["group"] == ""]):
        raise InputError(
            f"In '{origin}', {listing(nameless)} has no author. "
            "Give one, or a generator for an LLM's own style."
        )
    pairs = table[["group", "author", "generator"]].drop_duplicates()
    if len(mixed := pairs[pairs["group"].duplicated(keep=False)]):
        group = mixed["group"].iloc[0]
        members = ["/".join(filter(None, row[1:])) for row in mixed.to_numpy() if row[0] == group]
        raise InputError(
            f"Group '{group}' of '{origin}' mixes {listing(members)}, but a group has one author and one "
            "generator. Rename the groups, ignore that column with corpus.columns.group=\"''\", "
            "or compare the groups themselves with corpus.columns.author=group."
        )


def check_sources(table: pd.DataFrame, log: Log) -> pd.DataFrame:
    """Clear a source that is the text's own id. One that names no text stays, and ties its rewrites."""
    unknown = (table["source"] != "") & (places(table["source"], table["id"]) < 0)
    if unknown.any():
        log.warn(
            f"The source of {listing(table['id'][unknown])} names no text "
            f"({listing(table['source'][unknown].unique(), 3)}). Texts with the same source count as "
            "rewrites of one absent text. If the column means something else, such as a website, ignore it "
            "with corpus.columns.source=\"''\"."
        )
    return table.assign(source=table["source"].mask(table["source"] == table["id"], ""))


def _is_one_word(text: str) -> bool:
    return len(text[:200].split(maxsplit=1)) <= 1 and word_count(text) == 1


def warn_of_odd_texts(table: pd.DataFrame, log: Log) -> None:
    if (table["text"] == "").all():
        return
    lone = [_is_one_word(text) for text in each(table["text"])]
    if len(single := table["id"][lone]):
        log.warn(
            f"Kept {listing(single, 10)}, though one word says little about style. Consider removing it."
        )
    firsts = first_copies(table["text"], strip=True)
    if len(repeated := np.flatnonzero(np.bincount(firsts) > 1)):
        sets = "; ".join(listing(table["id"][firsts == first]) for first in repeated[:10])
        more = f"; and {len(repeated) - 10} more sets" if len(repeated) > 10 else ""
        log.warn(
            f"These texts are duplicates: {sets}{more}. All are kept. Remove any that are there by mistake."
        )
