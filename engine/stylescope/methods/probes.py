"""Ridge probes: how well vectors predict a feature of unseen texts, beyond what length predicts."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

# As multiples of the mean eigenvalue of the training texts' products. To predict nothing is a choice too.
PENALTIES = (0.01, 1.0, 10.0)
_KNOTS = (0.05, 0.25, 0.5, 0.75, 0.95)


def length_terms(words: np.ndarray) -> np.ndarray:
    """Return the terms (texts, terms) of a line in log length that bends at five quantiles, and length."""
    logs = np.log(words)
    bends = np.maximum(logs[:, None] - np.quantile(logs, _KNOTS), 0)
    return np.column_stack([np.ones(len(words)), logs, bends, words / words.mean()])


def residuals(values: np.ndarray, terms: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Return values (texts, columns) less their regression on the terms, which is fitted on a mask."""
    basis = _basis(terms, fitted).astype(values.dtype)
    trend = basis @ ((basis.T * fitted) @ values)
    return np.subtract(values, trend, out=trend)


def _residual_products(products: np.ndarray, terms: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Return the products (texts, fitted texts) of the vectors' `residuals`, from those of the vectors."""
    basis = _basis(terms, fitted).astype(products.dtype)
    weights = basis * fitted[:, None]
    shared = products @ weights
    shared -= basis @ (weights.T @ shared) / 2
    result = products.compress(fitted, axis=1)
    result -= np.hstack([basis, shared]) @ np.hstack([shared, basis])[fitted].T
    return result


def _basis(terms: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Return terms that are orthonormal on a mask: their coefficients are small, so precise in float32."""
    _, scales, axes = np.linalg.svd(terms[fitted], full_matrices=False)
    kept = scales > 1e-8 * scales[0]
    return terms @ axes[kept].T / scales[kept]


def probe(
    vectors: np.ndarray, features: np.ndarray, terms: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared errors (texts, features) on held-out folds: of the probe, and of the terms alone.

    In each fold, the terms are partialled out of both vectors and features. A fold takes, for each feature,
    the penalty that did best on the other folds.
    """
    points = _standardised(vectors, terms)
    # With more dimensions than texts it is quicker to work on the texts' products, which are made once.
    wide = points.shape[1] > len(points) * (1 - 1 / len(np.unique(folds)))
    inputs = points @ points.T if wide else points
    errors = np.empty((len(PENALTIES) + 1, *features.shape))
    for fold in np.unique(folds):
        known, unseen = folds != fold, folds == fold
        targets = residuals(features, terms, known)
        answers = targets[known].astype(np.float32)
        if wide:
            own = _residual_products(inputs, terms, known)
            system, right_side = own[known], answers
        else:
            own = residuals(inputs, terms, known)
            seen = own[known]
            system, right_side = seen.T @ seen, seen.T @ answers
        scale = max(known.sum(), points.shape[1])
        weights = np.array([_solve(system, penalty * scale, right_side) for penalty in PENALTIES])
        errors[:-1, unseen] = (targets[unseen] - own[unseen] @ weights) ** 2
        errors[-1, unseen] = targets[unseen] ** 2
    chosen = np.empty(features.shape, int)
    for fold in np.unique(folds):
        chosen[folds == fold] = errors[:, folds != fold].sum(axis=1).argmin(axis=0)
    return np.take_along_axis(errors, chosen[None], axis=0)[0], errors[-1]


def _standardised(vectors: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return z-scores in float32. Taking the terms out now changes no later residual, and saves precision."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    spreads = np.sqrt(np.einsum("td,td->d", centred, centred) / len(centred))
    centred /= np.where(spreads, spreads, 1)
    return residuals(centred, terms, np.ones(len(terms), bool)).astype(np.float32)


def _solve(system: np.ndarray, penalty: float, right_side: np.ndarray) -> np.ndarray:
    """Return the solution of a symmetric system with the penalty added to its diagonal."""
    system = system.copy()
    system[np.diag_indices_from(system)] += penalty
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right_side, check_finite=False)
