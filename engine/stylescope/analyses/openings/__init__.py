"""The first words of the texts on the maps, which the report shows when a reader points at one."""

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.maps.points import drawn_points
from stylescope.analyses.overview import ReportOptions
from stylescope.corpus.columns import places
from stylescope.report import Subject
from stylescope.report.wording import opening
from stylescope.text.lazy import each
from stylescope.workspace import Workspace

_MOST_TEXTS = 5000


def run(work: Workspace, earlier: Tables) -> Tables:
    if not work.options(ReportOptions).quotes:
        return {}
    mapped = [drawn_points(earlier["map"])["id"]] if "map" in earlier else []
    for table, column in (("attribution_map", "id"), ("delta_pca", "name")):
        if table in earlier:
            mapped.append(earlier[table][column])
    if not mapped:
        return {}
    texts, names = work.texts.table, pd.concat(mapped).drop_duplicates().head(_MOST_TEXTS)
    rows = np.flatnonzero(places(texts["id"], names) >= 0)
    # A whole work opens as its first text does, unless its name could mean another work or a text.
    firsts = texts[["group", "work"]].reset_index(drop=True).drop_duplicates()
    works = firsts["work"].drop_duplicates(keep=False)
    taken = pd.concat([texts["id"], texts["group"]])
    works = works[(places(works, names) >= 0) & (places(works, taken) < 0)]
    starts = map(opening, each(texts["text"].iloc[np.append(rows, works.index)]))
    openings = pd.DataFrame({"id": [*texts["id"].iloc[rows], *works], "opening": list(starts)})
    openings = openings[openings["opening"] != ""].reset_index(drop=True)
    return {"openings": openings} if len(openings) else {}


ANALYSIS = Analysis("openings", Subject.RUN, run)
