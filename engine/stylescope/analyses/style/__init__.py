"""Which model captures style: how well each tells styles apart when content is controlled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.style.baselines import LENGTH, count_vectors, length_vectors
from stylescope.analyses.style.control import Control, find_control
from stylescope.analyses.style.equal_lengths import Compared, compared_lengths, equalise
from stylescope.analyses.style.probes import probe_features
from stylescope.analyses.style.scores import BASELINE, score
from stylescope.corpus.sampling import hash_ids
from stylescope.report import Subject
from stylescope.runtime.options import setting
from stylescope.workspace import Workspace
from stylescope_kernels.separation import MOST_TEXTS


@dataclass
class StyleOptions:
    """The `style.*` keys."""

    max_texts: int = setting(2000, "The most texts that are compared, or probed", ge=100, le=MOST_TEXTS)


def check(work: Workspace) -> Skip | None:
    if find_control(work.texts):
        return None
    return Skip(
        "style cannot be told from subject in this corpus. That takes two authors, one of them with two "
        "works, or two sources that one LLM rewrote in two styles. Add works, or label `work` and `source`."
    )


def prepare(work: Workspace) -> None:
    work.unsampled.order_vectors()
    work.order_vectors()
    work.features.order_table()


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return each model's scores beside the baselines', and its probes if the texts have features."""
    most = work.options(StyleOptions).max_texts
    hashes = hash_ids(work.texts.table["id"], work.settings.corpus.seed)
    compared = equalise(work, _draw(work, hashes, most), hashes)
    tables = {"style": _scores(work, compared)} if compared else {}
    # A probe that learns from the budget's sample would far understate what a model encodes.
    probes = probe_features(work.unsampled, most)
    return tables if probes is None else tables | {"style_probes": probes}


def _scores(work: Workspace, compared: Compared) -> pd.DataFrame:
    _record(work, compared)
    control, matrices = compared.control, work.vectors_of(compared.view)
    with work.log.stage("Comparing styles"), threadpool_limits(1, "blas"):
        names = [name for name in compared.models if name in matrices]
        centred = work.backend.map(lambda name: control.centre(matrices.pop(name)[compared.places]), names)
        table = score(
            dict(zip(names, centred, strict=True)), _baselines(work, compared), control, work.backend
        )
    of_length = (table["kind"] == BASELINE) & (table["model"] == LENGTH)
    table.loc[of_length, ["style_share", "content_share", "generator_share"]] = np.nan
    return table


def _draw(work: Workspace, hashes: np.ndarray, most: int) -> Control:
    """Return the texts to compare, and record any sampling."""
    found = find_control(work.texts)
    assert found
    control = found.draw(hashes, most)
    texts, eligible = control.texts, len(found.texts)
    if len(texts) < eligible:
        work.record_sampling(
            "style",
            f"The style scores compare {len(texts):,} of {eligible:,} texts, drawn at random and evenly from "
            f"{texts['style'].nunique():,} of the {found.texts['style'].nunique():,} styles.",
            "Raise style.max_texts for more.",
            texts=len(texts),
            of=eligible,
            used_for="the style scores",
        )
    return control


def _record(work: Workspace, compared: Compared) -> None:
    texts = compared.control.texts
    labels = work.texts.table[["generator", "work", "source"]].iloc[texts.index]
    work.record["style"] = {
        "texts": len(texts),
        **{f"{name}s": texts[name].nunique() for name in ("style", "content", "writer")},
        "generated": int((labels["generator"] != "").sum()),
        "without_work": int(((labels["work"] == "") & (labels["source"] == "")).sum()),
        "lengths": compared.treatment,
        "unknown_lengths": int((compared_lengths(work, compared) == 0).sum()),
    }


def _baselines(work: Workspace, compared: Compared) -> dict[str, np.ndarray]:
    """Return the baselines' vectors. Counts need all of these texts, and `length` all of their lengths."""
    control, view, rows = compared.control, compared.view, compared.places
    words = compared_lengths(work, compared)
    length = {LENGTH: length_vectors(words)} if words.all() else {}
    if not view.written[rows].all():
        return length
    texts = view.table["text"].iloc[rows]
    counted = count_vectors(list(texts), work.language_of(texts), work.backend)
    centred = {name: control.centre(vectors) for name, vectors in counted.items()}
    return centred | length


ANALYSIS = Analysis(
    "style", Subject.EMBEDDINGS, run, check, prepare, options={"style": StyleOptions}, idles=True
)
