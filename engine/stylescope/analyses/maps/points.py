"""Which texts the map of a large corpus shows."""

import numpy as np
import pandas as pd

MOST_POINTS = 3000  # More would hide one another, and make the page slow.


def drawn_points(points: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the table `map` for a seeded sample of its texts, even over the groups."""
    texts = points.drop_duplicates("id")
    if len(texts) <= MOST_POINTS:
        return points
    shuffled = texts.sample(frac=1, random_state=0)
    turns = shuffled.groupby("group").cumcount().to_numpy()
    return points[points["id"].isin(shuffled["id"].iloc[np.argsort(turns, kind="stable")[:MOST_POINTS]])]
