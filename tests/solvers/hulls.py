"""Families of awkward hulls. Each takes a generator and a shape (N, M, K)."""

import numpy as np
from scipy.special import softmax


def normalised(masses):
    return masses / masses.sum(axis=-1, keepdims=True)


def scales(rng, shape, low, high):
    return 10 ** rng.uniform(low, high, (shape[0], 1, 1))


def flat(rng, shape):
    return normalised(rng.exponential(size=shape))


def spiky(rng, shape):
    return softmax(scales(rng, shape, 0, 2.5) * rng.normal(size=shape), axis=-1)


def ensemble(rng, shape):
    shared = scales(rng, shape, 0, 2.3) * rng.normal(size=(shape[0], 1, shape[2]))
    return softmax(shared + scales(rng, shape, -1, 1.3) * rng.normal(size=shape), axis=-1)


def one_hot(rng, shape):
    return np.eye(shape[2])[rng.integers(shape[2], size=shape[:2])]


def sparse(rng, shape):
    kept = rng.random(shape) < scales(rng, shape, -1.5, 0)
    return normalised(flat(rng, shape) * kept + one_hot(rng, shape) * rng.random((*shape[:2], 1)))


def grid(rng, shape):
    counts = rng.integers(3, size=shape) * rng.integers(2, size=(shape[0], 1, shape[2]))
    counts[..., 0] += counts.sum(axis=-1) == 0
    return normalised(counts)


def duplicates(rng, shape):
    picks = rng.integers(shape[1] // 2 + 1, size=(*shape[:2], 1))
    return np.take_along_axis(spiky(rng, shape), picks, axis=1)


def jittered(rng, points):
    noise = scales(rng, points.shape, -16, -2) * rng.normal(size=points.shape)
    return normalised(points * np.exp(noise))


def near_duplicates(rng, shape):
    return jittered(rng, duplicates(rng, shape))


def near_grid(rng, shape):
    return normalised(grid(rng, shape) + scales(rng, shape, -17, -2) * spiky(rng, shape))


def nearly_one_point(rng, shape):
    return jittered(rng, np.broadcast_to(spiky(rng, shape)[:, :1], shape))


def nearly_uniform(rng, shape):
    return jittered(rng, np.ones(shape))


def low_rank(rng, shape):
    return jittered(rng, spiky(rng, (*shape[:2], 3)) @ sparse(rng, (shape[0], 3, shape[2])))


def single_precision(rng, shape):
    return normalised(ensemble(rng, shape).astype(np.float32).astype(np.float64))


def rare_outcomes(rng, shape):
    """Points that alone give a little mass to some outcome, so they earn tiny weights."""
    rare = 10 ** rng.uniform(-14, 0, (*shape[:2], 1)) * one_hot(rng, shape)
    rare[..., :2] += rng.random((*shape[:2], min(shape[2], 2)))
    return normalised(rare)


FAMILIES = [
    flat,
    spiky,
    ensemble,
    one_hot,
    sparse,
    grid,
    duplicates,
    near_duplicates,
    near_grid,
    nearly_one_point,
    nearly_uniform,
    low_rank,
    single_precision,
    rare_outcomes,
]
