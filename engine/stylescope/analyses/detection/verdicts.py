"""From the two answers, on the author and on an LLM, to a verdict and its reason."""

import math
from typing import Any

import pandas as pd

from stylescope.analyses.detection.authorship.known import Known
from stylescope.methods.likelihood import LEAST_EVIDENCE
from stylescope.report.wording import series

VERDICTS = ("author", "imitation", "other", "undecided")
AUTHOR, IMITATION, OTHER, UNDECIDED = VERDICTS
# Beyond these, more adds little.
_ENOUGH_WORDS, _ENOUGH_AUTHORS = 2000, 8


def verdicts(texts: pd.DataFrame, known: Known) -> pd.DataFrame:
    """Return the `verdict` and the `reason` for texts that have both kinds of evidence."""
    one_work = {author for author, one in zip(known.authors, known.one_work, strict=True) if one}
    found = []
    for text in texts.to_dict("records"):
        verdict, reason = _verdict(text, len(known.authors), text["author"] in one_work)
        if verdict != IMITATION and not math.isnan(text["log10_lr"]) and text["unweighed"]:
            reason += (
                f"; {text['unweighed']} was not weighed, having no work but the one that holds this text"
            )
        found.append((verdict, reason))
    return pd.DataFrame(found, texts.index, ["verdict", "reason"])


def _verdict(text: dict[Any, Any], authors: int, one_work: bool) -> tuple[str, str]:
    """Return the verdict of the first rule that fits."""
    author, ratio = text["author"], text["log10_lr"]
    if text["llm"] == "yes":
        return IMITATION, text["llm_reason"]
    signs = f"; {text['llm_reason']}" if text["llm"] == "maybe" else ""
    if authors < 2:
        return UNDECIDED, f"the corpus has nobody to compare {author} with, so add other writers{signs}"
    if math.isnan(ratio):
        lack = f"the corpus has no work by {author} but the one that holds this text"
        return UNDECIDED, f"{lack}, so add another{signs}"

    evidence = f"{text['strength']} evidence {'for' if ratio >= 0 else 'against'} {author}"
    nearer = "" if text["nearest"] == author else f", and {text['nearest']} is nearer"
    if ratio <= text["other_to"]:
        return OTHER, f"{evidence}{nearer}{signs}"
    if text["other_hand"] and not nearer:
        mixed = f"a stretch is like {text['other_hand']}, so judge the parts apart"
        return UNDECIDED, f"{evidence}, but {mixed}{signs}"
    shown = ratio >= text["author_from"]
    if shown and not nearer:
        if signs:
            return UNDECIDED, f"{evidence}, but {text['llm_reason']}"
        return AUTHOR, f"{evidence}, which few other people's texts reach, and {text['llm_reason']}"
    if shown:
        doubt = f", but {text['nearest']} is nearer"
    elif abs(ratio) < LEAST_EVIDENCE:
        evidence, doubt = f"no evidence for or against {author}", nearer
    elif ratio >= 0:
        doubt = f", which a writer outside the corpus could reach{nearer}"
    else:
        doubt = f", which a genuine text could show{nearer}"
    return UNDECIDED, f"{evidence}{doubt}{signs}; {_remedy(text, authors, one_work)} could settle it"


def _remedy(text: dict[Any, Any], authors: int, one_work: bool) -> str:
    wanted = {
        "a longer text": text["words"] < min(_ENOUGH_WORDS, 2 * text["calibrated_words"]),
        f"a second work by {text['author']}": one_work,
        "more writers in the corpus": authors < _ENOUGH_AUTHORS,
    }
    remedies = [remedy for remedy, helps in wanted.items() if helps]
    return series(remedies, joint="or") or f"more works by {text['author']}"
