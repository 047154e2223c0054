import numpy as np
import pytest
import sklearn
from sklearn.ensemble import RandomForestClassifier

from stylescope_kernels.backend import Backend
from stylescope_kernels.forest import Forest, classify

KINDS = {
    "real": lambda values: values,
    "mostly zero": lambda values: (values - 1).clip(0).round(1),
    "too near to part": lambda values: (2 * values).round() * 6e-8,
    "constant": lambda values: 0 * values,
}


@pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9), reason="needs scikit-learn 1.9's weighting"
)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("texts", "width", "groups", "drawn"), [(3, 1, 2, 3), (64, 40, 7, 64), (300, 9, 3, 90)]
)
def test_the_forest_is_that_of_scikit_learn(kind, texts, width, groups, drawn):
    random = np.random.default_rng(0)
    classes = 2 * (groups * random.random(texts + 50) ** 2).astype(int)
    values = KINDS[kind](random.normal(size=(texts + 50, width)) + 0.2 * classes[:, None])
    known, asked = values[:texts], values[texts:]
    found, importances = classify(known, classes[:texts], asked, Forest(12, drawn, 7), Backend())
    peer = RandomForestClassifier(12, class_weight="balanced", max_samples=drawn, random_state=7)
    np.testing.assert_array_equal(found, peer.fit(known, classes[:texts]).predict(asked))
    np.testing.assert_allclose(importances, peer.feature_importances_, rtol=0, atol=1e-15)
