"""The boundary of a three-outcome credal set in the plane, from its linear primitive."""

import numpy as np

from credal._core.tolerances import CERTIFIED, TIE
from credal._core.types import Floats, Minimize

# The first outcome is at the lower left, the second at the lower right, the third on top.
CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, np.sqrt(3) / 2]])

# Past this many points a boundary is taken to be curved, and followed to the coarser tolerance.
EXACT_POINTS = 512
CURVE_TOLERANCE = 1e-5


def outline(minimize: Minimize) -> Floats:
    """Return boundary points (V, 2), anticlockwise: one for a point, and two for a segment.

    Each point is the farthest member in some direction. For each chord between neighbours, ask for
    the farthest member beyond it. If that is within the tolerance, the chord is certified as an
    edge; otherwise the member splits it. Each split finds a new point of the boundary, so a polygon
    takes about two calls a vertex, and a curve about ``tolerance ** -0.5`` in all.
    """

    def farthest(angles: Floats) -> tuple[Floats, Floats]:
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        return minimize(-directions @ CORNERS.T) @ CORNERS, directions

    # Tilted, since a direction square to a side of the triangle would often meet a tie.
    angles = 0.1 + np.linspace(0, 2 * np.pi, 7)
    points = farthest(angles[:-1])[0][[*range(6), 0]]
    chords = np.arange(6)
    while len(chords):
        start, end = points[chords], points[chords + 1]
        low, high = angles[chords], angles[chords + 1]
        dx, dy = (end - start).T
        turn = (np.arctan2(-dx, dy) - low + np.pi) % (2 * np.pi) - np.pi
        normals = np.clip(low + turn, low, high)  # a chord of no length has any normal
        found, directions = farthest(normals)
        beyond = np.minimum(*(((found - tip) * directions).sum(axis=1) for tip in (start, end)))
        split = beyond > (CERTIFIED if len(points) <= EXACT_POINTS + 7 else CURVE_TOLERANCE)
        after = chords[split] + 1
        points = np.insert(points, after, found[split], axis=0)
        angles = np.insert(angles, after, normals[split])
        inserted = after + np.arange(len(after))
        chords = np.column_stack([inserted - 1, inserted]).ravel()
    distinct = np.abs(np.diff(points, axis=0)).max(axis=1) > TIE
    return points[:-1][distinct] if distinct.any() else points[:1]
