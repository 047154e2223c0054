"""Who is likeliest along a long text, window by window."""

import numpy as np
import pandas as pd

from stylescope.analyses.detection.authorship.blocks import Model
from stylescope.analyses.detection.authorship.scoring import Scale, TextBlocks, passage_scores

LONG = 1000  # words
# A window is a sixth of the text, but at least and at most so many words.
_WINDOWS, _NARROWEST, _WIDEST = 6, 400, 1600
_MOST_FOLLOWED = 5
CLEAR_LEAD = 2.0  # in log10 LR, of another author over the text's own
_LEAST_OF_ANOTHER = 0.1  # of the windows


def window_words(words: np.ndarray) -> np.ndarray:
    return np.clip(words // _WINDOWS, _NARROWEST, _WIDEST)


def along(scale: Scale, model: Model, blocks: TextBlocks, place: int, text: pd.Series) -> pd.DataFrame:
    """Return the ratios in each window of a text, for its `author` and for those who lead most often.

    The text is at this `place` among the blocks' texts. Windows start a block apart.
    """
    count, words = blocks.counts[place], text["words"]
    run = min(int(window_words(words)) // scale.size, scale.trials.longest_run, count)
    starts, calibration = np.arange(count - run + 1), scale.calibration(run)
    ratios = calibration.log10_lr(passage_scores(model, blocks, blocks.firsts[place] + starts, run))
    leaders = np.nan_to_num(ratios, nan=-np.inf).argmax(axis=1)
    followed = pd.unique(np.append(text["author"], pd.Series(leaders).value_counts().index))[:_MOST_FOLLOWED]
    rows, columns = np.repeat(starts, len(followed)), np.tile(followed, len(starts))
    for_author, _, against = calibration.needed()
    return pd.DataFrame(
        {
            "number": text.name,
            "first_word": rows * words // count + 1,
            "last_word": (rows + run) * words // count,
            "candidate": columns,
            "log10_lr": ratios[rows, columns],
            "leads": leaders[rows] == columns,
            "shown": ratios[rows, columns] >= for_author[columns],
            "ruled_out": ratios[rows, columns] <= against[columns],
        }
    )


def other_hands(windows: pd.DataFrame, authors: pd.Series) -> pd.Series:
    """Return, by a text's number, another author than its own who is shown to lead in much of it."""
    keys = ["number", "first_word"]
    own = windows[windows["candidate"] == windows["number"].map(authors)]
    both = windows[windows["leads"] & windows["shown"]].merge(own, on=keys, suffixes=("", "_of_own"))
    clear = both[both["log10_lr"] - both["log10_lr_of_own"] >= CLEAR_LEAD]
    counts = clear[["number", "candidate"]].value_counts().reset_index()
    much = counts[counts["count"] >= _LEAST_OF_ANOTHER * counts["number"].map(own["number"].value_counts())]
    return much.groupby("number")["candidate"].first()
