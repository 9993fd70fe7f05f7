"""Which acts beat which, as a Hasse diagram."""

from statistics import fmean
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from credal import decision
from credal._sets.base import CredalSet
from credal.plot._canvas import COLOURS, INK, as_axes, text

# Across, in (0, 1), and the depth below the maximal acts.
Place: TypeAlias = tuple[float, int]


def dominance(Q: CredalSet, acts: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the dominance graph, with the maximal acts filled and on top.

    An act beats each that a path of arrows leads down to. Arrows that follow from others are left
    out.

    Parameters
    ----------
    Q : CredalSet
        A single set.
    acts : array_like of shape (A, K), mapping or DataFrame, optional
        Utilities, as for `decision.maximal`. By default the acts are to name each outcome.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import credal as cr
    >>> from credal import plot
    >>> Q = cr.ProbabilityIntervals([0.1, 0.6], [0.4, 0.9], outcomes=["rain", "sun"])
    >>> ax = plot.dominance(Q, {"walk": [0, 10], "bus": [5, 5], "cycle": [-8, 12]})
    >>> [name.get_text() for name in ax.texts if name.get_color() == "white"]
    ['walk', 'cycle']
    """
    graph = nx.transitive_reduction(decision.dominance_graph(Q, acts))
    places = _layout(graph)
    depths = [depth for _, depth in places.values()]
    crowd = np.bincount(depths)
    # Acts are evenly spaced on their level, so each needs the room of the longest name there.
    width = max(crowd[depth] * (0.5 + 0.09 * len(str(act))) for act, (_, depth) in places.items())
    ax = as_axes(ax, width=width, height=0.6 * max(depths))
    boxes = {}
    for act, (x, depth) in places.items():
        fill, ink = (COLOURS[0], "white") if depth == 0 else ("white", INK)
        box = {"boxstyle": "round,pad=0.4", "facecolor": fill, "edgecolor": COLOURS[0]}
        name = ax.text(x, depth, text(act), color=ink, ha="center", va="center", bbox=box)
        boxes[act] = name.get_bbox_patch()
    for better, worse in graph.edges:
        bend = _bend(places[better], places[worse], list(places.values()))
        arrow = FancyArrowPatch(
            places[better],
            places[worse],
            patchA=boxes[better],
            patchB=boxes[worse],
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={bend}",
            mutation_scale=12,
            color=INK,
            zorder=4,  # after the boxes, whose size is known only once they are drawn
        )
        ax.add_artist(arrow)
    ax.set(xlim=(0, 1), ylim=(max(depths) + 0.3, -0.3))
    ax.set_axis_off()
    return ax


def _layout(graph: nx.DiGraph) -> dict[Any, Place]:
    """Return each act's place, one level below the lowest act that beats it."""
    places: dict[Any, Place] = {}
    for depth, level in enumerate(nx.topological_generations(graph)):
        level.sort(key=list(graph).index)  # the order of edges varies with the hash seed
        if depth:  # under the acts that beat it, so that few arrows cross
            level.sort(key=lambda act: fmean(places[above][0] for above in graph.pred[act]))
        places |= {act: ((i + 0.5) / len(level), depth) for i, act in enumerate(level)}
    return places


def _bend(start: Place, end: Place, places: list[Place]) -> float:
    """Return an arrow's curvature: none, unless it must swerve from a box on a level between."""
    (x, top), (to, bottom) = start, end
    offsets = [
        across - np.interp(depth, (top, bottom), (x, to))
        for across, depth in places
        if top < depth < bottom
    ]
    nearest = min(offsets, key=abs, default=1.0)
    return 0.0 if abs(nearest) > 0.15 else 0.4 if nearest > 0 else -0.4
