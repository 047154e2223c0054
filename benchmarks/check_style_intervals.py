"""How often the intervals of `style.csv` hold the truth, in made-up corpora with few sources or works.

python benchmarks/check_style_intervals.py [--corpora N] [--seed N]

The styles stay fixed while sources, works and noise are drawn afresh. The truth is the mean over corpora.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stylescope.analyses.style.control import REWRITES, WORKS, Control
from stylescope.analyses.style.scores import score
from stylescope_kernels.backend import Backend

DIMS = 16
# How far apart styles lie, in the models of these names. Contents and noise have a deviation of 1.
STRENGTHS = {"none": 0.0, "weak": 0.5, "twin": 0.5, "strong": 1.5}


def rewrites(styles: int, sources: int) -> Control:
    texts = pd.DataFrame(product(range(styles), range(sources)), columns=["style", "content"])
    return Control(REWRITES, texts.assign(writer=0, block=0))


def works(*sizes: list[int]) -> Control:
    """Take the number of texts in each work of each author."""
    authors = np.repeat(range(len(sizes)), [len(own) for own in sizes])
    contents = np.repeat(range(len(authors)), np.concatenate(sizes))
    return Control(
        WORKS, pd.DataFrame({"style": authors[contents], "content": contents, "writer": 0, "block": 0})
    )


DESIGNS = {
    "5 sources, 2 styles": rewrites(2, 5),
    "9 sources, 3 styles": rewrites(3, 9),
    "40 sources, 3 styles": rewrites(3, 40),
    "2 and 4 works": works([20] * 2, [10] * 4),
    "4 authors, 2 works each": works(*[[10] * 2] * 4),
    "2 authors, 4 unequal works each": works([40, 10, 5, 2], [30, 20, 3, 3]),
    "8 authors, 3 works each": works(*[[5] * 3] * 8),
}


def simulate(control: Control, corpora: int, seed: int) -> pd.DataFrame:
    """Return the rows of `style.csv` for so many corpora."""
    rng, texts, tables = np.random.default_rng(seed), control.texts, []
    styles = np.linalg.qr(rng.normal(size=(DIMS, DIMS)))[0][texts["style"]] * np.sqrt(DIMS)
    for _ in range(corpora):
        models = {}
        for name, strength in STRENGTHS.items():
            subjects = rng.normal(size=(texts["content"].max() + 1, DIMS))[texts["content"]]
            vectors = strength * styles + subjects + rng.normal(size=styles.shape)
            models[name] = control.centre(vectors)
        models["topics"] = control.centre(subjects)
        tables.append(score({"weak": models.pop("weak")}, models, control, Backend(threads=1)))
    return pd.concat(tables, ignore_index=True)


def coverage(rows: pd.DataFrame) -> dict[str, float]:
    """Return the share of intervals that hold the truth: of each AUC, and of the gap between equal models."""
    truth = rows.groupby("model")["auc"].transform("mean").where(~rows["model"].isin(["none", "topics"]), 0.5)
    held = truth.between(rows["ci_low"], rows["ci_high"]).groupby(rows["model"]).mean()
    weak, twin = rows[rows["model"] == "weak"], rows[rows["model"] == "twin"]
    over_content = weak["style_over_content"].mean()
    holds = (weak["over_content_low"] <= over_content) & (over_content <= weak["over_content_high"])
    return {
        "mean AUC of topics": rows.loc[rows["model"] == "topics", "auc"].mean(),
        **held[["topics", "none", "weak", "strong"]],
        "gap": ((twin["behind_low"] <= 0) & (twin["behind_high"] >= 0)).mean(),
        "over content": holds.mean() if pd.notna(over_content) else np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpora", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with threadpool_limits(1, "blas"):
        found = {
            name: coverage(simulate(own, arguments.corpora, arguments.seed)) for name, own in DESIGNS.items()
        }
    print(pd.DataFrame(found).T.round(3).to_string())


if __name__ == "__main__":
    main()
