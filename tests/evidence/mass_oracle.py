"""The rules from their definitions, in fractions, on dicts from frozensets to masses."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import combinations, product


def subsets(frame):
    return [frozenset(c) for n in range(len(frame) + 1) for c in combinations(frame, n)]


def normalized(masses):
    left = sum(m for event, m in masses.items() if event)
    return {event: m / left for event, m in masses.items() if event and m}


def combine(rule, sources, frame):
    if rule == "cautious":
        return cautious(sources, frozenset(frame))
    result = defaultdict(Fraction)
    if rule == "average":
        for source in sources:
            for event, mass in source.items():
                result[event] += mass
        return normalized(result)
    for choice in product(*(source.items() for source in sources)):
        events, masses = zip(*choice, strict=True)
        common, union = frozenset.intersection(*events), frozenset.union(*events)
        if rule == "disjunctive" or (rule == "dubois_prade" and not common):
            result[union] += math.prod(masses)
        elif common or rule in ("conjunctive", "dempster"):
            result[common] += math.prod(masses)
        elif rule == "yager":
            result[frozenset(frame)] += math.prod(masses)
        else:
            join = math.prod if rule == "pcr5" else sum
            claims = {x: join(m for event, m in choice if event == x) for x in events if x}
            for event, claim in claims.items():
                result[event] += math.prod(masses) * claim / sum(claims.values())
    return dict(result) if rule == "conjunctive" else normalized(result)


def cautious(sources, frame):
    events = subsets(frame)

    def weight(source, a):
        q = {b: sum(m for event, m in source.items() if b <= event) for b in events if a <= b}
        return math.prod(q[b] if len(b - a) % 2 else 1 / q[b] for b in q)

    least = {a: min(weight(source, a) for source in sources) for a in events if a != frame}
    q = {b: math.prod(w for a, w in least.items() if not b <= a) for b in events}
    masses = {a: sum((-1) ** len(b - a) * q[b] for b in events if a <= b) for a in events}
    return {event: m for event, m in masses.items() if m}
