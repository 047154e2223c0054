"""The figures on questioned texts: against the author's range, feature by feature, and along their length."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import StrMethodFormatter

from stylescope.analyses.detection.wording import EVIDENCE, FEATURES
from stylescope.report.drawing import BAND, GREY, INK, WIDTH, Chart, key, look, text_width
from stylescope.report.wording import count, number, shorten

VERDICT_LOOKS = {"author": look(0), "imitation": look(1), "other": look(2), "undecided": (GREY, "D")}
_OWN = "#c4c4c4"
_SCORE = "Signs of an LLM, as a standard score"
_MOST_ROWS = 16
_DEEPEST = 4  # standard deviations


def _ranges(labels: list[str], verdicts: pd.Series, row_height: float) -> tuple[Chart, Axes]:
    """Return a figure with its legend, and empty axes with a row for each label."""
    widest = text_width(line for label in labels for line in label.split("\n"))
    height, left = row_height * len(labels), min(widest + 0.2, 3.2)
    figure = Chart((WIDTH, height + 0.85))
    axes = figure.place(left, 0.35, WIDTH - left - 0.1, height)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=_SCORE)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    keys = {"the author's own": Patch(color=_OWN), "threshold": key(INK, "|")}
    keys |= {
        verdict: key(*style) for verdict, style in VERDICT_LOOKS.items() if verdict in verdicts.to_numpy()
    }
    figure.legend(keys.values(), keys, loc="upper center", ncols=len(keys))
    return figure, axes


def _own_range(axes: Axes, row: int, text: pd.Series, held_out: pd.DataFrame) -> None:
    """Draw a mirrored histogram of the held-out scores that this text was judged by, and its threshold."""
    own = (held_out["author"] == text["author"]) & (held_out["passage_words"] == text["passage_words"])
    heights, edges = np.histogram(held_out.loc[own, "score"], bins=20)
    half = np.where(heights > 0, 0.03 + 0.33 * heights / max(heights.max(), 1), 0)
    axes.stairs(row + half, edges, baseline=row - half, fill=True, color=_OWN, lw=0)
    axes.plot([text["threshold"]] * 2, [row - 0.4, row + 0.4], color=INK, lw=1)


def texts_chart(texts: pd.DataFrame, held_out: pd.DataFrame) -> Chart:
    """Return a chart with a row for each text: its score, over its author's range."""
    labels = [
        f"{shorten(name, 36)}\nas {shorten(author, 30)}"
        for name, author in texts[["id", "author"]].to_numpy()
    ]
    figure, axes = _ranges(labels, texts["verdict"], 0.38)
    for row, (score, verdict) in enumerate(texts[["score", "verdict"]].to_numpy()):
        _own_range(axes, row, texts.iloc[row], held_out)
        colour, marker = VERDICT_LOOKS[verdict]
        axes.plot(score, row, marker, color=colour, ms=6, mec="white", mew=0.6)
    return figure


def crowd_chart(texts: pd.DataFrame, held_out: pd.DataFrame) -> Chart:
    """Return a chart with a row for each author and length of passage, those with most texts first."""
    groups = [group for _, group in texts.groupby(["author", "passage_words"])]
    groups = sorted(groups, key=len, reverse=True)[:_MOST_ROWS]
    labels = [
        f"{shorten(group['author'].iloc[0], 30)}\n{count(len(group), 'text')}\n"
        f"{group['passage_words'].iloc[0]}-word passages"
        for group in groups
    ]
    figure, axes = _ranges(labels, texts["verdict"], 0.7)
    jitter = np.random.default_rng(0)
    for row, group in enumerate(groups):
        _own_range(axes, row, group.iloc[0], held_out)
        for verdict, scores in group.groupby("verdict")["score"]:
            colour, marker = VERDICT_LOOKS[str(verdict)]
            heights = row + jitter.uniform(-0.3, 0.3, len(scores))
            axes.plot(
                scores, heights, marker, color=colour, ms=3, mew=0, alpha=0.8, rasterized=len(texts) > 500
            )
    return figure


def features_chart(texts: pd.DataFrame, features: pd.DataFrame, kinds: list[str]) -> Chart:
    """Return a grid of standard scores: the kinds of evidence on the left, single features on the right."""
    z = features[features["id"].isin(texts["id"])].pivot(index="id", columns="feature", values="z")
    names = [name for name in FEATURES if name in z]
    panels = {
        "Evidence": (texts[kinds], [EVIDENCE[kind][0] for kind in kinds]),
        "Features": (z.loc[texts["id"], names], [FEATURES[name][0] for name in names]),
    }
    labels = [shorten(name, 24) for name in texts["id"]]
    left, height = max(text_width(labels) + 0.15, 0.8), 0.22 * len(texts)
    figure, cell = Chart((WIDTH, height + 1.65)), (WIDTH - left - 0.2) / (len(kinds) + len(names))
    for place, (title, (values, heads)) in enumerate(panels.items()):
        axes = figure.place(left + place * (cell * len(kinds) + 0.15), 0.25, cell * len(heads), height)
        grid = values.to_numpy(float)
        axes.pcolormesh(grid, cmap="RdBu_r", vmin=-_DEEPEST, vmax=_DEEPEST, edgecolors="white", lw=0.5)
        for (row, column), value in np.ndenumerate(grid):
            ink = "white" if abs(value) > 0.6 * _DEEPEST else INK
            label = number(value, int(abs(value) < 9.95))
            axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", size=6, color=ink)
        axes.set_xticks(np.arange(len(heads)) + 0.5, heads, rotation=55, ha="right", rotation_mode="anchor")
        axes.set_yticks(np.arange(len(labels)) + 0.5, [""] * len(labels) if place else labels)
        axes.set(title=title, ylim=(len(labels), 0), frame_on=False)
        axes.tick_params(length=0)
    return figure


def rolling_chart(texts: pd.DataFrame, passages: pd.DataFrame) -> Chart:
    """Return a chart of the score along each text, in panels of one scale."""
    figure = Chart((WIDTH, 1.65 * len(texts) + 0.25))
    scores = np.append(passages[["score", "rolling", "threshold"]].to_numpy(float), [-1, 3])
    low, high = np.nanmin(scores) - 0.4, np.nanmax(scores) + 0.4
    for place, text in enumerate(texts.to_dict("records")):
        axes = figure.place(0.55, 0.3 + 1.65 * place, WIDTH - 0.8, 1.15)
        own = passages[passages["id"] == text["id"]]
        middle, limit = (own["first_word"] + own["last_word"]) / 2, text["threshold"]
        if not np.isnan(limit):
            axes.axhspan(low, limit, color=BAND, lw=0)
            axes.axhline(limit, color=INK, lw=0.7)
            over = own["rolling"] > limit
            axes.fill_between(
                middle, limit, own["rolling"], over, interpolate=True, color=look(1)[0], alpha=0.6, lw=0
            )
        axes.plot(middle, own["score"], "o", color=GREY, ms=2, mew=0, rasterized=len(own) > 300)
        axes.plot(middle, own["rolling"], color=look(0)[0], lw=1.2 if len(own) < 300 else 0.6)
        title = f"{shorten(text['id'])}, as {shorten(text['author'], 30)}: {text['verdict']}"
        axes.set_title(title, loc="left")
        axes.set(xlim=(0, text["words"]), ylim=(low, high), ylabel="Score")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Words from the start")
    return figure
