"""Corpora of invented words, in which each author, work and LLM has a known taste in words."""

import numpy as np
import pandas as pd

SMALL = ["the", "of", "and", "to", "in", "that", "it", "was", "he", "she", "but", "with", "as", "for", "not"]
WORDS = np.array(SMALL + [a + b + c for a in "bdgklm" for b in "aeiou" for c in ("nt", "rk", "sh")])


def taste(seed, strength=0.8):
    return strength * np.random.default_rng(seed).normal(size=len(WORDS))


def write(tastes, texts, seed, words=120, **labels):
    """So many rows with these labels, of words drawn by the sum of the tastes."""
    weights = np.exp(sum(tastes)) / np.arange(1, len(WORDS) + 1) ** 0.5
    drawn = np.random.default_rng(seed).choice(WORDS, (texts, words // 10, 10), p=weights / weights.sum())
    return pd.DataFrame(
        {"text": [" ".join(f"{' '.join(s).capitalize()}." for s in t) for t in drawn], **labels}
    )


def novels(works=4, texts=10, author_strength=0.8, work_strength=0.15):
    """Ann and Bob, with so many works each."""
    return [
        write(
            [taste(author, author_strength), taste(100 * author + work, work_strength)],
            texts,
            seed=1000 * author + work,
            author=name,
            work=f"{name} {work}",
        )
        for author, name in ((1, "Ann"), (2, "Bob"))
        for work in range(works)
    ]


def table(parts):
    rows = pd.concat(parts, ignore_index=True).fillna("")
    return rows.assign(id=[f"t{number}" for number in range(len(rows))])


def with_imitations():
    """`twin` has Ann's very taste. `mimic` has a taste of its own on top, and writes semicolons."""
    mimic = write([taste(1), taste(7, 0.6)], 20, seed=8, author="Ann", generator="mimic")
    mimic["text"] = mimic["text"].str.replace(" and ", "; and ")
    return table([*novels(), write([taste(1)], 20, seed=7, author="Ann", generator="twin"), mimic])
