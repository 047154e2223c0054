"""What a corpus gives to prompts: its language, the authors, the texts to rewrite, and excerpts."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from stylescope.corpus import Corpus, CorpusOptions, load_corpus
from stylescope.corpus.columns import label_text
from stylescope.runtime.errors import InputError, check_choice, listing
from stylescope.runtime.log import Log
from stylescope.text.sentences import sentence_starts
from stylescope.text.words import word_count, word_spans, word_totals

_SLACK = 0.2  # The share of an excerpt that each end may lose to fall between sentences.


def read_sources(
    source: str | None, metadata: Path | None, options: CorpusOptions, log: Log, out: Path | None = None
) -> Corpus:
    """Return the corpus with its texts whole. `out` is where a new corpus will go."""
    if source and out and out.resolve().is_relative_to(Path(source).expanduser().resolve()):
        raise InputError(
            f"--out '{out}' lies in the corpus '{source}', which would change with each run. Choose a folder "
            "outside it. To add to a generated corpus, give the corpus that it was made from."
        )
    if source == "stylogen" and not Path(source).exists():
        raise InputError("StyloGen withholds its human texts, so it has nothing to imitate. Give your own.")
    corpus = load_corpus(source, metadata=metadata, options=options, log=log)
    log.adopt(corpus)
    return Corpus(corpus.table, corpus.name, corpus.description, corpus.language)


def own_texts(table: pd.DataFrame, author: str) -> pd.DataFrame:
    return table[(table["author"] == author) & (table["generator"] == "") & (table["text"] != "")]


def choose_authors(
    table: pd.DataFrame, asked: Sequence[str] | None, reference: str | None = None
) -> dict[str, str]:
    """Return each author's name in prompts: from `Shelley=Mary Shelley`, or else the corpus's own."""
    human = table[(table["generator"] == "") & (table["text"] != "")]
    known = list(human["author"].unique())
    if not known:
        raise InputError("The corpus holds no human texts: they are all generated or withheld. Add some.")
    if asked is None:
        return {author: author for author in human.loc[human["group"] != reference, "author"]}
    names = {}
    for given in map(label_text, asked):
        author, _, name = (given, "", "") if given in known else map(str.strip, given.partition("="))
        check_choice("authors", author, known)
        names[author] = name or author
    return names


def choose_reference(table: pd.DataFrame, asked: str | None) -> str | None:
    """Return the group asked for, or else the one that the corpus's own imitations rewrite."""
    if asked is not None:
        check_choice("reference", label_text(asked), list(table["group"].unique()))
        return label_text(asked)
    rewritten = table.loc[table["id"].isin(table["source"]), "group"].unique()
    return rewritten[0] if len(rewritten) == 1 else None


def texts_to_rewrite(table: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    if reference is None:
        raise InputError(
            "A prompt that rewrites needs the group of texts to rewrite. Name it with reference=, from "
            f"{listing(table['group'].unique(), 10)}."
        )
    return table[table["group"] == reference]


def choose_excerpt(texts: pd.DataFrame, words: int) -> str:
    """Return the middle of an author's longest work or, if that is too short, of all the author's texts."""
    works = texts["work"].where(texts["work"] != "", texts["id"])
    lengths = word_totals(texts["text"]).groupby(works, sort=False).sum()
    chosen = texts[works == lengths.idxmax()] if lengths.max() >= words else texts
    return middle("\n\n".join(chosen["text"].str.strip()), words)


def middle(text: str, words: int) -> str:
    """Return at most `words` words from the middle of a text, as whole sentences where that costs little."""
    spare = word_count(text) - words
    if spare <= 0:
        return text
    starts = islice(word_spans(text), spare // 2, None, words)
    low, high = next(starts)[0], next(starts)[0]
    reach = int((high - low) * _SLACK)
    start = min(sentence_starts(text, low, low + reach), default=low)
    return text[start : max(sentence_starts(text, high - reach, high), default=high)].strip()
