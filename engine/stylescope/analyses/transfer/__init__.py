"""Whether validators trained on human texts give an imitation to its author (Icard et al., 3.3, A.1)."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import hstack

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.transfer.validators import TransferOptions, transfer_tables
from stylescope.corpus.design import ALL
from stylescope.report import Subject
from stylescope.runtime.errors import listing
from stylescope.text.counts import Counts, count_ngrams
from stylescope.text.function_words import function_words
from stylescope.workspace import View, Workspace


def check(work: Workspace) -> Skip | None:
    candidates, texts = _candidates(work), work.texts
    if ALL in candidates:
        return Skip(f"the author name '{ALL}' is kept for all authors pooled. Rename it in the corpus.")
    if len(candidates) > 1:
        if len(set(candidates).intersection(_authors_with_two_texts(work.classified))) > 1:
            return None
        return Skip("the sample lacks two authors. Raise corpus.max_texts.", unexpected=True)
    if ((texts.table["generator"] == "") & ~texts.written).any():
        return Skip("its validators learn from the human texts, which are withheld. Supply them.")
    return Skip(
        "its validators need two human authors with two texts each, and the corpus has "
        f"{'only ' + listing(candidates) if candidates else 'none'}. Add some, or set chunk_words."
    )


def run(work: Workspace, earlier: Tables) -> Tables:
    candidates, texts = _candidates(work), work.classified.plain
    wanted = texts["author"].isin(candidates) | (texts["generator"] != "")
    view = work.classified.take(np.flatnonzero(wanted & (texts["text"] != "")))
    texts, words = view.plain, view.counts
    unknown = sorted(set(texts["author"]) - {"", *candidates})
    if unknown:
        work.log.warn(
            f"The validators cannot score the imitations of {listing(unknown)}: they need two texts by the "
            "author to learn from. Add some."
        )
    validators: dict[str, Callable[[], Counts]] = {"char_ngrams": partial(_ngrams, texts["text"], work)}
    listed = np.flatnonzero(pd.Index(words.terms).isin(function_words(work.language)))
    if len(listed):
        validators["function_words"] = partial(
            Counts, words.matrix[:, listed], words.terms[listed], words.totals
        )
    else:
        work.log.note(
            "The function-word validator was skipped: the texts have no word that is listed as one for "
            f"'{work.language}'. Check language=."
        )
    tables = transfer_tables(validators, texts, work)
    judged = texts["id"].isin(tables["transfer_texts"]["id"])
    work.record["transfer_left_out"] = int(((texts["generator"] != "") & ~judged).sum())
    return tables


def _ngrams(texts: pd.Series, work: Workspace) -> Counts:
    ngrams = count_ngrams(list(texts), (3, 4, 5), work.backend)
    matrix = hstack([counts.matrix for counts in ngrams.values()], format="csr")
    return Counts.of_all_terms(matrix, np.concatenate([counts.terms for counts in ngrams.values()]))


def _candidates(work: Workspace) -> list[str]:
    """Return the authors to learn. As in Icard et al., a reference that nobody imitates is not one."""
    authors, imitated = _authors_with_two_texts(work.texts), work.design.imitations()
    references = set(work.design.with_role("reference")["author"]) - set(imitated) if imitated else set()
    others = [author for author in authors if author not in references]
    return others if len(others) > 1 else authors


def _authors_with_two_texts(view: View) -> list[str]:
    authors = view.table["author"]
    sizes = authors[view.written & (view.table["generator"] == "") & (authors != "")].value_counts(sort=False)
    return list(sizes.index[sizes > 1])


ANALYSIS = Analysis("transfer", Subject.TEXTS, run, check, options={"transfer": TransferOptions})
