"""Rules that fuse belief functions, and possibility distributions."""

from credal.evidence._cautious import cautious
from credal.evidence._extension import extend
from credal.evidence._possibility import conjoin, consistency, disjoin
from credal.evidence._proportional import pcr5, pcr6
from credal.evidence._rules import (
    average,
    conflict,
    conjunctive,
    dempster,
    disjunctive,
    dubois_prade,
    yager,
)

__all__ = [
    "average",
    "cautious",
    "conflict",
    "conjoin",
    "conjunctive",
    "consistency",
    "dempster",
    "disjoin",
    "disjunctive",
    "dubois_prade",
    "extend",
    "pcr5",
    "pcr6",
    "yager",
]
