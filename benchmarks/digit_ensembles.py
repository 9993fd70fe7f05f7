"""The predictions of a real ensemble, on 10, 100 and 1,000 outcomes."""

import warnings

import numpy as np
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

N_NETWORKS = 10
N_IMAGES = 1000
NOISE = [0.0, 0.1, 0.2, 0.4, 0.8]  # standard deviations, on pixels from 0 to 1


def digit_predictions() -> np.ndarray:
    """Return what small networks predict for unseen digits: (noise, image, network, digit)."""
    X, y = load_digits(return_X_y=True)
    train, test, labels, _ = train_test_split(X / 16, y, test_size=N_IMAGES, random_state=0)
    rng = np.random.default_rng(0)
    images = np.vstack([np.clip(rng.normal(test, noise), 0, 1) for noise in NOISE])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [
            MLPClassifier((32,), learning_rate_init=0.01, random_state=seed).fit(train, labels)
            for seed in range(N_NETWORKS)
        ]
    predictions = np.stack([network.predict_proba(images) for network in networks], axis=1)
    return predictions.reshape(len(NOISE), N_IMAGES, N_NETWORKS, 10)


def number_predictions(digits: np.ndarray, n_outcomes: int, n_sets: int) -> np.ndarray:
    """Return predictions (set, network, outcome) for single digits, pairs or triples.

    Each network reads each digit of a number by itself. Rows take the levels of noise in turn.
    """
    rng = np.random.default_rng(0)
    image, level = np.divmod(np.arange(n_sets), len(NOISE))
    points = digits[level, image]
    while points.shape[2] < n_outcomes:
        following = digits[level, rng.integers(N_IMAGES, size=n_sets)]
        points = (points[..., None] * following[:, :, None]).reshape(n_sets, N_NETWORKS, -1)
    return points
