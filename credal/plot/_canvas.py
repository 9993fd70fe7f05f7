"""What all pictures share: the axes, the colours, and labels that stay text."""

import reprlib
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.text import Text

from credal._core.errors import InputError

# Okabe and Ito's colours for colour-blind readers, without the yellow that fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
INK, GRID = "#444444", "#DDDDDD"

# Marks the main artist of each set or curve, so that a later call can count and find them.
_SERIES = "credal-series-"


def as_axes(ax: Axes | None, *, width: float = 0, height: float = 0) -> Axes:
    """Return the axes, or those of a new figure that grows to the inches asked for, up to 30.

    Call it after the checks, so that bad input leaves no figure.
    """
    if ax is None:
        size = np.maximum(mpl.rcParams["figure.figsize"], np.minimum((width, height), 30))
        return plt.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, but is {reprlib.repr(ax)}")
    return ax


def text(label: Any) -> str:
    """Return a label in the form that matplotlib shows as it is."""
    # Unlike parse_math=False, an escape survives when ticks and legends are made anew.
    shown = str(label).replace("$", r"\$") if mpl.rcParams["text.parse_math"] else str(label)
    # A legend drops a label that starts with an underscore.
    return "\N{ZERO WIDTH SPACE}" + shown if shown.startswith("_") else shown


def series(ax: Axes) -> list[Any]:
    """Return the main artist of each set or curve on the axes, in the order of drawing."""
    return [artist for artist in ax.get_children() if str(artist.get_gid()).startswith(_SERIES)]


def styles(ax: Axes, labels: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """Yield the colour, legend label and mark of each new series."""
    for number, label in enumerate(labels, len(series(ax))):
        yield {
            "color": COLOURS[number % len(COLOURS)],
            "label": None if label is None else text(label),
            "gid": f"{_SERIES}{number}",
        }


def show_legend(ax: Axes, **options: Any) -> None:
    """Show the legend, if anything has a label."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize="small", **options)


def require_same_outcomes(shown: Iterable[Text], outcomes: Iterable[Any]) -> None:
    """Refuse to draw over a picture whose outcomes, as its texts show them, are others."""
    old, new = [label.get_text() for label in shown], [text(label) for label in outcomes]
    if old != new:
        raise InputError(
            f"Q has the outcomes {reprlib.repr(new)}, but ax already shows {reprlib.repr(old)}"
        )
