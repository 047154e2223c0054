"""Invented writers, each a seeded draw of English words with habits of its own."""

# ruff: noqa: SIM905
import numpy as np
import pandas as pd

SMALL = "the and of to a in that he was it with for had she but not at on they as were from by".split()
PLAIN = (
    "road house water boat night hill rain door fire bread horse field wall town came went saw took".split()
)
QUIET = "lady letter sister dance walk heart room wish hope tea thought felt knew said kind good glad".split()
ROUGH = "ship wind rope deck salt mast wave crew storm sail rock shore pulled swore drank hard cold".split()
GRAND = (
    "magnificent tapestry testament profound shimmering intricate resilience unwavering luminous symphony "
    "ephemeral boundless landscape community understanding extraordinary"
).split()
STIFF = "framework implementation significant additionally comprehensive strategies development".split()
# The words of its own, their share, the range of a sentence's length, and the marks that end one.
VOICES = {
    "Ann": (PLAIN, 0.4, (3, 25), "...!?"),
    "Bo": (QUIET, 0.4, (3, 25), "...!?"),
    "Cy": (ROUGH, 0.4, (3, 25), "...!?"),
    "llm": (GRAND, 0.7, (14, 16), "."),
    "new llm": (STIFF, 0.7, (14, 16), "."),
}
# Models and tagging are left out, for speed: spaCy has no pipeline for this language code.
QUICK = {"weights": {"predictability": 0, "embedding": 0}, "language": "la", "cache": None}


def write(voice, words, seed=0):
    own, share, lengths, stops = VOICES[voice]
    random, sentences = np.random.default_rng([seed, list(VOICES).index(voice)]), []
    small = np.roll(SMALL, -2 * list(VOICES).index(voice))
    chances = 1 / np.arange(3, len(SMALL) + 3)
    while words:
        length = min(int(random.integers(*lengths)), words)
        common = random.choice(small, length, p=chances / chances.sum())
        drawn = np.where(random.random(length) < share, random.choice(own, length), common)
        if "llm" in voice:
            drawn = [
                f"{word}," if place % 5 == 2 and place < length - 1 else word
                for place, word in enumerate(drawn)
            ]
        sentences.append(" ".join(drawn).capitalize() + random.choice(list(stops)))
        words -= length
    return " ".join(sentences)


def library(authors=("Ann", "Bo"), works=3, words=4000):
    rows = [
        (f"{name}{work}", write(name, words, 1000 + work), name) for name in authors for work in range(works)
    ]
    return pd.DataFrame(rows, columns=["id", "text", "author"]).assign(work=lambda table: table["id"])


def asked(author="Ann", **texts):
    return pd.DataFrame({"id": list(texts), "text": list(texts.values()), "author": author})
