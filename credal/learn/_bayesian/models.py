"""The default models, and how to fit and reach a model at the end of a pipeline."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from credal._core.errors import InputError, IntractableError
from credal._core.types import Floats
from credal.learn._inputs import input_errors
from credal.learn._wrapping import is_frozen, require_method, thawed

# The default models take cubic time, and hold a dozen square matrices of this side.
MOST_ROWS = 5_000
_LENGTH_SCALES = np.geomspace(0.03, 30, 7)


def default_regressor() -> Pipeline:
    """Return a Gaussian process with a noise term, for which the units of X and y do not matter."""
    kernel = ConstantKernel() * RBF() + WhiteKernel(0.1)
    process = GaussianProcessRegressor(kernel, optimizer=_search, normalize_y=True)
    return make_pipeline(StandardScaler(), process)


def default_classifier() -> Pipeline:
    """Return a Gaussian process classifier for which the units of X do not matter."""
    # Separable classes would drive the prior variance up to where the Laplace approximation fails:
    # it then stays unsure of the latent's sign even among the training rows.
    kernel = ConstantKernel(1.0, (1e-5, 25.0)) * RBF()
    process = GaussianProcessClassifier(kernel, optimizer=_search)
    return make_pipeline(StandardScaler(), process)


def _search(loss: Callable[..., Any], theta: Floats, bounds: Floats) -> tuple[Floats, float]:
    """Descend from the best of a few length scales: too long a start explains all as noise."""
    starts = np.tile(theta, (len(_LENGTH_SCALES), 1))
    starts[:, 1] = np.log(_LENGTH_SCALES)
    start = min(starts, key=lambda point: loss(point, eval_gradient=False))
    found = minimize(loss, start, method="L-BFGS-B", jac=True, bounds=bounds)
    return found.x, found.fun


def unchain(estimator: Any) -> tuple[list[Any], Any]:
    """Return the transformers and the last step, through nested and frozen pipelines."""
    estimator = thawed(estimator)
    if not (isinstance(estimator, Pipeline) and estimator.steps):
        return [], estimator
    *steps, last = (step for _, step in estimator.steps)
    inner, last = unchain(last)
    return [step for step in steps if step not in (None, "passthrough")] + inner, last


def require_model(estimator: Any, kinds: tuple[type, ...]) -> None:
    """Refuse an estimator whose posterior cannot be read."""
    require_method(estimator, "predict", kinds[0].__name__)
    if not isinstance(unchain(estimator)[1], kinds):
        names = ", ".join(kind.__name__ for kind in kinds)
        raise InputError(
            f"estimator must be {names} or a Pipeline that ends in one, but is {estimator!r}"
        )


def fit_model(model: Any, X: Any, y: np.ndarray, *, is_default: bool) -> None:
    """Fit the model, or check that a frozen one is fitted."""
    if is_default and len(y) > MOST_ROWS:
        raise IntractableError(
            f"the default Gaussian process takes cubic time and at most {MOST_ROWS} rows, but X "
            f"has {len(y)}. Fit to a sample, or pass an estimator, which has no limit"
        )
    if not is_frozen(model):
        with input_errors(), warnings.catch_warnings():
            if is_default:  # advice on bounds that the caller did not set
                warnings.filterwarnings("ignore", "The optimal value found", ConvergenceWarning)
            model.fit(X, y)
    last = unchain(model)[1]
    check_is_fitted(last)
    if isinstance(last, GaussianProcessRegressor) and not hasattr(last, "L_"):
        raise NotFittedError("the GaussianProcessRegressor in the FrozenEstimator is not fitted")


def last_step_and_rows(model: Any, X: Any) -> tuple[Any, np.ndarray]:
    """Return the last step of a fitted model, and X as that step sees it."""
    transformers, last = unchain(model)
    kernel = getattr(last, "kernel", None)
    vectors = kernel is None or kernel.requires_vector_input
    with input_errors():
        for transformer in transformers:
            X = transformer.transform(X)
        dtype = np.float64 if vectors else None
        return last, validate_data(last, X, reset=False, ensure_2d=vectors, dtype=dtype)
