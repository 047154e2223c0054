"""The figures on who wrote the texts: the candidates, and who is likeliest along a text."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, StrMethodFormatter

from stylescope.analyses.detection.report.sign_charts import VERDICT_LOOKS
from stylescope.report.drawing import BAND, GREY, INK, WIDTH, Chart, key, look, text_width
from stylescope.report.wording import count, number, shorten

_RATIO = "log₁₀ likelihood ratio: this author, against another person"
_MOST_COLOURED, _MOST_ROWS = 6, 16
_FAINT = ("#c4c4c4", "o")

Looks = dict[str, tuple[str, str]]


def author_looks(texts: pd.DataFrame, candidates: pd.DataFrame) -> Looks:
    """Return a colour and a marker for the authors who matter most: those judged, and then by their ranks."""
    by_rank = candidates.sort_values("rank", kind="stable")["candidate"]
    names = pd.unique(np.append(texts["author"].value_counts().index, by_rank))
    return {name: look(place) for place, name in enumerate(names[:_MOST_COLOURED])}


def _rows(labels: list[str], ratios: pd.Series, row_height: float, right: float) -> tuple[Chart, Axes]:
    """Return a figure, and axes of ratios with a row for each label. Weak evidence is shaded."""
    widest = text_width(line for label in labels for line in label.split("\n"))
    height, left = row_height * len(labels), min(widest + 0.2, 2.8)
    figure = Chart((WIDTH, height + 1.0))
    axes = figure.place(left, 0.5, WIDTH - left - right, height)
    axes.set_yticks(range(len(labels)), labels)
    reach = max(1.8, ratios.abs().max() + 0.45)
    axes.set(xlim=(-reach, reach), ylim=(len(labels) - 0.5, -0.5), xlabel=_RATIO)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 0)))
    axes.axvspan(-1, 1, color=BAND, lw=0)
    axes.axvline(0, color=GREY, lw=0.6)
    for place, text, side in ((0, "← against", "left"), (0.5, "weak", "center"), (1, "for →", "right")):
        axes.text(place, 1.0, text, transform=axes.transAxes, ha=side, va="bottom", color=GREY, size=7)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    return figure, axes


def one_text_chart(texts: pd.DataFrame, candidates: pd.DataFrame) -> Chart:
    """Return a chart with a bar for each candidate for the only text."""
    text, looks = texts.iloc[0], author_looks(texts, candidates)
    figure, axes = _rows(
        [shorten(name) for name in candidates["candidate"]], candidates["log10_lr"], 0.28, 0.1
    )
    for row, (name, ratio) in enumerate(candidates[["candidate", "log10_lr"]].to_numpy()):
        axes.barh(row, ratio, 0.62, color=looks.get(name, _FAINT)[0], zorder=2)
        side = "right" if ratio >= 0 else "left"
        axes.annotate(
            number(ratio, 1),
            (0, row),
            (-4 if ratio >= 0 else 4, 0),
            "data",
            "offset points",
            ha=side,
            va="center",
        )
        if name == text["author"]:
            axes.plot([text["author_from"]] * 2, [row - 0.45, row + 0.45], color=INK, lw=1.2, zorder=3)
            axes.set_xlim(right=max(axes.get_xlim()[1], text["author_from"] + 0.2))
    figure.legend([key(INK, "|")], ["needed to rule out strangers"], loc="upper center")
    return figure


def texts_chart(texts: pd.DataFrame, candidates: pd.DataFrame) -> Chart:
    """Return a chart with a row for each text, a mark for each of its candidates, and its verdict."""
    shown, looks = candidates[candidates["id"].isin(texts["id"])], author_looks(texts, candidates)
    ratios = pd.concat([shown["log10_lr"], texts["author_from"]])
    figure, axes = _rows([shorten(name, 36) for name in texts["id"]], ratios, 0.24, 0.85)
    rows = pd.Index(texts["id"]).get_indexer(shown["id"])
    axes.hlines(range(len(texts)), *axes.get_xlim(), color="#e4e4e4", lw=0.5, zorder=1)
    axes.plot(texts["author_from"], range(len(texts)), "|", color=INK, ms=9, mew=0.9)
    rest = ~shown["candidate"].isin(looks).to_numpy()
    axes.plot(shown["log10_lr"][rest], rows[rest], _FAINT[1], color=_FAINT[0], ms=3.5, mew=0)
    for name, (colour, marker) in reversed(looks.items()):
        own = (shown["candidate"] == name).to_numpy()
        axes.plot(shown["log10_lr"][own], rows[own], marker, color=colour, ms=6, mec="white", mew=0.5)
    axes.plot(texts["log10_lr"], range(len(texts)), "o", color=INK, mfc="none", ms=10.5, mew=0.6)
    for row, verdict in enumerate(texts["verdict"]):
        colour = VERDICT_LOOKS[verdict][0]
        axes.text(1.02, row, verdict, transform=axes.get_yaxis_transform(), va="center", color=colour)
    keys = {shorten(name, 18): key(*style) for name, style in looks.items()}
    handles = [*keys.values(), key(INK, "o", filled=False), key(INK, "|")]
    labels = [*keys, "judged as", "needed"]
    figure.legend(
        handles,
        labels,
        loc="upper center",
        ncols=min(len(labels), 4 if len(labels) > 6 else 6),
        borderpad=0,
        labelspacing=0.15,
    )
    return figure


def crowd_chart(texts: pd.DataFrame, candidates: pd.DataFrame) -> Chart:
    """Return a chart with a row for each author who is most often claimed or nearest, and a mark a text."""
    counts = texts["author"].value_counts()
    groups = {name: texts[texts["author"] == name] for name in counts.index[:_MOST_ROWS]}
    if len(counts) > _MOST_ROWS:
        groups = {f"{len(counts):,} authors": texts}
    labels = [f"{shorten(name, 30)}\n{count(len(own), 'text')}" for name, own in groups.items()]
    figure, axes = _rows(labels, texts["log10_lr"], max(0.45, 1.5 / len(labels)), 0.1)
    jitter = np.random.default_rng(0)
    for row, own in enumerate(groups.values()):
        for verdict, ratios in own.groupby("verdict")["log10_lr"]:
            colour, marker = VERDICT_LOOKS[str(verdict)]
            heights = row + jitter.uniform(-0.35, 0.35, len(ratios))
            axes.plot(
                ratios, heights, marker, color=colour, ms=3.5, mew=0, alpha=0.8, rasterized=len(texts) > 500
            )
    keys = {
        verdict: key(*style) for verdict, style in VERDICT_LOOKS.items() if verdict in {*texts["verdict"]}
    }
    figure.legend(keys.values(), keys, loc="upper center", ncols=len(keys))
    return figure


def along_chart(texts: pd.DataFrame, windows: pd.DataFrame, looks: Looks) -> Chart:
    """Return a panel for each text, with a line for each candidate, and a strip that shows who leads."""
    figure, reach = Chart((WIDTH, 1.95 * len(texts) + 0.25)), max(1.5, windows["log10_lr"].abs().max() + 0.2)
    others = [name for name in windows["candidate"].unique() if name not in looks]
    looks = looks | {name: look(place) for place, name in enumerate(others, len(looks))}
    for place, text in enumerate(texts.to_dict("records")):
        axes = figure.place(0.55, 0.3 + 1.95 * place, WIDTH - 2.0, 1.35)
        axes.axhspan(-1, 1, color=BAND, lw=0)
        axes.axhline(0, color=GREY, lw=0.6)
        keys = {}
        for name, own in windows[windows["id"] == text["id"]].groupby("candidate", sort=False):
            middle, colour = ((own["first_word"] + own["last_word"]) / 2).to_numpy(), looks[str(name)][0]
            (keys[name],) = axes.plot(
                middle, own["log10_lr"], color=colour, lw=1.3 if len(own) < 150 else 0.6
            )
            edges = np.concatenate([[0], (middle[1:] + middle[:-1]) / 2, [text["words"]]])
            leading = np.column_stack([edges[:-1], np.diff(edges)])[own["leads"].to_numpy(bool)]
            axes.broken_barh(leading.tolist(), (reach, 0.12 * reach), color=colour, lw=0.2)
        labels = [shorten(str(name), 20) for name in keys]
        axes.legend(keys.values(), labels, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)
        axes.set_title(shorten(text["id"], 60), loc="left")
        axes.set(xlim=(0, text["words"]), ylim=(-reach, 1.12 * reach), ylabel="log₁₀ LR")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Words from the start")
    return figure
