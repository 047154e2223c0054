"""The impostors method, with Cosine Delta."""

import numpy as np

_ROUNDS, _BLOCK = 100, 1000


def impostor_margins(texts: np.ndarray, author: np.ndarray, rivals: np.ndarray, seed: int) -> np.ndarray:
    """Return how much nearer each text is to the author's profile than to the nearest of the `rivals`.

    All are standard scores of the same words. Each round takes a random half of the words. Margins are
    averaged, since in a short passage the usual count of the rounds won is often all or nothing.
    """
    profiles = np.vstack([author, rivals])
    centre = profiles.mean(axis=0)
    kept = np.random.default_rng(seed).random((len(centre), _ROUNDS)) < 0.5
    halves = (profiles - centre)[:, :, None] * kept  # (profiles, words, rounds)
    halves /= np.maximum(np.linalg.norm(halves, axis=1, keepdims=True), 1e-12)
    margins = []
    for block in np.array_split(texts - centre, len(texts) // _BLOCK + 1):
        cosines = block @ halves / np.maximum(np.sqrt(block**2 @ kept), 1e-12)
        margins.append((cosines[0] - cosines[1:].max(axis=0)).mean(axis=1))
    return np.concatenate(margins)
