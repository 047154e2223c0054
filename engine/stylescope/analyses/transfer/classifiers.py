"""The validators' linear classifiers. Each learns from some rows of a table of counts, and judges others."""

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs
from scipy.sparse import csr_array

_PENALTIES, _USUAL_PENALTY = (0.3, 1.0, 3.0), 1.0  # for texts of unit length
_MOST_TEXTS_TO_TUNE = 1000
# As many of the commonest terms are read as make so many cells with the training texts, within these bounds.
_CELLS, _FEWEST_TERMS, _MOST_TERMS = 6_000_000, 3000, 10_000


def svm_verdicts(counts: csr_array, train: np.ndarray, authors: np.ndarray, seed: int) -> np.ndarray:
    """Return each text's author by the recipe of Icard et al.: an SVM on plain TF-IDF weights."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.svm import LinearSVC

    shared = _shared_terms(counts[train])
    counts = counts[:, shared] if len(shared) else csr_array((counts.shape[0], 1))
    weights = TfidfTransformer().fit(counts[train]).transform(counts)
    weights.indices, weights.indptr = weights.indices.astype(np.int32), weights.indptr.astype(np.int32)
    return LinearSVC(class_weight="balanced", random_state=seed).fit(weights[train], authors).predict(weights)


def ridge_verdicts(known: csr_array, authors: np.ndarray, judged: csr_array) -> np.ndarray:
    """Return the author of each `judged` text by ridge regression on scaled terms. Both hold frequencies.

    With more terms than texts, a fit is too sure of its own texts, and gives new ones to whoever wrote most.
    So the intercepts, like the penalty, come from the scores that the `known` texts get when left out.
    """
    names, classes = np.unique(authors, return_inverse=True)
    weights = (len(classes) / len(names) / np.bincount(classes)[classes]).astype(np.float32)
    targets = np.eye(len(names), dtype=np.float32)[classes] - np.float32(1 / len(names))
    learnt, new = _scaled(known, judged, weights)
    penalties = _PENALTIES if len(classes) <= _MOST_TEXTS_TO_TUNE else (_USUAL_PENALTY,)

    fits = []
    for coefficients, left_out in ridge_fits(learnt, targets, weights, penalties):
        intercepts = -np.average(left_out, axis=0, weights=weights)
        scores = left_out + intercepts
        spread = np.sqrt((weights @ scores**2).sum())
        fits.append(((weights @ (scores * targets)).sum() / (spread or 1), coefficients, intercepts))
    _, coefficients, intercepts = max(fits, key=lambda fit: fit[0])  # the best correlation with the targets
    return names[(new @ coefficients + intercepts).argmax(axis=1)]


def ridge_fits(
    values: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalties: tuple[float, ...]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return for each penalty the coefficients, and each text's scores from a fit without it.

    `values` (texts, terms) and `targets` (texts, classes) must have weighted means of 0.
    """
    roots = np.sqrt(weights)[:, None]
    values, by_text = values * roots, len(values) <= values.shape[1]
    products = values @ values.T if by_text else values.T @ values
    fits = []
    for penalty in penalties:
        factor = cholesky(products + penalty * np.eye(len(products), dtype=products.dtype), lower=True)
        inverse, _ = get_lapack_funcs("trtri", [factor])(factor, lower=True)
        if by_text:
            coefficients = values.T @ (inverse.T @ (inverse @ (targets * roots)))
            leverage = 1 - penalty * (inverse**2).sum(axis=0)
        else:
            coefficients = inverse.T @ (inverse @ (values.T @ (targets * roots)))
            leverage = ((values @ inverse.T) ** 2).sum(axis=1)
        leverage += weights / weights.sum()  # the intercept's
        errors = targets - values @ coefficients / roots
        fits.append((coefficients, targets - errors / (1 - leverage)[:, None]))
    return fits


def _scaled(known: csr_array, judged: csr_array, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the roots of the commonest terms' frequencies, standardised, with each text of unit length."""
    shared = _shared_terms(known)
    if not len(shared):
        return np.zeros((known.shape[0], 1), np.float32), np.zeros((judged.shape[0], 1), np.float32)
    most = np.clip(_CELLS // len(weights), _FEWEST_TERMS, _MOST_TERMS)
    terms = shared[np.argsort(-(weights @ known)[shared], kind="stable")[:most]]
    learnt, new = (np.sqrt(texts[:, terms].toarray()) for texts in (known, judged))
    shares = weights / weights.sum()
    centre, deviations = shares @ learnt, learnt.std(axis=0)
    # The median is added so that a rare term, whose deviation is small, does not count for too much.
    scale = np.maximum(deviations + np.median(deviations), 1e-6)
    for texts in (learnt, new):
        texts -= centre
        texts /= scale
        texts /= np.maximum(np.sqrt(np.einsum("ij,ij->i", texts, texts)), 1e-6)[:, None]
    centre = shares @ learnt
    learnt -= centre
    new -= centre
    return learnt, new


def _shared_terms(counts: csr_array) -> np.ndarray:
    """Return the columns of the terms that two of these texts have."""
    return np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) >= 2)
