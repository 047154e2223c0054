"""What was read, group by group."""

import pandas as pd

from stylescope.corpus.in_memory import check_corpus
from stylescope.corpus.schema import LABELS, Corpus
from stylescope.text.words import word_totals


def summary(corpus: Corpus) -> pd.DataFrame:
    """Return what a corpus holds, as `stylescope inspect` shows it.

    Args:
        corpus: What `load_corpus` or `chunk_corpus` returned.

    Returns:
        One row a group: `group, author, generator, strategy`, its numbers of `texts, works, words`, and
        the id of an `example`.

    >>> summary(load_corpus("novels/"))
    """
    check_corpus(corpus)
    table = corpus.table[["id", *LABELS]].assign(words=word_totals(corpus.table["text"]))
    return table.groupby("group", sort=False, as_index=False).agg(
        author=("author", "first"),
        generator=("generator", "first"),
        strategy=("strategy", lambda names: ", ".join(filter(None, names.unique()))),
        texts=("id", "size"),
        works=("work", lambda works: len(set(works) - {""})),
        words=("words", "sum"),
        example=("id", "first"),
    )
