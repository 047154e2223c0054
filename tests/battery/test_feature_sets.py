import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from stylescope.methods.feature_sets import Measured, amnp
from stylescope.text.counts import Counts, count_ngrams, count_words
from stylescope.text.function_words import function_words
from support.writers import novels, table


def profile(texts):
    counted = count_words(texts)
    return amnp(texts, Counts(counted.counts, np.array(counted.words, dtype=object)))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("abAé語😀. ", max_size=30), max_size=5), st.integers(2, 5))
def test_ngrams_match_scikit_learn(texts, size):
    texts = [" ".join(text.split()) for text in [*texts, "a banana"]]
    peer = CountVectorizer(analyzer="char", ngram_range=(size, size))
    expected = peer.fit_transform(texts).toarray()
    found = count_ngrams(texts, [size])[size]
    order = np.argsort(found.terms)
    assert list(found.terms[order]) == list(peer.get_feature_names_out())
    assert np.array_equal(found.matrix.toarray()[:, order], expected)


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


def test_function_words_follow_the_language():
    assert {"l", "qu", "dans"} <= function_words("fr") - function_words("en")
    assert not function_words("../en")
