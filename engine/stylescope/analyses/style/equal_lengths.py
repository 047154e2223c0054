"""Keeps length from passing for style: texts are cut alike or, if their vectors were supplied, matched."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stylescope.analyses.style.control import Control, find_control
from stylescope.methods.lengths import any_far_apart, are_alike, matched_rows
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.workspace import View, Workspace
from stylescope.workspace.lengths import cut_alike

CUT, MATCHED = "cut", "matched"


@dataclass(frozen=True)
class Compared:
    """The `control`'s texts, in a `view` that may hold passages of them, and the `models` to score."""

    control: Control
    view: View
    models: list[str]
    treatment: str = ""

    @property
    def places(self) -> np.ndarray:
        """Where each of the control's texts lies in the view."""
        return np.searchsorted(self.view.rows, self.control.texts.index)


def equalise(work: Workspace, control: Control, hashes: np.ndarray) -> Compared | None:
    """Return the texts to compare, of like lengths; None if no model can be scored on such texts."""
    view, models = work.texts.take(np.sort(control.texts.index)), list(work.vectors.matrices)
    whole = Compared(control, view, models)
    if not work.settings.equal_lengths:
        return whole
    texts = control.texts.loc[view.rows].assign(words=work.features.whole_lengths(view))
    blocks = [own for _, own in texts[texts["words"] > 0].groupby("block") if _unequal(own)]
    if not blocks:
        return whole

    computed = [model for model in models if model not in work.corpus.vectors]
    if supplied := [model for model in models if model not in computed]:
        kept = np.ones(len(view), bool)
        for own in blocks:
            rows = matched_rows(own["words"].to_numpy(), pd.factorize(own["style"])[0], hashes[own.index])
            kept[np.searchsorted(view.rows, np.delete(own.index, rows))] = False
        matched = view.take(np.flatnonzero(kept))
        if found := _control_of(matched, hashes):
            return Compared(found, matched, models, MATCHED)
        work.log.warn(
            f"There is no style score for {listing(supplied)}: the styles' texts differ in length, too few "
            "are alike to compare, and supplied vectors cannot be cut. Supply them for texts of one length, "
            "or let them be computed from the texts.",
            alert=True,
        )
    if not computed:
        return None
    cut = cut_alike(view, work.settings.corpus.seed, Log())
    if strays := cut.account.get("left_out"):
        work.log.warn(
            f"The style scores leave out {listing(strays)}, whose texts are too short. Add longer ones."
        )
    found = _control_of(cut.view, hashes)
    return Compared(found, cut.view, computed, "" if cut.view.whole is None else CUT) if found else None


def _unequal(block: pd.DataFrame) -> bool:
    """Return whether the styles differ in length, beyond chance and by enough to show in the scores."""
    lengths, styles = block["words"].to_numpy(), pd.factorize(block["style"])[0]
    return any_far_apart(lengths, styles) and not are_alike(lengths, styles)


def _control_of(view: View, hashes: np.ndarray) -> Control | None:
    """Return the comparison that is left among these texts, indexed by their rows in the corpus."""
    found = find_control(view) if len(view) else None
    if not found:
        return None
    return replace(found, texts=found.texts.set_axis(view.rows[found.texts.index])).draw(hashes, len(view))
