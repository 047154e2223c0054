"""Which works of the corpus hold a questioned text, and so must not vouch for it."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.text.fingerprints import fingerprints
from stylescope.text.lazy import each

_SPACING = 8  # letters
# Less is a quotation or a formula: so many fingerprints, and this share of the text or of the work.
_FEWEST_PRINTS, _LEAST_SHARE = 6, 0.1


def find_holders(texts: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Return for each text the units to be `held_out`, and as `in_corpus` the share of it that they hold.

    A unit is held out for its wording, or for having the `work` of the author that a text is `labelled` as.
    """
    batches = list(fingerprints(texts["text"], np.arange(len(texts)), _SPACING))
    prints = np.concatenate([np.empty(0, np.uint64), *(found for found, _ in batches)])
    owners = np.concatenate([np.empty(0, int), *(rows for _, rows in batches)])
    columns, distinct = pd.factorize(prints)
    asked = csr_array((np.ones(len(prints)), (owners, columns)), (len(texts), len(distinct))).sign()
    held, sizes = _held(pd.Index(distinct), known)

    shared, totals = (asked @ held.T).tocoo(), asked.sum(axis=1)
    least = np.maximum(_LEAST_SHARE * np.minimum(totals[shared.row], sizes[shared.col]), _FEWEST_PRINTS)
    rows, units = (places[shared.data >= least] for places in (shared.row, shared.col))
    shares = np.zeros(len(texts))
    shares[rows] = (asked @ np.sign(held.sum(axis=0)))[rows] / totals[rows]

    works = known.loc[(known["generator"] == "") & (known["work"] != ""), ["author", "work", "unit"]]
    labels = pd.DataFrame({"author": texts["labelled"], "work": texts["work"], "row": np.arange(len(texts))})
    by_label = labels.merge(works.drop_duplicates())
    found: list[set[int]] = [set() for _ in range(len(texts))]
    for row, unit in zip([*rows, *by_label["row"]], [*units, *by_label["unit"]], strict=True):
        found[row].add(int(unit))
    return pd.DataFrame({"held_out": [tuple(sorted(own)) for own in found], "in_corpus": shares}, texts.index)


def _held(prints: pd.Index, known: pd.DataFrame) -> tuple[csr_array, np.ndarray]:
    """Return which units (units, prints) have each of these fingerprints, and how many each has in all."""
    sizes = np.zeros(known["unit"].max() + 1, int)
    units, columns = [np.empty(0, int)], [np.empty(0, int)]
    for found, owners in fingerprints(each(known["text"]), known["unit"].to_numpy(), _SPACING):
        np.add.at(sizes, owners, 1)
        places = prints.get_indexer(found)
        units.append(owners[places >= 0])
        columns.append(places[places >= 0])
    cells = np.concatenate(units), np.concatenate(columns)
    return csr_array((np.ones(len(cells[0])), cells), (len(sizes), len(prints))).sign(), sizes
