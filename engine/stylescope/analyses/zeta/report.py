"""Which words each side prefers."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.zeta.chart import Panel, zeta_chart
from stylescope.analyses.zeta.scores import LEAST_USED
from stylescope.report import Section, Study
from stylescope.report.looks import GREY, INK, Look, Palette
from stylescope.report.section import Answer, Question
from stylescope.report.wording import count, percent, series, span

_MOST_DRAWN, _MOST_TOLD, _MOST_LISTED = 4, 6, 30  # pairs
_NAMED_WORDS, _DRAWN_WORDS, _LISTED_WORDS = 3, 16, 25
_DOUBTS = {"": 0, "one work": 1, "source": 2, "edition": 3, "chance": 4}
_CAUSES = {
    "chance": "chance",
    "one work": "a single work",
    "source": "the rewritten texts",
    "edition": "the editions",
}
_LAST_RESORT = 9  # Any other answer says more about who is alike.


@dataclass(frozen=True)
class _Pair:
    """One comparison's two rows of `zeta_sides`, and its rows of `zeta`."""

    sides: pd.DataFrame
    words: pd.DataFrame

    @property
    def names(self) -> list[str]:
        return [self.sides[role].iloc[0] for role in ("primary", "secondary")]

    def preferred(self, most: int) -> list[pd.DataFrame]:
        """Return each side's best words. Those in doubt only fill up the number."""
        found = []
        for rows in (self.words[self.words["zeta"] > 0], self.words[self.words["zeta"] < 0][::-1]):
            best = rows.sort_values("doubt", key=lambda doubts: doubts.map(_DOUBTS), kind="stable")
            found.append(best.head(most))
        return found


def sections(study: Study) -> list[Section]:
    if "zeta" not in study.tables:
        return []
    pairs = []
    for (primary, secondary), sides in study.tables["zeta_sides"].groupby(
        ["primary", "secondary"], sort=False
    ):
        words = study.rows("zeta", primary=primary, secondary=secondary)
        pairs.append(_Pair(sides, words.assign(word=words["word"].str.replace("^", "'"))))
    pairs.sort(key=lambda pair: not (pair.words["doubt"] == "").any())
    worded = [pair for pair in pairs if len(pair.words)]
    drawn = worded[:_MOST_DRAWN]
    panels = [_panels(pair, _DRAWN_WORDS // min(len(drawn), 2), study.palette) for pair in drawn]
    sizes = study.tables["zeta_sides"]["slice_words"]
    variables = {
        "pairs": [_listing(pair) for pair in pairs[:_MOST_LISTED]],
        "slices": span([f"{sizes.min():,}", f"{sizes.max():,}"]),
        "doubts": any((panel.words["doubt"] != "").any() for pair in panels for panel in pair),
        "rewrites": (study.tables["zeta"]["doubt"] == "source").any(),
        "unshown": len(worded) - len(drawn),
    }
    findings = [_finding(pair) for pair in pairs[:_MOST_TOLD]]
    figures = {"zeta": partial(zeta_chart, panels)} if panels else {}
    answer = Answer(Question.ALIKE, findings[0], "zeta" if panels else None, _LAST_RESORT)
    template = Path(__file__).with_name("zeta.html")
    return [Section("Preferred words (Zeta)", template, variables, findings, figures, answer=answer)]


def _finding(pair: _Pair) -> str:
    """Return the words that chance cannot explain. Those of one work are named only if there is no other."""
    primary, secondary = pair.names
    single = [name for name, works in zip(pair.names, pair.sides["works"], strict=True) if works < 2]
    doubt = "one work" if single else ""
    preferred, avoided = (
        series(f"“{word}”" for word in rows.loc[rows["doubt"] == doubt, "word"])
        for rows in pair.preferred(_NAMED_WORDS)
    )
    if not preferred and not avoided and (used := pair.sides["words_used"].min()) < LEAST_USED:
        return (
            f"Too little was read to tell {primary} from {secondary}: slices of "
            f"{pair.sides['slice_words'].iloc[0]:,} words leave out {percent(1 - used)} of one side's words. "
            "Set zeta.slice_words=null for a length that fits."
        )
    if not preferred and not avoided:
        doubts = {"chance", *pair.words["doubt"]}
        cause = series((cause for doubt, cause in _CAUSES.items() if doubt in doubts), joint="or")
        slices = " and ".join(f"{n:,}" for n in pair.sides["slices"])
        return (
            f"No word tells {primary} from {secondary} by more than {cause} could explain, in {slices} "
            f"slices of {pair.sides['slice_words'].iloc[0]:,} words."
        )
    claims = filter(None, [preferred and f"{preferred} more", avoided and f"{avoided} less"])
    found = f"Set against {secondary}, the texts of {primary} use {', and '.join(claims)}."
    if single:
        only = " and one of ".join(single)
        found += f" There is only one work of {only}, so these may be a book's words, not a writer's."
    return found


def _panels(pair: _Pair, most: int, palette: Palette) -> tuple[Panel, Panel]:
    first, second = (palette.group(group) if group else None for group in pair.sides["group"])
    if second is None and first and pair.sides["imitations"].iloc[1]:
        second = first._replace(filled=False)
    preferred, avoided = pair.preferred(most)
    return (
        Panel(pair.names[0], first or Look(INK, "o"), preferred),
        Panel(
            pair.names[1], second or Look(GREY, "s" if first is None or first.marker == "o" else "o"), avoided
        ),
    )


def _listing(pair: _Pair) -> dict[str, object]:
    primary, secondary = pair.names
    sizes = [
        f"{count(side.slices, 'slice')} of {count(side.works, 'work')}" for side in pair.sides.itertuples()
    ]
    words = pair.words
    if len(words) > 2 * _LISTED_WORDS:
        words = pd.concat([words.head(_LISTED_WORDS), words.tail(_LISTED_WORDS)])
    return {
        "title": f"{primary} ({sizes[0]}) against {secondary} ({sizes[1]})",
        "primary": primary,
        "secondary": secondary,
        "several_works": pair.sides["works"].min() > 1,
        "words": words.to_dict("records"),
    }
