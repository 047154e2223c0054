"""The stretches of long texts that seem to be by another hand than the rest."""

import pandas as pd

from stylescope.analyses.detection.authorship.along import CLEAR_LEAD
from stylescope.analyses.detection.llm.judge import LEAST_STRETCH
from stylescope.analyses.detection.llm.scoring import NO
from stylescope.analyses.detection.verdicts import AUTHOR, IMITATION
from stylescope.report import Study

_COLUMNS = ["id", "first_word", "last_word", "finding"]


def stretches(study: Study) -> pd.DataFrame:
    """Return each stretch, with a `finding` that completes "these words…". The longest come first."""
    table = study.tables["detection"]
    found = [part for part in (_like_an_llm(study, table), _like_another(study, table)) if len(part)]
    if not found:
        return pd.DataFrame(columns=_COLUMNS)
    joined = pd.concat(found).merge(table[["id", "words"]])
    joined["share"] = (joined["last_word"] - joined["first_word"] + 1) / joined["words"]
    shown = joined[joined["share"].between(LEAST_STRETCH, 1 - LEAST_STRETCH)]
    return shown.sort_values("share", ascending=False, kind="stable")[_COLUMNS]


def _like_an_llm(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    passages = study.rows("detection_passages")
    if passages.empty:
        return passages
    # With other weights, a stretch can be over the threshold for merely being unlike the author.
    suspects = table[table["llm"] != NO] if "llm" in table else table
    passages = passages.merge(suspects[["id", "threshold", "verdict"]])
    over = passages["rolling"] > passages["threshold"]
    # In an imitation a stretch stands out only if the rest reads as a person's.
    rest = passages["score"].mask(over).groupby(passages["id"]).transform("mean")
    stands_out = over & ((passages["verdict"] != IMITATION) | (rest < 0))
    return _runs(passages.assign(finding="show signs of an LLM"), stands_out)


def _like_another(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """Return where another author is shown and far ahead, or where a text's shown author is ruled out."""
    windows = study.rows("detection_along")
    if windows.empty:
        return windows
    windows = windows.merge(table.loc[table["verdict"] != IMITATION, ["id", "nearest", "verdict"]])
    own = windows[windows["candidate"] == windows["nearest"]]
    rivals = windows[windows["leads"] & windows["shown"]].drop(columns=["nearest", "verdict"])
    both = own.merge(rivals, "left", on=["id", "first_word", "last_word"], suffixes=("", "_of_rival"))
    lead = both["log10_lr_of_rival"] - both["log10_lr"]
    ahead = lead > 0
    like = "are like " + both["candidate_of_rival"].fillna("") + " rather than " + both["nearest"]
    both["finding"] = like.where(ahead, "are unlike " + both["nearest"])
    # A run needs one clear window, and goes on for as long as the evidence leans that way.
    clear = (lead >= CLEAR_LEAD) | (both["ruled_out"] & (both["verdict"] == AUTHOR))
    leaning = clear | ahead | (both["log10_lr"] < 0)
    runs = ((leaning != leaning.shift()) | (both["id"] != both["id"].shift())).cumsum()
    both["finding"] = both["finding"].where(clear)
    return _runs(both, clear.groupby(runs).transform("any"))


def _runs(windows: pd.DataFrame, marked: pd.Series) -> pd.DataFrame:
    """Return the runs of marked windows that overlap or touch, each with the commonest of its findings."""
    windows = windows[marked]
    apart = (windows["id"] != windows["id"].shift()) | (
        windows["first_word"] > windows["last_word"].shift() + 1
    )
    summary = {
        "id": "first",
        "first_word": "first",
        "last_word": "last",
        "finding": lambda said: said.mode()[0],
    }
    return windows.groupby(apart.cumsum()).agg(summary)
