"""Small made-up corpora that come with their own vectors and features."""

import numpy as np
import pandas as pd

from stylescope import Corpus


def rewriting_table(n=12, authors=("Ann", "Bo"), llms=("x", "y")):
    """A reference group, each author's own texts, and each LLM's rewrite of every reference text."""
    rows = [(f"Ref/{i}", "Ref", "", "") for i in range(n)]
    rows += [(f"{author}/{i}", author, "", "") for author in authors for i in range(n)]
    rows += [(f"{a}/{llm}/{i}", a, llm, f"Ref/{i}") for a in authors for llm in llms for i in range(n)]
    table = pd.DataFrame(rows, columns=["id", "author", "generator", "source"])
    group = (table["author"] + "_" + table["generator"]).str.removesuffix("_")
    return table.assign(text="", strategy="", work="", group=group)


def planted_corpus(table=None, seed=0):
    """In the model `keen`, a text lies farther out the more it has of the feature `planted`."""
    table = rewriting_table() if table is None else table
    rng, n = np.random.default_rng(seed), len(table)
    features = pd.DataFrame({"planted": rng.uniform(1, 4, n), "noise": rng.normal(size=n)})
    centres = rng.normal(size=(n, 24))[pd.factorize(table["group"])[0]]
    vectors = {
        "dull": centres + rng.normal(size=(n, 24)),
        "keen": centres + rng.normal(size=(n, 24)) * features[["planted"]].to_numpy(),
    }
    return Corpus(table, "Planted", language="en", vectors=vectors, features=features)


def as_arguments(corpus, folder):
    """Write a corpus to files, with rows in orders of their own, and give the arguments that read it back."""
    ids = corpus.table["id"]
    corpus.table.drop(columns="text").to_csv(folder / "corpus.csv", index=False)
    corpus.features.set_index(ids).sample(frac=1, random_state=0).to_csv(folder / "features.csv")
    arguments = [folder / "corpus.csv", "--features", folder / "features.csv"]
    for number, (name, vectors) in enumerate(corpus.vectors.items()):
        np.savez(folder / f"{number}.npz", ids=ids.to_numpy(str)[::-1], vectors=vectors[::-1])
        arguments += ["--vectors", f"{name}={folder / f'{number}.npz'}"]
    return [str(argument) for argument in arguments]
