"""Small real studies of invented vectors and features."""

import numpy as np
import pandas as pd

from stylescope import Corpus, run_study


def study(
    authors=("Ann", "Bo"),
    generators=(),
    *,
    reference=None,
    models=("keen", "deaf"),
    features=("planted", "noise"),
    texts=24,
    constant=False,
    name="Invented",
    **settings,
):
    """In the first model, a text lies the farther from its centre the higher its first feature."""
    groups = [(author, llm) for llm in ("", *generators) for author in authors]
    groups = [(reference, ""), *groups] if reference else groups
    table = pd.DataFrame(np.repeat(groups, texts, axis=0), columns=["author", "generator"])
    table = table.assign(
        id=[f"t{row}" for row in table.index],
        text="",
        strategy="",
        work="",
        source="",
        group=["_".join(filter(None, labels)) for labels in table.to_numpy()],
    )
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.uniform(1, 3, (len(table), len(features))), columns=list(features))
    vectors = {}
    for model in models:
        offsets = rng.normal(size=(len(table), 16))
        if not vectors:
            offsets *= values.iloc[:, [0]].to_numpy()
        vectors[model] = (np.repeat(rng.normal(size=(len(groups), 16)), texts, axis=0) + offsets).astype("f4")
    corpus = Corpus(table, name, f"About {name}.", "en", vectors, values * 0 if constant else values)
    usual = {"seeds": 2, "cache": None, "backend": "cpu", "inference": {"bootstraps": 100}}
    return run_study(corpus, reference=reference, **usual | settings)
