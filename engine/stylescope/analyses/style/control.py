"""Which texts can be compared so that content, or the LLM that wrote them, does not pass for style."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stylescope.workspace.views import View
from stylescope_kernels.separation import Labels

REWRITES, THEMES, WORKS = "rewrites", "themes", "works"
FEWEST_CONTENTS = 5  # sources or themes, below which an interval would say nothing
_MOST_FOLDS = 100
_TEXTS_A_BLOCK, _TEXTS_A_STYLE = 100, 10  # that a sample leaves room for


@dataclass(frozen=True)
class Control:
    """What is controlled, and the `texts` to compare, indexed by their rows in the corpus.

    Each has a number for its `writer` (humans, or one LLM with one kind of prompt), its `style`, its
    `content` (a source, theme or work), and the `block` of texts that it is compared with.
    """

    kind: str
    texts: pd.DataFrame

    @property
    def freedom(self) -> int:
        """The degrees of freedom of an interval. A style's works show spread only beyond the first."""
        folds = min(self.texts["content"].nunique(), _MOST_FOLDS)
        if self.kind != WORKS:
            return folds - 1 if folds >= FEWEST_CONTENTS else 0
        further = self.texts.groupby(["block", "style"])["content"].nunique() - 1
        freedom = min(int(further.sum()), folds - 1)
        return freedom if freedom >= FEWEST_CONTENTS - 1 else 0

    def labels(self) -> Labels:
        """Return the kernel's labels, for texts that have been through `draw`."""
        block, style, content = (pd.factorize(self.texts[name])[0] for name in ("block", "style", "content"))
        return Labels(block, style, content, content % _MOST_FOLDS)

    def centre(self, vectors: np.ndarray) -> np.ndarray:
        """Return these texts' vectors less their mean, in float32.

        Works count equally in it. Otherwise a long one would lie at the centre and seem unlike all the
        others, and an author of short works would seem to have a style.
        """
        contents = pd.factorize(self.texts["content"])[0]
        sizes = np.bincount(contents)[contents]
        weights = 1 / sizes if self.kind == WORKS else np.ones(len(sizes))
        # Offsets from one text are exactly 0 if all are equal.
        offsets = np.subtract(vectors, vectors[0], dtype=np.float64)
        offsets -= weights @ offsets / weights.sum()
        return offsets.astype(np.float32)

    def draw(self, hashes: np.ndarray, most: int) -> "Control":
        """Return up to `most` of the texts, block by block, in an order that depends on their hashes alone.

        Styles take turns, and within each its contents do, in the same order for all styles.
        """
        texts = self.texts.assign(hash=hashes[self.texts.index])
        for name in ("block", "style", "content"):
            texts[name] = texts.groupby(name)["hash"].transform("min")
        if len(texts) > most:
            texts = _comparable(_even_sample(texts, most))
        return replace(self, texts=texts.sort_values(["block", "content", "hash"]).drop(columns="hash"))


def find_control(view: View) -> Control | None:
    """Return the strictest comparison that the texts allow, or None if content cannot be controlled."""
    table = view.table
    named = table["author"] != ""
    # Where no author is imitated, the kind of prompt may be the very style that is studied.
    writer = _numbered(table["generator"], named, table["strategy"].where(named, ""))
    author, group = _numbered(table["author"]), _numbered(table["group"])
    several = pd.Series(author).groupby(writer).transform("nunique") > 1
    texts = pd.DataFrame({"writer": writer, "style": np.where(several, author, -1 - group)})

    themed = (table["generator"] != "") & (table["work"] != "") & (table["source"] == "")
    crossed = [
        Control(REWRITES, _crossed(texts, table["source"], table["source"] != "")),
        Control(THEMES, _crossed(texts, table["work"], themed)),
    ]
    for control in crossed:
        if control.freedom:
            return control
    by_work = Control(WORKS, _comparable(texts.assign(content=view.units, block=writer)))
    choices = [by_work] if by_work.freedom else [*crossed, by_work]
    return next((control for control in choices if len(control.texts)), None)


def _numbered(*columns: pd.Series) -> np.ndarray:
    """Return a number for each combination of values."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        own, values = pd.factorize(column)
        codes = pd.factorize(codes * len(values) + own)[0]
    return codes


def _crossed(texts: pd.DataFrame, contents: pd.Series, eligible: pd.Series) -> pd.DataFrame:
    """Return blocks in each of which one writer gives every content in the same few styles.

    So no style has subjects of its own, however many rewrites are missing.
    """
    texts = texts[eligible.to_numpy()].assign(content=_numbered(contents[eligible]))
    cells = texts.drop_duplicates()
    marks = pd.Series(pd.util.hash_array(cells["style"].to_numpy()), cells.index).reindex(
        texts.index, fill_value=0
    )
    # The sum of their hashes stands for a set of styles.
    style_sets = marks.groupby([texts["writer"], texts["content"]]).transform("sum")
    return _comparable(texts.assign(block=_numbered(texts["writer"], style_sets)))


def _comparable(texts: pd.DataFrame) -> pd.DataFrame:
    """Return the blocks that have two styles, one of them with two contents."""
    contents = texts.groupby(["block", "style"])["content"].nunique()
    blocks = contents.groupby("block").agg(["size", "max"])
    return texts[texts["block"].isin(blocks.index[(blocks > 1).all(axis="columns")])]


def _even_sample(texts: pd.DataFrame, most: int) -> pd.DataFrame:
    """Return up to `most` texts, from as many blocks and styles as leave each enough to compare."""
    blocks = texts["block"].value_counts().sort_index().nlargest(max(1, most // _TEXTS_A_BLOCK)).index
    texts = texts[texts["block"].isin(blocks)]
    alone = texts.groupby(["block", "style"])["content"].nunique() == 1
    styles = alone.sort_values(kind="stable").groupby("block").head(most // len(blocks) // _TEXTS_A_STYLE)
    texts = texts.join(styles.rename("alone"), on=["block", "style"], how="inner").sort_values("hash")
    texts["repeat"] = texts.groupby(["block", "style", "content"]).cumcount()
    texts = texts.sort_values(["repeat", "content"], kind="stable")
    turns = texts.groupby(["block", "style"]).cumcount()
    whole_turns = np.searchsorted(np.bincount(turns).cumsum(), most, side="right")
    return texts[turns < whole_turns].drop(columns=["alone", "repeat"])
