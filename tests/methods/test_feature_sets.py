import numpy as np
import pandas as pd

from stylescope.methods.feature_sets import Measured, amnp
from stylescope.text.counts import count_words
from support.writers import novels, table


def profile(texts):
    return amnp(texts, count_words(texts))


def test_amnp_holds_relative_frequencies():
    values, names = profile(["to be to", "be"]).fit(np.arange(2))
    first = dict(zip(names, values[0], strict=True))
    assert np.allclose(
        [first["bigram “to”"], first["trigram “ be”"], first["word “to”"]], [2 / 7, 1 / 6, 2 / 3]
    )


def test_amnp_takes_300_terms_of_a_kind_from_the_training_texts_alone():
    texts = [*table(novels())["text"], "zzyzx " * 5000]
    _, names = profile(texts).fit(np.arange(len(texts) - 1))
    assert sum(name.startswith("trigram") for name in names) == 300
    assert not any("z" in name for name in names)
    assert "word “zzyzx”" in profile(texts).fit(np.arange(len(texts)))[1]


def test_a_gap_takes_the_training_median():
    measures = pd.DataFrame({"full": [1, 3, np.nan, 100], "sparse": [1, np.nan, np.nan, np.nan]})
    values, names = Measured(measures).fit(np.arange(3))
    assert (names, values[:, 0].tolist()) == (["full"], [1, 3, 2, 100])
