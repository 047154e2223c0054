"""How long each group's texts, words and sentences are, and how varied its vocabulary."""

from functools import partial
from typing import Any

from stylescope.report.view import View
from stylescope.report.wording import number, series

TITLE = "Profile of the texts"
_MOST_CHARTED, _MOST_LISTED = 40, 200


def findings(view: View) -> list[str]:
    if (groups := view.rows("profile_by_group")).empty:
        return []
    window = groups["sttr_window"].iloc[0]
    sentences = []
    for name, digits, most, least, unit in (
        ("sentence_length", 1, "Sentences are longest", "shortest", " words on average"),
        ("word_length", 2, "Words are longest", "shortest", " characters"),
        ("sttr", 1, "The vocabulary is most varied", "least", f"% different words in {window:,}"),
    ):
        means = groups.set_index("group")[f"{name}_mean"].dropna()
        if len(means) and (high := number(means.max(), digits)) != (low := number(means.min(), digits)):
            printed = means.map(partial(number, digits=digits))
            top, bottom = (series(means.index[printed == value], 3) for value in (high, low))
            sentences.append(
                f"{most} in {top} ({high}{unit}) and {least} in {bottom} ({low}{'%' * (name == 'sttr')})."
            )
    return [" ".join(sentences)] if sentences else []


def content(view: View) -> dict[str, Any] | None:
    from stylescope.report.profile_chart import profile_chart

    if (groups := view.rows("profile_by_group")).empty:
        return None
    texts, charted = view.tables["profile"], groups.head(_MOST_CHARTED)
    window = groups["sttr_window"].iloc[0]
    titles = {
        "sentence_length": "Sentence length\n(words)",
        "word_length": "Word length\n(characters)",
        "sttr": f"Standardised TTR\n(% of {window:,} words)",
    }
    titles = {name: title for name, title in titles.items() if charted[f"{name}_mean"].notna().any()}
    return {
        "chart": profile_chart(texts, charted, titles),
        "window": window,
        "texts": len(texts),
        "uncharted": len(groups) - len(charted),
        "groups": groups.head(_MOST_LISTED).to_dict("records"),
        "unlisted": max(len(groups) - _MOST_LISTED, 0),
    }
