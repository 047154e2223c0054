"""What was read, group by group."""

import pandas as pd

from stylescope.corpus.schema import Corpus
from stylescope.text.words import word_totals


def summary(corpus: Corpus) -> pd.DataFrame:
    """One row a group: `group, author, generator, strategy, texts, works, words, example`."""
    table = corpus.table.drop(columns="text").assign(words=word_totals(corpus.table["text"]))
    return table.groupby("group", sort=False, as_index=False).agg(
        author=("author", "first"),
        generator=("generator", "first"),
        strategy=("strategy", lambda names: ", ".join(filter(None, names.unique()))),
        texts=("id", "size"),
        works=("work", lambda works: len(set(works) - {""})),
        words=("words", "sum"),
        example=("id", "first"),
    )
