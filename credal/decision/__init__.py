"""Rules that say which acts are worth considering under a credal set."""

from credal.decision._dominance import (
    dominance_degree,
    dominance_graph,
    interval_undominated,
    maximal,
)

__all__ = ["dominance_degree", "dominance_graph", "interval_undominated", "maximal"]
