"""Small real studies that need no model and no spaCy pipeline, and ways to read their reports."""

import re

import numpy as np
import pandas as pd
from lxml import html

from stylescope import Corpus, run_study, save_results
from stylescope.pipeline.registry import STUDY
from stylescope.report import Study
from stylescope.report.saving import Saved

QUICK = {"backend": "cpu", "cache": None, "language": "en", "spaces": "full"}


def study_texts(corpus, analyses=("transfer", "delta", "attribution"), attribution=None, **settings):
    """Return a study of the texts, with small forests on the n-grams alone."""
    attribution = {"sets": ["amnp"], "trees": 20, "map_texts": 0} | (attribution or {})
    return run_study(
        corpus, analyses=analyses and list(analyses), attribution=attribution, **QUICK | settings
    )


def study_vectors(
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


def section_findings(results, name):
    """Return all the findings of one analysis. The report may open with only the first."""
    (analysis,) = [analysis for analysis in STUDY if analysis.name == name]
    sections = analysis.sections(Study(results.tables, results.run))
    return [finding for section in sections for finding in section.findings]


def page(results, folder):
    """Save the results and return their parsed report, which must show no missing value."""
    document = html.fromstring(save_results(results, folder).read_text(encoding="utf-8"))
    assert not re.search(r"\b(nan|inf)\b|<NA>", document.body.text_content())
    return document


def blank_figures(figures, folder, kept=None):
    """Stands in for `save_figures` where only the page's words matter."""
    return dict.fromkeys(figures, Saved(b"", []))


def text_of(document, path):
    return " ".join(document.xpath(path)[0].text_content().split())
