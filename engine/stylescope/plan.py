"""Which analyses and feature sets a study runs: those that the config asks for and the corpus allows."""

from dataclasses import dataclass

import pandas as pd

from stylescope.config import ANALYSES, Config
from stylescope.corpus import Corpus
from stylescope.corpus.design import ALL, Design
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

TEXT_SETS = ("tcr", "amnp", "lexicon")
_ON_DISPERSION = ("purity", "sensitivity")


@dataclass(frozen=True)
class Plan:
    """`sets` are attribution's feature sets, and `candidates` the authors that validators learn."""

    analyses: list[str]
    sets: list[str]
    candidates: list[str]

    @property
    def needs_dispersion(self) -> bool:
        return any(name in self.analyses for name in _ON_DISPERSION)

    @property
    def needs_vectors(self) -> bool:
        return self.needs_dispersion or "embeddings" in self.sets


def make_plan(corpus: Corpus, design: Design, config: Config, log: Log) -> Plan:
    """What is left out gets a warning if it was asked for, and a note if it was only a default."""
    table, analyses = corpus.table, list(dict.fromkeys(config.analyses or ANALYSES))
    written = table.drop(columns="text")[table["text"] != ""]
    if not config.analyses and len(written) < len(table):
        analyses = list(_ON_DISPERSION)
        log.note(
            f"Profile, Delta, transfer and attribution were skipped: {len(table) - len(written):,} of the "
            f"{len(table):,} texts are withheld. Name them in analyses=[...] to run them on what there is."
        )
    sets = _sets(corpus, config, len(written) == len(table)) if "attribution" in analyses else []
    candidates = _candidates(written, design)
    reasons = {
        "profile": "" if len(written) else "all the texts are withheld. Supply them.",
        "delta": ""
        if len(written) >= 3 or config.delta.frequencies
        else f"it needs three texts, and {len(written)} can be read. Add texts, or set chunk_words.",
        "transfer": _against_transfer(candidates, table),
        "attribution": _against_attribution(written if set(sets) & set(TEXT_SETS) else table, sets),
    }
    for name in analyses:
        if reasons.get(name):
            (log.warn if config.analyses else log.note)(f"{name.capitalize()} was skipped: {reasons[name]}")
    analyses = [name for name in analyses if not reasons.get(name)]
    return Plan(analyses, sets if "attribution" in analyses else [], candidates)


def _sets(corpus: Corpus, config: Config, complete: bool) -> list[str]:
    """Supplied features stand in for the computed sets, unless the config names those."""
    if config.attribution.sets:
        if "features" in config.attribution.sets and corpus.features is None:
            raise InputError("attribution.sets names 'features', but none were given. Add --features FILE.")
        return list(dict.fromkeys(config.attribution.sets))
    computed = complete and corpus.features is None
    usual = {
        "tcr": computed,
        "amnp": computed,
        "embeddings": complete or bool(corpus.vectors),
        "lexicon": computed or bool(config.lexicon),
        "features": corpus.features is not None,
    }
    return [name for name, wanted in usual.items() if wanted]


def _candidates(written: pd.DataFrame, design: Design) -> list[str]:
    """Authors with two texts or more. As in Icard et al., a reference that nobody imitates is not one."""
    sizes = written.loc[(written["generator"] == "") & (written["author"] != ""), "author"].value_counts(
        sort=False
    )
    authors, imitated = list(sizes.index[sizes > 1]), design.imitations()
    references = set(design.with_role("reference")["author"]) - set(imitated) if imitated else set()
    others = [author for author in authors if author not in references]
    return others if len(others) > 1 else authors


def _against_transfer(candidates: list[str], table: pd.DataFrame) -> str:
    if ALL in candidates:
        return f"the author name '{ALL}' is kept for all authors pooled. Rename it in the corpus."
    if len(candidates) > 1:
        return ""
    if ((table["generator"] == "") & (table["text"] == "")).any():
        return "its validators learn from the human texts, which are withheld. Supply them."
    return (
        "its validators need two human authors with two texts each, and the corpus has "
        f"{'only ' + listing(candidates) if candidates else 'none'}. Add some, or set chunk_words."
    )


def _against_attribution(texts: pd.DataFrame, sets: list[str]) -> str:
    if not sets:
        return "there are no texts, vectors or features to learn from. Supply some."
    if (texts["group"].value_counts() > 1).sum() < 2:
        return "it needs two groups with two texts each. Add texts, or set chunk_words to cut long ones."
    return ""
