"""Keeps length from passing for style: texts are cut alike or, if their vectors were supplied, matched."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stylescope.analyses.style.baselines import length_vectors
from stylescope.analyses.style.control import Control, find_control
from stylescope.methods.lengths import any_far_apart, are_alike, matched_rows
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.workspace import View, Workspace
from stylescope.workspace.lengths import cut_alike
from stylescope_kernels.separation import separation

CUT, MATCHED = "cut", "matched"
# Under this AUC, length alone gives too little to be worth losing texts, or parts of them.
LENGTH_SHOWS = 0.52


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
    whole = _of_known_length(work, whole, hashes)
    view, blocks = whole.view, _unequal_blocks(work, whole)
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


def compared_lengths(work: Workspace, compared: Compared) -> np.ndarray:
    """Return the length in words of each of the control's texts or passages; 0 where it is not known."""
    view = compared.view
    return (work.features.whole_lengths(view) if view.whole is None else view.lengths)[compared.places]


def _of_known_length(work: Workspace, whole: Compared, hashes: np.ndarray) -> Compared:
    """Return the comparison without the texts of unknown length, if the rest are enough for an interval."""
    known = work.features.whole_lengths(whole.view) > 0
    if known.all():
        return whole
    view = whole.view.take(np.flatnonzero(known))
    found = _control_of(view, hashes)
    if not found or not found.freedom:
        return whole
    groups = whole.view.table["group"][~known].unique()
    work.log.warn(
        f"The style scores leave out the texts of unknown length: {(~known).sum():,}, in {listing(groups)}. "
        "Supply their lengths as the feature words."
    )
    return Compared(found, view, whole.models)


def _unequal_blocks(work: Workspace, whole: Compared) -> list[pd.DataFrame]:
    """Return the blocks, with their `words`, whose styles differ in length by enough to show in a score."""
    texts = whole.control.texts.assign(words=compared_lengths(work, whole))
    unlike, far = [], []
    for _, block in texts[texts["words"] > 0].groupby("block"):
        lengths, styles = block["words"].to_numpy(), pd.factorize(block["style"])[0]
        if not are_alike(lengths, styles):
            unlike.append(block)
            if any_far_apart(lengths, styles):
                far.append(block)
    if len(far) == len(unlike) or not texts["words"].all():
        return unlike
    vectors = length_vectors(texts["words"].to_numpy())
    auc = separation([vectors], whole.control.labels(), backend=work.backend)[0, 0, -1]
    return unlike if auc >= LENGTH_SHOWS else far


def _control_of(view: View, hashes: np.ndarray) -> Control | None:
    """Return the comparison that is left among these texts, indexed by their rows in the corpus."""
    found = find_control(view) if len(view) else None
    if not found:
        return None
    return replace(found, texts=found.texts.set_axis(view.rows[found.texts.index])).draw(hashes, len(view))
