import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

from stylescope.methods.trees import Tree


def test_ward_updates_the_distances_themselves_as_r_s_ward_d_does():
    # Lance and Williams: (2 * 4 + 2 * 5 - 1) / 3, then (3 * 55/3 + 2 * 6 - 17/3) / 4.
    distances = squareform([1.0, 4, 13, 5, 15, 6])
    leaves = pd.DataFrame({"name": list("abcd")})
    table = Tree(distances, "ward").table(leaves, np.ones(3))
    assert_allclose(table["height"][4:], [1, 17 / 3, (55 + 12 - 17 / 3) / 4])
    assert table["parent"].tolist() == [4, 4, 5, 6, 5, 6, -1]
    assert_allclose(Tree(distances, "average").table(leaves, np.ones(3))["height"][4:], [1, 4.5, 34 / 3])


def test_a_branch_recurs_when_its_leaves_do_in_any_order():
    def tree(*places):
        return Tree(squareform(pdist(np.array(places, float)[:, None])), "average")

    assert tree(0, 1, 3, 50).recurs_in(tree(0, 2, 3, 50)).tolist() == [False, True, True]
