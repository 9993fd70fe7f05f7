"""A classifier's uncertainty over the plane of two features."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from credal import learn
from credal._core.inputs.class_labels import encode_labels
from credal._core.inputs.validation import as_option
from credal._core.results import Uncertainty
from credal.learn._tables.inputs import in_order_of_rows
from credal.plot._canvas import COLOURS, MARKERS, as_axes, show_legend, text
from credal.plot._features import Features

_CELLS = 100

# A mark's area in square points. Among more rows than these it shrinks, to leave the map in sight.
_MARK, _FEW_ROWS = 20, 300

# Without the dark blue, which would sink into the map.
_FILLS = ("white", *COLOURS[1:])


def uncertainty_map(
    model: Any, X: Any, y: Any = None, *, by: str = "epistemic", ax: Axes | None = None
) -> Axes:
    """Shade the plane of two features by a model's uncertainty, on a grid of 100 by 100.

    Parameters
    ----------
    model : fitted estimator
        One that has ``predict_uncertainty``, alone or wrapped as for `learn.predict_set`.
    X : array_like or frame of shape (N, 2)
        Rows that the map is to cover. Limits that were set on `ax` take their place.
    y : array_like of shape (N,), optional
        The classes of the rows. If given, the rows that have both cells are drawn.
    by : {"epistemic", "aleatoric", "total"}, default "epistemic"
        The part of the uncertainty to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from credal import learn, plot
    >>> X, y = [[0, 0], [0, 1], [3, 0], [3, 1]], ["left", "left", "right", "right"]
    >>> ax = plot.uncertainty_map(learn.ReliableParzenClassifier(1.0).fit(X, y), X, y)
    >>> ax.get_legend_handles_labels()[1]
    ['left', 'right']
    """
    as_option(by, "by", Uncertainty._fields)
    [y] = in_order_of_rows(X, y=y)
    features = Features(X, 2)
    classes, codes = ([], np.empty(0)) if y is None else encode_labels(y)
    if y is not None:
        features.require_as_many(codes)
    spans = features.span(0, ax), features.span(1, ax)
    edges = [np.linspace(*span, _CELLS + 1) for span in spans]
    across, up = np.meshgrid(*((edge[:-1] + edge[1:]) / 2 for edge in edges))
    uncertainty = learn.predict_uncertainty(model, features.rows(across.ravel(), up.ravel()))
    shades = np.reshape(getattr(uncertainty, by), across.shape)

    ax = as_axes(ax)
    top = shades.max(initial=0, where=np.isfinite(shades)) or 1
    mesh = ax.pcolormesh(*edges, shades, cmap="cividis", vmin=0, vmax=top, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=f"{by} uncertainty")
    # The model's order, so that a class looks the same whichever rows come first.
    rank = {label: k for k, label in enumerate(getattr(model, "classes_", ()))}
    ranks = [rank.setdefault(label, len(rank)) for label in classes]
    scale = min(1.0, _FEW_ROWS / len(features.values)) ** 0.5
    for code in np.argsort(ranks):
        ax.scatter(
            features.values[codes == code, 0],
            features.values[codes == code, 1],
            s=_MARK * scale**2,
            marker=MARKERS[ranks[code] % len(MARKERS)],
            facecolor=_FILLS[ranks[code] % len(_FILLS)],
            edgecolor="black",
            linewidth=0.5 * scale,
            label=text(classes[code]),
        )
    ax.set(xlim=spans[0], ylim=spans[1], xlabel=features.name(0), ylabel=features.name(1))
    show_legend(ax, markerscale=1 / scale, handlelength=1)
    if y is not None and (legend := ax.get_legend()):
        for mark in legend.findobj(PathCollection):
            mark.set_linewidth(0.5)  # or a white one would be lost
    return ax
