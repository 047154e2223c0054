import numpy as np
import pytest
from scipy.sparse import csr_array

from stylescope.methods.profiles import fit_space, means_by


def fitted(blocks, authors):
    blocks = csr_array(blocks.astype(np.float32))
    space = fit_space(blocks, authors, authors.max() + 1, [np.arange(blocks.shape[1])], seed=0)
    return space, space.place(means_by(authors, authors.max() + 1) @ blocks), np.bincount(authors)


def test_a_mood_that_every_author_has_is_shrunk_to_the_size_of_the_rest():
    random, authors = np.random.default_rng(0), np.arange(600) % 6
    mood = random.normal(size=200)
    blocks = 9 + random.normal(size=(600, 200)) + np.outer(random.normal(size=600), mood)
    space, profiles, _ = fitted(blocks, authors)
    spreads = np.linalg.svd(space.place(csr_array(blocks)) - profiles[authors], compute_uv=False)
    before = np.linalg.svd(blocks - blocks.mean(axis=0), compute_uv=False)
    assert before[0] > 5 * before[1] and spreads[0] < 1.3 * spreads[20]
    assert space.noise.mean() == pytest.approx((spreads**2).sum() / (600 - 6), rel=0.05)


def test_with_no_difference_an_author_with_little_text_is_as_near_as_one_with_much():
    random, authors, plain, corrected = np.random.default_rng(0), np.repeat([0, 1], [100, 4]), [], []
    for _ in range(12):
        space, profiles, sizes = fitted(9 + random.normal(size=(104, 1000)), authors)
        texts = space.place(csr_array(9 + random.normal(size=(50, 1000))))
        plain.append((texts @ profiles.T).argmax(axis=1))
        corrected.append(space.similarity(texts, profiles, sizes).argmax(axis=1))
    assert np.mean(plain) < 0.01 and 0.3 < np.mean(corrected) < 0.7
